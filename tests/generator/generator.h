// Random S-FLOGOL programs. A seed always gives the same one.
#pragma once

#include "netfmt/bytes.h"

typedef struct {
    const char *name, *text;
} generated_file;

typedef struct {
    const char *plain; // graphs alone
    // The same program with compositions, parameters, folds, a module and CSV tables; NULL if there is none.
    const char *composed;
    NETFMT_VECTOR(generated_file) files; // those that `composed` expects beside it
    netfmt_arena arena;
} generated_program;

generated_program generate_program(uint64_t seed);
// A model with finite domains, in place of a general program.
generated_program generate_model(uint64_t seed);
void generated_program_free(generated_program *program);

// SplitMix64.
static inline uint32_t random_below(uint64_t *state, size_t bound) {
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (uint32_t)(((bits ^ bits >> 31) >> 32) * bound >> 32);
}

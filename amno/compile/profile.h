// What the planner knows of the values that a column holds, or that a point takes.
#pragma once

#include "amno/core/program.h"

enum { AMNO_FREQUENT_VALUES = 8 };

// The values that are not frequent are taken to be equally likely.
typedef struct amno_profile {
    double distinct; // zero if nothing is known of them
    uint32_t count;
    bool has_codes, has_numbers; // a lookup of one among the other is a type error; see key_check.h
    bool is_of_one_sort;         // a column of numbers alone, or of strings alone
    uint64_t hashes[AMNO_FREQUENT_VALUES];
    double shares[AMNO_FREQUENT_VALUES];
} amno_profile;

extern const amno_profile amno_vague_profile;

// It reads the whole column the first time. The program's lock must be held.
const amno_profile *amno_column_profile(amno_program *program, uint32_t table, uint32_t column);
amno_profile amno_constant_profile(amno_value constant);

// The chance that a value of one equals a value of the other. `both` gets the profile of those that do.
double amno_match_profiles(const amno_profile *a, const amno_profile *b, amno_profile *both);

// Rows are sampled at scattered places, so that a period in the table does not matter.
enum { AMNO_SAMPLED_ROWS = 1024 };

static inline uint32_t amno_sample_size(const amno_relation *table) {
    return table->source->rule_count < AMNO_SAMPLED_ROWS ? table->source->rule_count : AMNO_SAMPLED_ROWS;
}

static inline uint32_t amno_sampled_row(const amno_relation *table, uint32_t number) {
    const uint64_t rows = table->source->rule_count, size = amno_sample_size(table);
    const uint64_t from = number * rows / size, to = (number + 1) * rows / size;
    return (uint32_t)(from + amno_mix(1, number) % (to - from));
}

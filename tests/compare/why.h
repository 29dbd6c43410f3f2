// Checks the trees of `amno why`, step by step, with the reference machine's terms and searches.
#pragma once

#include "tests/reference/reference.h"

typedef struct {
    uint64_t proofs, failures, steps; // that were checked
    uint64_t given_up;                // questions that took too long
    char complaint[1800];
} why_check;

// Asks of some of the program's answers, of its first, and of a pair that is likely to be none. With `spoils`, a value
// in each proof is changed first, which must be noticed.
void check_why(const char *path, const char *text, const reference_result *expected, bool spoils, why_check *out);

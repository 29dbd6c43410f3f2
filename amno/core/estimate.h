// What the planner expects of one call of a relation; compile/estimate.c works it out.
#pragma once

#include "amno/core/program.h"

// The rows of a call that nothing is known of.
enum { AMNO_GUESSED_ROWS = 8 };

typedef struct amno_estimate {
    uint64_t known; // the places, among the first 64
    double rows, cost;
    bool may_move; // it surely ends; and if it is recursive, it leaves its points known and nothing undecided
    bool waits;    // it may leave an element waiting
    bool is_guess; // its rows may be far more
    bool is_walk;  // but no more than the known term that it goes down has parts, so it costs no more than as a test
    bool computes; // a value that it gives may be in no table or rule
    const struct amno_profile **profiles; // for each place; NULL unless it is known afterwards
    uint32_t number;                      // among its relation's
    const struct amno_estimate *next;
} amno_estimate;

// Any thread may call it, but not with the program's lock.
const amno_estimate *amno_estimate_for(amno_program *program, uint32_t operation, uint64_t known);

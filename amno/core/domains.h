// The part of a machine that holds solvers; search/labelling.c keeps it.
#pragma once

#include "amno/core/value.h"

enum { AMNO_KEPT_SOLVERS = 4 };

typedef struct {
    struct amno_solver *solver; // NULL if the place is free
    netfmt_buffer model;        // as its bytes
    amno_value box;             // that last had those, as of this many collections
    uint64_t hash, collections;
    size_t charged;
} amno_kept_solver;

typedef struct {
    amno_kept_solver kept[AMNO_KEPT_SOLVERS]; // the one that was used last comes first
    uint64_t trusted_calls;                   // see operations/postpone.c
    uint64_t next_review, next_probe;         // in fuel; see amno_review_domains
    uint64_t probed_in_a_row;                 // the fuel of the probes since the last that did not fail
    uint64_t fruitless_probes;
} amno_domains;

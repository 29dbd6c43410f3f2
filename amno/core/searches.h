// The part of a machine that holds its inner searches; search/inner.c keeps it.
#pragma once

#include "amno/core/value.h"

#include <stdlib.h>

// What makes an inner search undecided is a position, with this bit set for a type error.
enum { AMNO_TYPE_ERROR = 1 };

static inline bool amno_is_type_error(amno_value cause) {
    return cause != AMNO_ABSENT && (cause & AMNO_TYPE_ERROR);
}

// A type error stays, as it is the likely reason for whatever else is undecided.
static inline void amno_leave_undecided(amno_value *undecided, amno_value cause) {
    if (!amno_is_type_error(*undecided)) *undecided = cause;
}

// An inner search under way. It runs on its owner's heap and active list, above the choice `barrier`.
typedef struct {
    const struct amno_search_kind *kind; // see search/inner.h
    size_t barrier;
    size_t generator;         // its place among those of the evaluation, if it is one
    uint64_t began;           // in the machine's substitutions
    struct amno_scope *scope; // NULL unless it has given work away, or is a share
    amno_value undecided;     // the position that makes its result uncertain, or AMNO_ABSENT
    netfmt_buffer results;    // Set and Bag: one value after another
    size_t result_count, charged;
    size_t sifted;                    // Set: the bytes of results that were left when repeats were last dropped
    struct amno_visited_set *visited; // Closure and Distance
} amno_search_state;

typedef struct {
    NETFMT_VECTOR(amno_search_state) stack; // the outermost first
    struct amno_evaluation *evaluation;     // made when it is first needed; see memo/evaluation.h
    size_t open_visited_sets;               // how many of them belong to a Closure or Distance
    uint64_t shares_from, partitions_from;  // substitutions before which it does neither
    bool may_partition, should_partition;   // it has a large fixpoint; and someone is idle
    bool is_blocked;                        // it is parked, and gives no work away meanwhile
    struct amno_listener *waiting;          // for a call of another machine, or for rows; made when first needed
    struct amno_rounds *led;                // the newest of the partitioned fixpoints that it leads
    netfmt_buffer request;                  // the last for rows, until its reply has been used
} amno_searches;

// NULL if there is none.
static inline amno_search_state *amno_innermost(const amno_searches *searches) {
    return searches->stack.count ? &searches->stack.items[searches->stack.count - 1] : NULL;
}

// They have all been abandoned.
static inline void amno_free_searches(amno_searches *searches) {
    free(searches->waiting);
    free(searches->request.items);
    free(searches->stack.items);
}

// Calls that a program with domains may put off, so that they become constraints.
#pragma once

#include "amno/core/program.h"

enum { AMNO_WIDEST_POSTPONED = 16 };

typedef enum {
    AMNO_POSTPONED_CHOICE, // among rules of comparisons and arithmetic
    AMNO_POSTPONED_TABLE,
    AMNO_POSTPONED_NTH,
    AMNO_POSTPONED_DISJOINT,
    AMNO_POSTPONED_CUMULATIVE,
} amno_postponed_kind;

// One derivation of a choice, with the choices inside it made. Its first points are those of the call.
typedef struct {
    uint32_t point_count, element_count;
    const amno_element *elements;
    const amno_value *constants; // for each point; AMNO_ABSENT for a free one
} amno_alternative;

typedef struct amno_postponable {
    amno_postponed_kind kind;
    uint32_t lists; // its first points, which must be whole lists
    uint32_t count;
    const amno_alternative *alternatives;
    bool only_tests;                        // no alternative can give a point of the call a value
    bool is_numeric[AMNO_WIDEST_POSTPONED]; // for each column of a table
} amno_postponable;

// Whether a solver can say what this operation does.
static inline bool amno_propagates(uint32_t operation) {
    return operation <= NETFMT_LESS_EQUAL || operation == NETFMT_ABS || operation == NETFMT_MIN ||
           operation == NETFMT_MAX || operation == AMNO_DIFFERENCE || operation == AMNO_EQUALITY;
}

// NULL if it is not. Its rules have been normalized, and all that it calls has been seen to.
const amno_postponable *amno_find_postponable(amno_program *program, const amno_relation *relation);

// Whether a call of it could run on for ever, or fill a table, if a point with a domain had no value yet.
static inline bool amno_needs_values(const amno_relation *relation) {
    return (relation->kind == AMNO_RULES && relation->on_cycle) || (relation->remembered && relation->awaited == 0);
}

// A model: integer variables and constraints on them, as plain data with no addresses.
//
// Variable 0 is always the number 0. It stands in for constants, and guards the constraints that always apply.
#pragma once

#include "netfmt/grammar.h"

// Labelling takes the roles in this order.
typedef enum {
    AMNO_ORDERING,  // picks a side of a `|` between orderings
    AMNO_DECISION,  // has a Within
    AMNO_DEPENDENT, // mostly follows from the others
    AMNO_ROLE_COUNT,
} amno_role;

// The bounds are small integers.
typedef struct {
    int64_t min, max;
    amno_role role;
} amno_variable;

typedef struct {
    int64_t factor;
    uint32_t variable;
} amno_summand;

typedef enum {
    AMNO_AT_MOST, // these three compare with 0 the sum of the constant and of each factor times its variable
    AMNO_EQUAL,
    AMNO_UNEQUAL,
    AMNO_PRODUCT,    // the third variable, of the first two
    AMNO_QUOTIENT,   // the same, rounded down
    AMNO_MAXIMUM,    // the same, each taken with its factor of 1 or -1
    AMNO_ELEMENT,    // an index from 0, a result, and items, each of which is its variable plus its factor
    AMNO_DISJOINT,   // tasks: each a start, with its length as the factor
    AMNO_CUMULATIVE, // a capacity; then each task as above, followed by a factor that is its demand
    AMNO_DISTINCT,   // in no model: a solver finds these among the disequalities
} amno_constraint_kind;

// A linear constraint applies only where the variable `guard` has the value `when`.
typedef struct {
    amno_constraint_kind kind;
    uint32_t guard, first, count; // the last two are of `summands`
    int64_t when, constant;
} amno_constraint;

// A variable whose value the net needs. That value is the variable's over ten to the power `places`.
typedef struct {
    uint32_t variable, places;
    bool is_watched; // an element outside the model waits for it, or may give it a value
} amno_export;

typedef struct {
    NETFMT_VECTOR(amno_variable) variables;
    NETFMT_VECTOR(amno_constraint) constraints;
    NETFMT_VECTOR(amno_summand) summands;
    NETFMT_VECTOR(amno_export) exports;
    amno_export objective; // variable 0 if there is none
} amno_model;

// No linear constraint can reach a larger sum, so that 64 bits hold twice that.
#define AMNO_LARGEST_SUM (INT64_C(3) << 60)

static inline int64_t amno_magnitude(int64_t min, int64_t max) {
    const int64_t largest = -min > max ? -min : max;
    return largest > 1 ? largest : 1;
}

static inline bool amno_is_linear(amno_constraint_kind kind) {
    return kind <= AMNO_UNEQUAL;
}

// The last byte is not zero, so the bytes can travel as a big integer.
void amno_encode_model(const amno_model *model, netfmt_buffer *out);
// False unless they are a well-formed model. It must be freed either way.
bool amno_decode_model(netfmt_bytes bytes, amno_model *model);
void amno_free_model(amno_model *model);

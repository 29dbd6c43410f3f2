// Linear forms over a model's variables. A sum is kept as a tree until a constraint needs it, so a chain of `+`, `-`
// and constant `*` becomes one constraint, with no variable for any part of it.
#pragma once

#include "amno/core/value.h"
#include "amno/domain/model.h"

// The integer at `node`, over ten to the power `places`. Node 0 is no form; an operation on it gives none either.
typedef struct {
    uint32_t node, places;
} amno_form;

// The constant, plus the variable, plus each part times its factor.
typedef struct {
    int64_t constant, factors[2];
    uint32_t variable, parts[2];
    int64_t min, max;
    int64_t magnitude;    // bounds the sum of the magnitudes of its summands
    uint32_t size;        // of its tree
    uint32_t absolute_of; // the node whose Abs this is, or 0
    bool is_used;
} amno_form_node;

typedef struct {
    amno_model model;
    NETFMT_VECTOR(amno_form_node) nodes;
    NETFMT_VECTOR(int64_t) factors; // for each variable; all zero between constraints
    NETFMT_VECTOR(amno_summand) stack;
    bool has_overflowed; // some number was too large, so an operation gave no form
} amno_forms;

void amno_open_forms(amno_forms *forms);
// All but the model.
void amno_close_forms(amno_forms *forms);

static inline const amno_form_node *amno_node_of(const amno_forms *forms, amno_form form) {
    return &forms->nodes.items[form.node];
}
static inline bool amno_is_constant_form(const amno_forms *forms, amno_form form) {
    return form.node && amno_node_of(forms, form)->min == amno_node_of(forms, form)->max;
}

amno_form amno_integer_form(amno_forms *forms, int64_t integer);
// Of a bound value; none unless it is a small integer or a short decimal.
amno_form amno_number_form(amno_forms *forms, amno_value value);
// Of a new variable.
amno_form amno_variable_form(amno_forms *forms, __int128_t min, __int128_t max, amno_role role);
amno_form amno_sum_form(amno_forms *forms, amno_form left, int64_t sign, amno_form right);
amno_form amno_scaled_form(amno_forms *forms, amno_form form, int64_t factor);
// The same number, with this many places or its own, whichever is more.
amno_form amno_with_places(amno_forms *forms, amno_form form, uint32_t places);

// A variable that equals the form's integer, or NETFMT_NONE.
uint32_t amno_variable_of(amno_forms *forms, amno_form form);

// Compares the form with 0, wherever the variable `guard` is `when`.
void amno_post_linear(amno_forms *forms, amno_constraint_kind kind, amno_form form, uint32_t guard, int64_t when);
void amno_post(amno_forms *forms, amno_constraint_kind kind, const amno_summand *summands, size_t count);

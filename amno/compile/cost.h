// The cost model: a rule is run in the abstract, on counts of rows and profiles of values. A unit of cost is about the
// work of taking one row. The program's lock must be held throughout.
#pragma once

#include "amno/compile/join.h"
#include "amno/compile/profile.h"
#include "amno/core/estimate.h"

typedef struct {
    amno_program *program;
    const amno_net *rule;
    uint32_t depth;      // of the calls that are being estimated
    amno_numbers leaves; // the free points under each element's, one element after another
    uint32_t *first_leaf;
    uint32_t *uses;  // for each point, by elements and the head
    double *chances; // for each comparison, that it holds
    uint64_t work;
    bool has_clash; // codes meet numbers, so the order decides whether there is a type error
    netfmt_arena arena;
} amno_cost_model;

// The nets that come out of the elements done so far.
typedef struct {
    const amno_profile **points; // NULL for one that is not known
    bool *done;
    double rows, cost;
    bool waits;    // a call may have left an element waiting
    bool is_guess; // a call's rows may be far more
    bool computes; // a value may be in no table or rule
} amno_stage;

amno_cost_model amno_new_model(amno_program *program, const amno_net *rule, uint32_t depth);
void amno_free_cost_model(amno_cost_model *model);

static inline const amno_relation *amno_modelled_callee(const amno_cost_model *model, uint32_t element) {
    return &model->program->relations[model->rule->elements[element].operation];
}

// One net, in which the system elements that can act have done so. `done` may be NULL.
amno_stage amno_first_stage(amno_cost_model *model, const bool *known, const bool *done);
// Whether the call has its inputs, and surely ends.
bool amno_can_move(amno_cost_model *model, const amno_stage *stage, uint32_t element);
bool amno_is_walk(const amno_cost_model *model, const amno_stage *stage, uint32_t element);
// After the call, and the system elements that it lets act.
amno_stage amno_stage_after(amno_cost_model *model, const amno_stage *stage, uint32_t element);
// After a call of which nothing is known but that it takes a while.
amno_stage amno_stage_after_unknown(amno_cost_model *model, const amno_stage *stage, uint32_t element);

// A number for each element that is not done, and then for the head: the same for those that unknown points connect.
uint32_t *amno_group_elements(amno_cost_model *model, const amno_stage *stage, bool with_head);

// estimate.c: whole calls.

const amno_estimate *amno_estimate_within(amno_program *program, uint32_t operation, uint64_t known, uint32_t depth);

// join.c: the end of the rule's cheapest order. `ends` tells whether every call was done, and surely ends.
amno_stage amno_last_stage(amno_cost_model *model, const bool *known, bool *ends);

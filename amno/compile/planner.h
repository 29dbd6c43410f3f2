// The state of planning one rule in one direction: what each point holds, and what is still to do.
#pragma once

#include "amno/compile/ir.h"
#include "amno/core/order.h"

// A point without a value is fresh: nothing can reach it yet. One with a value is known, or else `any`.
typedef struct {
    uint32_t value; // or NETFMT_NONE
    bool known;
    bool seen_unbound; // tested since the last step that could bind it
} amno_point_state;

// A fresh point of the call, which the rule must give a value.
typedef struct {
    uint32_t point;
    uint32_t hole; // or NETFMT_NONE for a result
    bool done;
} amno_pending_output;

// An existential part that is under way.
typedef struct amno_part {
    const bool *members; // for each element
    uint32_t mark;       // the value of a point that was made just before it
    uint32_t first_turn;
    struct amno_part *outer;
} amno_part;

typedef struct amno_planner {
    amno_ir *ir;
    const amno_net *rule;
    amno_point_state *points;
    bool *done; // for each element
    uint32_t pending;
    amno_turn *turns;         // of those done
    const uint32_t *sequence; // the elements, with the `ordered` calls of a join first; NULL for flow order
    uint32_t ordered;
    amno_part *part; // the innermost, or NULL
    bool has_posted;
    const amno_element *narrowed; // a range that is to be called with these values for its bounds
    uint32_t narrowed_bounds[2];
    amno_pending_output *pending_outputs;
    uint32_t pending_output_count;
    amno_steps *steps;
    bool in_guards, speculates_tests;
    bool has_met_parameters;    // all of them, so what remains of the rule is a whole net
    amno_numbers deferred;      // points, each with an `any` value to meet after the guards
    uint32_t cost;              // substitutions not yet counted
    uint32_t otherwise;         // the label for a test that fails
    struct amno_planner *outer; // set inside an inlined Not
} amno_planner;

static inline const amno_relation *amno_callee_of(const amno_planner *planner, const amno_element *element) {
    return &planner->ir->program->relations[element->operation];
}

static inline bool amno_is_fresh(const amno_planner *planner, uint32_t point) {
    return planner->points[point].value == NETFMT_NONE && planner->rule->points[point].kind == AMNO_FREE;
}

static inline amno_turn *amno_last_turn(const amno_planner *planner) {
    return &planner->turns[planner->rule->element_count - planner->pending - 1];
}

static inline void amno_finish_element(amno_planner *planner, const amno_element *element) {
    const uint32_t number = (uint32_t)(element - planner->rule->elements);
    planner->done[number] = true;
    planner->pending--;
    amno_last_turn(planner)->element = number;
}

// plan.c

void amno_list_pending_outputs(amno_planner *planner);

// points.c: values into points, and points into values.

amno_planner amno_new_planner(amno_ir *ir, const amno_net *rule, amno_steps *steps);
uint32_t amno_constant_value(amno_ir *ir, amno_value constant);
// Adds a step that sets `set_count` new values, and returns them.
const uint32_t *amno_add_step(amno_planner *planner, amno_planned_step step, uint32_t set_count);
// The point must equal the value.
void amno_meet(amno_planner *planner, uint32_t point, uint32_t value, bool known);
void amno_add_likeness(amno_planner *planner, amno_planned_step step, uint32_t left, uint32_t right);
void amno_mark_known(amno_planner *planner, uint32_t point);
// Builds the point if it has no value yet.
uint32_t amno_value_of(amno_planner *planner, uint32_t point);
// Extends a set of points to all those that building them would use.
void amno_add_parts(const amno_planner *planner, bool *points);
// A new set of the points that building these would use.
bool *amno_parts_of(const amno_planner *planner, const uint32_t *points, uint32_t count);
bool amno_has_fresh_part(const amno_planner *planner, const uint32_t *points, uint32_t count);

// remainder.c: maps.

// The elements and pending outputs that are not done. `received` are fresh points that a call under way will return.
// `saved`, if given, gets the place in which each slot's value is kept, so that it can be replaced.
amno_remainder amno_remainder_of(const amno_planner *planner, amno_names received, uint32_t ***saved);
// The rule may end here, with what is known now.
void amno_note_exit(const amno_planner *planner);
// A step that leaves the rest to the stepper unless the points are as expected.
void amno_expect(amno_planner *planner, amno_step_kind kind, amno_expectation expectation, const uint32_t *points,
                 uint32_t count);
// Lets a step leave the rest to the stepper, for a warning, a type error or a result too big for memory. The stepper
// then ends the net, or leaves its points as known as the code would have.
void amno_allow_escape(const amno_planner *planner, amno_planned_step *step);
// Steps that escape if one of the values is of the wrong kind for its column. NETFMT_NONE stands for no value.
void amno_expect_keys(amno_planner *planner, uint32_t table, const uint32_t *values, uint32_t count);
void amno_hand_rest_over(amno_planner *planner);
// The map of the rows that remain of a call of a table.
amno_net *amno_rows_map(amno_program *program, const amno_direction *direction);
// The map of a whole call.
amno_net *amno_call_map(amno_program *program, const amno_direction *direction);

// system_steps.c: step 1 of the order, and difference edges.

// Whether the point is bound, or known, now.
amno_certainty amno_is_ready(const amno_planner *planner, uint32_t point, bool must_be_known);
// Makes sure of that at run time.
void amno_expect_ready(amno_planner *planner, uint32_t point, bool must_be_known);
// Plans one system element or edge that can act now; false if there is none.
bool amno_plan_system_element(amno_planner *planner);
void amno_plan_edge(amno_planner *planner, const amno_element *edge);
// A test that the first point is an integer no greater than the second.
void amno_plan_bounds(amno_planner *planner, uint32_t low, uint32_t high, amno_value position);

// negation.c

// Plans Not as a branch, if its relation is a table or a simple test; false if it is neither.
bool amno_plan_simple_not(amno_planner *planner, const amno_element *element);

// calls.c

// True if it was the rule's last step.
bool amno_plan_call(amno_planner *planner, const amno_element *element);
void amno_plan_inner_call(amno_planner *planner, const amno_element *call, const amno_direction *callee);
void amno_plan_return(amno_planner *planner);
// The direction that the call would have, if it were made now and were not the last.
const amno_direction *amno_natural_direction(amno_planner *planner, const amno_element *call);
// Gives some elements that count as done to the stepper, and goes on once it has done them or left them waiting.
void amno_hand_some_over(amno_planner *planner, const bool *elements, amno_value span, amno_value position);

// join_steps.c

// Orders the next calls by their cost, unless some that it ordered are left. True if it added a step that has to be
// followed up first.
bool amno_plan_join(amno_planner *planner);
// The next of those calls, or NULL.
const amno_element *amno_next_in_join(const amno_planner *planner);

typedef struct {
    amno_variant variant;
    uint32_t low, high; // points
} amno_planned_bounds;

// The bounds that tests still to come put on a column, if the call is of a table.
amno_planned_bounds amno_find_bounds(const amno_planner *planner, const amno_element *call);

// existential.c: before each call, and after the system elements that follow it.

void amno_open_part(amno_planner *planner, const amno_element *call);
void amno_close_parts(amno_planner *planner);

// narrowing.c: before a range.

void amno_narrow_range(amno_planner *planner, const amno_element *range);

// posting.c: before each call, and just after it.

void amno_post_tests(amno_planner *planner, const amno_element *call);
void amno_learn_from_posted(amno_planner *planner);

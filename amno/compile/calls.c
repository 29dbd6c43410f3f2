// Calls and returns at compile time: which direction, what to save, and whether the call can be last.
#include "amno/compile/planner.h"

// Whether each argument is fresh, and stands nowhere else in the call.
static const bool *find_fresh(const amno_planner *planner, const amno_element *call) {
    bool *fresh = netfmt_arena_allocate(&planner->ir->arena, call->count, sizeof *fresh);
    bool *inside = amno_parts_of(planner, NULL, 0);
    for (uint32_t i = 0; i < call->count; i++) inside[call->points[i]] = !amno_is_fresh(planner, call->points[i]);
    amno_add_parts(planner, inside);
    for (uint32_t i = 0; i < call->count; i++) {
        fresh[i] = !inside[call->points[i]];
        for (uint32_t other = 0; other < call->count; other++)
            fresh[i] &= other == i || call->points[other] != call->points[i];
    }
    return fresh;
}

// A last call must return the rule's own results, in their order; its other fresh points become holes.
static bool choose_last_modes(const amno_planner *planner, const amno_element *call, const bool *fresh,
                              uint8_t *modes) {
    bool *filled = amno_parts_of(planner, NULL, 0);
    for (uint32_t i = 0; i < planner->pending_output_count; i++)
        filled[planner->pending_outputs[i].point] |=
            planner->pending_outputs[i].hole != NETFMT_NONE && !planner->pending_outputs[i].done;
    amno_add_parts(planner, filled);
    for (uint32_t i = 0; i < call->count; i++)
        if (fresh[i]) modes[i] = AMNO_MODE_HOLE;
    for (uint32_t i = 0, place = 0; i < planner->pending_output_count; i++) {
        const uint32_t point = planner->pending_outputs[i].point;
        if (planner->pending_outputs[i].hole != NETFMT_NONE) continue;
        while (place < call->count && call->points[place] != point) place++;
        if (place == call->count || !fresh[place] || filled[point]) return false;
        modes[place++] = AMNO_MODE_RESULT;
    }
    return true;
}

static void fill_holes(amno_planner *planner) {
    for (uint32_t i = 0; i < planner->pending_output_count; i++) {
        amno_pending_output *output = &planner->pending_outputs[i];
        if (output->hole == NETFMT_NONE || output->done) continue;
        const uint32_t uses[] = {output->hole, amno_value_of(planner, output->point)};
        if (!output->done) amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_FILL, .uses = {uses, 2}}, 0);
        output->done = true;
    }
}

static void learn_from(amno_planner *planner, const amno_element *call, const amno_direction *callee) {
    for (uint32_t i = 0; i < call->count; i++)
        if (callee->known_after[i]) amno_mark_known(planner, call->points[i]);
}

static amno_planned_step jump_to(amno_planner *planner, const amno_element *call, const amno_direction *callee) {
    uint32_t *arguments = netfmt_arena_allocate(&planner->ir->arena, callee->parameter_count, sizeof *arguments),
             count = 0;
    for (uint32_t i = 0; i < call->count; i++)
        if (callee->modes[i] != AMNO_MODE_RESULT) arguments[count++] = amno_value_of(planner, call->points[i]);
    if (call == planner->narrowed) memcpy(arguments, planner->narrowed_bounds, sizeof planner->narrowed_bounds);
    if (amno_has_bounds(callee->variant)) {
        const amno_planned_bounds bounds = amno_find_bounds(planner, call);
        const uint32_t zero = amno_constant_value(planner->ir, amno_small(0));
        arguments[count++] = bounds.variant.low ? planner->points[bounds.low].value : zero;
        arguments[count++] = bounds.variant.high ? planner->points[bounds.high].value : zero;
        arguments[count++] = zero;
    }
    const uint32_t cost = planner->cost;
    planner->cost = 0;
    return (amno_planned_step){
        .kind = AMNO_STEP_JUMP, .uses = {arguments, count}, .callee = callee, .cost = cost, .position = call->position};
}

static void plan_last_call(amno_planner *planner, const amno_element *call, const amno_direction *callee) {
    for (uint32_t i = 0; i < call->count; i++)
        if (callee->modes[i] == AMNO_MODE_ANY || callee->modes[i] == AMNO_MODE_KNOWN)
            amno_value_of(planner, call->points[i]);
    amno_last_turn(planner)->callee = callee;
    // Nothing can look at what fills the holes until the call ends, so that may carry the promise from now.
    learn_from(planner, call, callee);
    fill_holes(planner);
    amno_add_step(planner, jump_to(planner, call, callee), 0);
    amno_note_exit(planner);
}

void amno_plan_inner_call(amno_planner *planner, const amno_element *call, const amno_direction *callee) {
    const amno_planned_step jump = jump_to(planner, call, callee);
    uint32_t *received = netfmt_arena_allocate(&planner->ir->arena, call->count, sizeof *received), count = 0,
             **saved = NULL;
    for (uint32_t i = 0; i < call->count; i++)
        if (callee->modes[i] == AMNO_MODE_RESULT) received[count++] = call->points[i];
    const amno_remainder remainder = amno_remainder_of(planner, (amno_names){received, count}, &saved);
    amno_last_turn(planner)->callee = callee;
    amno_last_turn(planner)->map = remainder.map;
    amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_PUSH, .uses = remainder.slots}, 0);
    amno_add_step(planner, jump, 0);
    const uint32_t *values = amno_add_step(planner,
                                           (amno_planned_step){.kind = AMNO_STEP_RESUME,
                                                               .callee = callee,
                                                               .remainder = {.map = remainder.map},
                                                               .position = call->position},
                                           count + remainder.slots.count);
    for (uint32_t i = 0; i < count; i++) planner->points[received[i]].value = values[i];
    for (uint32_t slot = 0; slot < remainder.slots.count; slot++) {
        *saved[slot] = values[count + slot];
        for (uint32_t i = 0; i < call->count; i++)
            if (callee->modes[i] == AMNO_MODE_HOLE && saved[slot] == &planner->points[call->points[i]].value)
                *saved[slot] = *amno_add_step(
                    planner, (amno_planned_step){.kind = AMNO_STEP_RESOLVE, .uses = {saved[slot], 1}}, 1);
    }
    learn_from(planner, call, callee);
}

void amno_hand_some_over(amno_planner *planner, const bool *elements, amno_value span, amno_value position) {
    amno_planner alone = *planner;
    alone.done = netfmt_arena_allocate(&planner->ir->arena, planner->rule->element_count, sizeof(bool));
    alone.pending = alone.pending_output_count = 0;
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        alone.done[i] = !elements[i];
        alone.pending += elements[i];
        for (uint32_t place = 0; elements[i] && place < planner->rule->elements[i].count; place++)
            amno_value_of(planner, planner->rule->elements[i].points[place]);
    }
    amno_remainder goal = amno_remainder_of(&alone, (amno_names){0}, NULL);
    goal.span = span;
    uint32_t **saved = NULL;
    const amno_remainder rest = amno_remainder_of(planner, (amno_names){0}, &saved);
    amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_PUSH, .uses = rest.slots}, 0);
    amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_HAND_OVER, .remainder = goal, .cost = planner->cost},
                  0);
    planner->cost = 0;
    const uint32_t *values = amno_add_step(
        planner, (amno_planned_step){.kind = AMNO_STEP_RESUME, .remainder = {.map = rest.map}, .position = position},
        rest.slots.count);
    for (uint32_t slot = 0; slot < rest.slots.count; slot++) *saved[slot] = values[slot];
    for (uint32_t i = 0; i < planner->rule->point_count; i++) planner->points[i].seen_unbound = false;
}

// A goal of the stepper keeps its own position, which a shared direction would lose.
static void plan_stepped_call(amno_planner *planner, const amno_element *call) {
    bool *elements = netfmt_arena_allocate(&planner->ir->arena, planner->rule->element_count, sizeof *elements);
    elements[call - planner->rule->elements] = true;
    amno_hand_some_over(planner, elements, 0, call->position);
    const amno_relation *callee = amno_callee_of(planner, call);
    const bool may_stay_open = callee->source && callee->source->kind == NETFMT_ANY;
    for (uint32_t i = 0; i < (may_stay_open ? callee->inputs : call->count); i++)
        amno_mark_known(planner, call->points[i]);
}

const amno_direction *amno_natural_direction(amno_planner *planner, const amno_element *call) {
    const bool *fresh = find_fresh(planner, call), *prefers_hole = amno_callee_of(planner, call)->prefers_hole;
    uint8_t *modes = netfmt_arena_allocate(&planner->ir->arena, call->count, sizeof *modes);
    for (uint32_t i = 0; i < call->count; i++)
        modes[i] = fresh[i]                                 ? (prefers_hole[i] ? AMNO_MODE_HOLE : AMNO_MODE_RESULT)
                   : planner->points[call->points[i]].known ? AMNO_MODE_KNOWN
                                                            : AMNO_MODE_ANY;
    return amno_request_variant(planner->ir, call->operation, modes, amno_find_bounds(planner, call).variant);
}

bool amno_plan_call(amno_planner *planner, const amno_element *call) {
    const amno_relation *relation = amno_callee_of(planner, call);
    amno_finish_element(planner, call);
    if (relation->kind == AMNO_LIGHT || (relation->kind == AMNO_INNER && !relation->remembered)) {
        planner->ir->is_open |= relation->kind == AMNO_INNER && relation->source->kind >= NETFMT_CLOSURE &&
                                (relation->source->kind != NETFMT_ANY || relation->count > relation->inputs);
        plan_stepped_call(planner, call);
        return false;
    }
    const bool *fresh = find_fresh(planner, call);
    uint8_t *modes = netfmt_arena_allocate(&planner->ir->arena, call->count, sizeof *modes);
    for (uint32_t i = 0; i < call->count; i++)
        modes[i] = planner->points[call->points[i]].known ? AMNO_MODE_KNOWN : AMNO_MODE_ANY;
    if (planner->pending == 0 && !planner->part && choose_last_modes(planner, call, fresh, modes)) {
        const amno_direction *callee = amno_request_direction(planner->ir, call->operation, modes);
        if (callee->result_count == planner->ir->direction->result_count) {
            plan_last_call(planner, call, callee);
            return true;
        }
    }
    amno_plan_inner_call(planner, call, amno_natural_direction(planner, call));
    return false;
}

void amno_plan_return(amno_planner *planner) {
    fill_holes(planner);
    uint32_t *results = netfmt_arena_allocate(&planner->ir->arena, planner->pending_output_count, sizeof *results),
             count = 0;
    for (uint32_t i = 0; i < planner->pending_output_count; i++)
        if (planner->pending_outputs[i].hole == NETFMT_NONE)
            results[count++] = amno_value_of(planner, planner->pending_outputs[i].point);
    const amno_net *rule = planner->rule;
    const amno_value position = rule->element_count ? rule->elements[rule->element_count - 1].position : 0;
    amno_add_step(planner,
                  (amno_planned_step){
                      .kind = AMNO_STEP_RETURN, .uses = {results, count}, .cost = planner->cost, .position = position},
                  0);
    amno_note_exit(planner);
}

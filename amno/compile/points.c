// Constructors at compile time: a point that meets a value takes it apart, and one that is needed is built.
// The recursion here is bounded by the size of a rule that can be compiled.
#include "amno/compile/planner.h"

uint32_t amno_constant_value(amno_ir *ir, amno_value constant) {
    uint64_t *value = amno_hash_slot(&ir->constants, constant);
    if (!*value) {
        NETFMT_PUSH(ir->values, (amno_value_info){.constant = constant});
        *value = ir->values.count;
    }
    return (uint32_t)*value - 1;
}

amno_planner amno_new_planner(amno_ir *ir, const amno_net *rule, amno_steps *steps) {
    const amno_planner planner = {.ir = ir,
                                  .rule = rule,
                                  .points =
                                      netfmt_arena_allocate(&ir->arena, rule->point_count, sizeof(amno_point_state)),
                                  .done = netfmt_arena_allocate(&ir->arena, rule->element_count, sizeof(bool)),
                                  .pending = rule->element_count,
                                  .turns = netfmt_arena_allocate(&ir->arena, rule->element_count, sizeof(amno_turn)),
                                  .steps = steps};
    for (uint32_t i = 0; i < rule->point_count; i++) {
        const bool constant = rule->points[i].kind == AMNO_CONSTANT;
        planner.points[i] =
            (amno_point_state){constant ? amno_constant_value(ir, rule->points[i].word) : NETFMT_NONE, constant, false};
    }
    return planner;
}

static amno_names new_values(amno_ir *ir, uint32_t count, uint64_t origins) {
    uint32_t *values = netfmt_arena_allocate(&ir->arena, count, sizeof *values);
    for (uint32_t i = 0; i < count; i++) values[i] = amno_new_value(ir, origins);
    return (amno_names){values, count};
}

// Equal guards of different rules set the same values, which is how decision_tree.c sees that they are equal.
static amno_names guard_values(amno_ir *ir, const amno_planned_step *step, uint32_t count) {
    uint64_t hash = amno_mix(amno_mix(step->kind, step->operation), step->word), origins = 0;
    for (uint32_t i = 0; i < step->uses.count; i++) {
        hash = amno_mix(hash, step->uses.items[i]);
        origins |= ir->values.items[step->uses.items[i]].origins;
    }
    for (;; hash++) {
        uint64_t *slot = amno_hash_slot(&ir->guards, hash);
        if (!*slot) {
            amno_planned_step *first = netfmt_arena_duplicate(&ir->arena, step, 1, sizeof *step);
            first->sets = new_values(ir, count, origins);
            *slot = amno_tagged(first, 0);
        }
        const amno_planned_step *twin = amno_address(*slot, 0);
        if (amno_same_work(twin, step)) return twin->sets;
    }
}

const uint32_t *amno_add_step(amno_planner *planner, amno_planned_step step, uint32_t set_count) {
    amno_ir *ir = planner->ir;
    step.uses = amno_copy_names(ir, step.uses.items, step.uses.count);
    step.otherwise = planner->otherwise;
    if (planner->in_guards) {
        for (const amno_planned_step *old = planner->steps->items;
             planner->steps->count && old < planner->steps->items + planner->steps->count; old++)
            if (amno_same_work(old, &step) && old->negated == step.negated) return old->sets.items;
    }
    if (set_count) step.sets = planner->in_guards ? guard_values(ir, &step, set_count) : new_values(ir, set_count, 0);
    if (step.kind == AMNO_STEP_UNIFY || step.kind == AMNO_STEP_OPEN || step.kind == AMNO_STEP_JUMP)
        for (uint32_t i = 0; i < planner->rule->point_count; i++) planner->points[i].seen_unbound = false;
    NETFMT_PUSH(*planner->steps, step);
    return step.sets.items;
}

static void spread_knowledge(amno_planner *planner) {
    const amno_point *shapes = planner->rule->points;
    for (uint32_t point = planner->rule->point_count; point-- > 0;)
        for (uint32_t i = 0; planner->points[point].known && i < shapes[point].child_count; i++)
            planner->points[shapes[point].children[i]].known = true;
    for (uint32_t point = 0; point < planner->rule->point_count; point++) {
        bool known = shapes[point].kind == AMNO_COMPOUND;
        for (uint32_t i = 0; known && i < shapes[point].child_count; i++)
            known = planner->points[shapes[point].children[i]].known;
        planner->points[point].known |= known;
    }
}

void amno_mark_known(amno_planner *planner, uint32_t point) {
    if (planner->points[point].known) return;
    planner->points[point].known = true;
    spread_knowledge(planner);
}

void amno_add_likeness(amno_planner *planner, amno_planned_step step, uint32_t left, uint32_t right) {
    const bool left_constant = amno_constant_in(planner->ir, left) != AMNO_ABSENT;
    const bool right_constant = amno_constant_in(planner->ir, right) != AMNO_ABSENT;
    const bool swap = left_constant != right_constant ? left_constant : left > right;
    step.kind = AMNO_STEP_SAME;
    step.uses = (amno_names){(uint32_t[]){swap ? right : left, swap ? left : right}, 2};
    step.may_escape = step.speculative;
    amno_add_step(planner, step, 0);
}

static void equate(amno_planner *planner, uint32_t point, uint32_t value, bool known) {
    amno_point_state *state = &planner->points[point];
    const bool both_known = known && state->known;
    if (state->value == value) return;
    if (planner->in_guards && !both_known && !planner->speculates_tests &&
        planner->rule->points[point].kind != AMNO_CONSTANT) {
        NETFMT_PUSH(planner->deferred, point);
        NETFMT_PUSH(planner->deferred, value);
        NETFMT_PUSH(planner->deferred, known);
        return;
    }
    if (both_known || planner->in_guards) {
        amno_add_likeness(planner, (amno_planned_step){.speculative = !both_known}, state->value, value);
    } else {
        const uint32_t uses[] = {known ? state->value : value, known ? value : state->value};
        amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_UNIFY, .uses = {uses, 2}}, 0);
    }
    if (known && !state->known) *state = (amno_point_state){.value = value, .known = true};
}

static void meet(amno_planner *planner, uint32_t point, uint32_t value, bool known) {
    amno_point_state *state = &planner->points[point];
    const amno_point *shape = &planner->rule->points[point];
    const bool tests = known || planner->in_guards;
    // A small constant is taken apart too, so that its rule can be indexed.
    const bool is_indexed_constant = shape->kind == AMNO_CONSTANT && shape->child_count && planner->in_guards;
    if (state->value != NETFMT_NONE && !is_indexed_constant) {
        equate(planner, point, value, known);
        return;
    }
    if (!is_indexed_constant) *state = (amno_point_state){.value = value, .known = known};
    if (shape->kind == AMNO_FREE) return;
    const amno_planned_step step = {.kind = tests ? AMNO_STEP_MATCH : AMNO_STEP_OPEN,
                                    .word = is_indexed_constant ? amno_header_of(shape->word) : shape->word,
                                    .uses = {&value, 1},
                                    .may_escape = tests && !known,
                                    .speculative = tests && !known};
    const uint32_t *children = amno_add_step(planner, step, shape->child_count);
    for (uint32_t i = 0; i < shape->child_count; i++) meet(planner, shape->children[i], children[i], known);
}

void amno_meet(amno_planner *planner, uint32_t point, uint32_t value, bool known) {
    meet(planner, point, value, known);
    // A value whose meeting is put off may yet be unlike the children that it is said to have.
    if (planner->deferred.count == 0) spread_knowledge(planner);
}

static amno_pending_output *hole_for(const amno_planner *planner, uint32_t point) {
    for (amno_pending_output *output = planner->pending_outputs;
         output && output < planner->pending_outputs + planner->pending_output_count; output++)
        if (output->point == point && output->hole != NETFMT_NONE && !output->done) return output;
    return NULL;
}

static bool can_open_in_place(const amno_planner *planner, const amno_point *shape, uint32_t place) {
    const uint32_t child = shape->children[place];
    for (uint32_t i = 0; i < shape->child_count; i++)
        if (i != place && shape->children[i] == child) return false;
    return amno_is_fresh(planner, child) && !hole_for(planner, child);
}

static uint32_t build(amno_planner *planner, uint32_t point) {
    const amno_point *shape = &planner->rule->points[point];
    netfmt_arena *arena = &planner->ir->arena;
    bool *opens = netfmt_arena_allocate(arena, shape->child_count, sizeof *opens);
    uint32_t *uses = netfmt_arena_allocate(arena, shape->child_count, sizeof *uses), use_count = 0;
    for (uint32_t i = 0; i < shape->child_count; i++)
        if (!can_open_in_place(planner, shape, i)) amno_value_of(planner, shape->children[i]);
    for (uint32_t i = 0; i < shape->child_count; i++) {
        opens[i] = amno_is_fresh(planner, shape->children[i]);
        if (!opens[i]) uses[use_count++] = planner->points[shape->children[i]].value;
    }
    const amno_planned_step step = {.kind = AMNO_STEP_BUILD,
                                    .word = shape->word,
                                    .known = planner->points[point].known,
                                    .uses = {uses, use_count},
                                    .opens = opens};
    const uint32_t *sets = amno_add_step(planner, step, 1 + shape->child_count - use_count);
    for (uint32_t i = 0, opened = 0; i < shape->child_count; i++)
        if (opens[i]) planner->points[shape->children[i]].value = sets[++opened];
    return sets[0];
}

uint32_t amno_value_of(amno_planner *planner, uint32_t point) {
    amno_point_state *state = &planner->points[point];
    if (state->value != NETFMT_NONE) return state->value;
    if (planner->rule->points[point].kind == AMNO_COMPOUND) return state->value = build(planner, point);
    // The caller's hole is as good a point as a new one, and then needs no filling.
    amno_pending_output *output = hole_for(planner, point);
    if (output) output->done = true;
    return state->value =
               output ? output->hole : *amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_NEW_POINT}, 1);
}

void amno_add_parts(const amno_planner *planner, bool *points) {
    for (uint32_t point = planner->rule->point_count; point-- > 0;) {
        const amno_point *shape = &planner->rule->points[point];
        if (!points[point] || planner->points[point].value != NETFMT_NONE) continue;
        for (uint32_t i = 0; i < shape->child_count; i++) points[shape->children[i]] = true;
    }
}

bool *amno_parts_of(const amno_planner *planner, const uint32_t *points, uint32_t count) {
    bool *parts = netfmt_arena_allocate(&planner->ir->arena, planner->rule->point_count, sizeof *parts);
    for (uint32_t i = 0; i < count; i++) parts[points[i]] = true;
    amno_add_parts(planner, parts);
    return parts;
}

bool amno_has_fresh_part(const amno_planner *planner, const uint32_t *points, uint32_t count) {
    bool has_unbuilt = false;
    for (uint32_t i = 0; i < count; i++) {
        if (amno_is_fresh(planner, points[i])) return true;
        has_unbuilt |= planner->points[points[i]].value == NETFMT_NONE && !planner->points[points[i]].known;
    }
    const bool *parts = has_unbuilt ? amno_parts_of(planner, points, count) : NULL;
    for (uint32_t point = 0; parts && point < planner->rule->point_count; point++)
        if (parts[point] && amno_is_fresh(planner, point)) return true;
    return false;
}

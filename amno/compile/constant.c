// A recursive relation without inputs first looks for the value that it had before. A direction whose points are all
// fresh then runs the rules through a plain variant of itself, and keeps the value if that is determinate. Another
// direction keeps none, since its bound points may be all that ends the search.
#include "amno/compile/planner.h"

#include <stdlib.h>

static bool may_be_constant(const amno_ir *ir) {
    const amno_relation *relation = &ir->program->relations[ir->direction->operation];
    return relation->inputs == 0 && relation->count && relation->recursive && !relation->on_cycle &&
           !ir->direction->variant.is_plain && !ir->direction->variant.is_root && !ir->direction->general &&
           ir->direction->operation != amno_query_operation(ir->program);
}

// A rule that only calls the relation.
static const amno_net *forwarding_rule(amno_ir *ir) {
    amno_net *rule = netfmt_arena_duplicate(&ir->arena, ir->direction->call, 1, sizeof *rule);
    rule->points = netfmt_arena_allocate(&ir->arena, rule->point_count, sizeof(amno_point));
    rule->head = rule->elements[0].points;
    rule->head_count = rule->point_count;
    return rule;
}

static amno_planner begin_path(amno_ir *ir, const amno_net *rule, amno_steps *steps) {
    amno_planner planner = amno_new_planner(ir, rule, steps);
    amno_list_pending_outputs(&planner);
    amno_finish_element(&planner, rule->elements);
    return planner;
}

static void plan_recall(amno_ir *ir, const amno_net *rule, amno_steps *steps) {
    amno_planner planner = begin_path(ir, rule, steps);
    const uint32_t missing = planner.otherwise = ++ir->label_count;
    const uint32_t *values =
        amno_add_step(&planner, (amno_planned_step){.kind = AMNO_STEP_RECALL, .operation = ir->direction->operation},
                      rule->head_count);
    planner.otherwise = 0;
    planner.cost = 1;
    for (uint32_t place = 0, parameter = 0; place < rule->head_count; place++) {
        const amno_mode mode = (amno_mode)ir->direction->modes[place];
        amno_meet(&planner, place, values[place], true);
        if (mode == AMNO_MODE_KNOWN || mode == AMNO_MODE_ANY)
            amno_meet(&planner, place, parameter, mode == AMNO_MODE_KNOWN);
        parameter += mode != AMNO_MODE_RESULT;
    }
    amno_plan_return(&planner);
    amno_add_step(&planner, (amno_planned_step){.kind = AMNO_STEP_LABEL, .label = missing}, 0);
}

static const amno_direction *plain_variant(amno_ir *ir) {
    const amno_relation *relation = &ir->program->relations[ir->direction->operation];
    uint8_t *modes = netfmt_arena_allocate(&ir->arena, relation->count, sizeof *modes);
    for (uint32_t place = 0; place < relation->count; place++)
        modes[place] = relation->prefers_hole[place] ? AMNO_MODE_HOLE : AMNO_MODE_RESULT;
    return amno_request_variant(ir, ir->direction->operation, modes, (amno_variant){.is_plain = true});
}

static void plan_computation(amno_ir *ir, const amno_net *rule, const amno_direction *plain, amno_steps *steps) {
    amno_planner planner = begin_path(ir, rule, steps);
    uint32_t *values = netfmt_arena_allocate(&ir->arena, rule->head_count, sizeof *values);
    amno_element call = rule->elements[0];
    call.position = 0; // the program has no such call to blame
    amno_plan_inner_call(&planner, &call, plain);
    bool is_known = true;
    for (uint32_t place = 0; place < rule->head_count; place++) {
        values[place] = amno_value_of(&planner, place);
        is_known &= planner.points[place].known;
    }
    if (is_known)
        amno_add_step(&planner,
                      (amno_planned_step){.kind = AMNO_STEP_KEEP, .uses = {values, rule->head_count}, .callee = plain},
                      0);
    amno_plan_return(&planner);
}

bool amno_plan_constant(amno_ir *ir) {
    if (!may_be_constant(ir)) return false;
    const amno_net *rule = forwarding_rule(ir);
    bool is_fresh = true;
    for (uint32_t place = 0; place < rule->head_count; place++)
        is_fresh &= ir->direction->modes[place] == AMNO_MODE_RESULT || ir->direction->modes[place] == AMNO_MODE_HOLE;
    const amno_direction *plain = is_fresh ? plain_variant(ir) : NULL;
    if (plain && plain->may_choose) return false;
    amno_steps steps = {0};
    plan_recall(ir, rule, &steps);
    if (plain) plan_computation(ir, rule, plain, &steps);
    for (size_t i = 0; i < steps.count; i++) amno_append_step(ir, steps.items[i]);
    free(steps.items);
    return is_fresh;
}

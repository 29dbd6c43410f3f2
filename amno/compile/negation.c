// Not as a branch. A search of a table, or of a few rules of system elements alone, always ends, so it may go early.
#include "amno/compile/planner.h"

enum { MOST_RULES = 8, MOST_WORDS = 200 };

static bool is_simple(const amno_program *program, const amno_relation *relation) {
    if (relation->kind != AMNO_RULES || relation->stepped || relation->recursive ||
        relation->source->rule_count > MOST_RULES)
        return false;
    size_t words = 0;
    for (uint32_t i = 0; i < relation->source->rule_count; i++) {
        const amno_net *rule = relation->rules[i];
        for (uint32_t at = 0; rule && at < rule->element_count; at++) {
            const uint32_t operation = rule->elements[at].operation;
            if ((operation > AMNO_DIFFERENCE && !program->relations[operation].shortcut) || operation == NETFMT_BEATS)
                return false;
        }
        words += rule ? rule->words : 0;
    }
    return words <= MOST_WORDS;
}

// Steps that backtrack if the rule holds of the inputs, and go on if it does not. False if it would have to wait or
// choose.
static bool plan_refutation(amno_planner *planner, const amno_net *rule, amno_names inputs) {
    amno_planner inner = amno_new_planner(planner->ir, rule, planner->steps);
    inner.outer = planner;
    inner.otherwise = ++planner->ir->label_count;
    for (uint32_t i = 0; i < inputs.count; i++) amno_meet(&inner, rule->head[i], inputs.items[i], true);
    while (amno_plan_system_element(&inner)) {
    }
    amno_add_step(&inner, (amno_planned_step){.kind = AMNO_STEP_FAIL}, 0);
    amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_LABEL, .label = inner.otherwise}, 0);
    return inner.pending == 0;
}

bool amno_plan_simple_not(amno_planner *planner, const amno_element *element) {
    const uint32_t operation = AMNO_FIRST_RELATION + amno_callee_of(planner, element)->source->searched;
    const amno_relation *searched = &planner->ir->program->relations[operation];
    if (searched->kind != AMNO_TABLE && (planner->in_guards || !is_simple(planner->ir->program, searched)))
        return false;
    uint32_t *values = netfmt_arena_allocate(&planner->ir->arena, element->count, sizeof *values);
    for (uint32_t i = 0; i < element->count; i++) values[i] = amno_value_of(planner, element->points[i]);
    const amno_names inputs = {values, element->count};
    const size_t first_step = planner->steps->count;
    amno_expect_keys(planner, operation, values, element->count);
    if (searched->kind == AMNO_TABLE)
        amno_add_step(planner, (amno_planned_step){.kind = AMNO_STEP_NO_ROW, .operation = operation, .uses = inputs},
                      0);
    for (uint32_t i = 0; searched->kind == AMNO_RULES && i < searched->source->rule_count; i++) {
        if (!searched->rules[i] || plan_refutation(planner, searched->rules[i], inputs)) continue;
        planner->steps->count = first_step;
        return false;
    }
    amno_finish_element(planner, element);
    return true;
}

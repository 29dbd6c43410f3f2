#include "amno/operations/find_rule.h"

#include "amno/builtin/row_index.h"
#include "amno/operations/subst.h"
#include "amno/term/heap.h"
#include "amno/term/number.h"
#include "amno/term/unify.h"

static bool may_fit(const amno_net *rule, const amno_value *values) {
    for (uint32_t i = 0; i < rule->head_count; i++) {
        const amno_point *point = &rule->points[rule->head[i]];
        const amno_value value = amno_resolve(values[i]);
        if (point->kind == AMNO_FREE || amno_is_point(value)) continue;
        if (amno_key_of(value) != (point->kind == AMNO_CONSTANT ? amno_key_of(point->word) : point->word)) return false;
    }
    return true;
}

uint32_t amno_find_rule(const amno_machine *machine, amno_value goal, uint32_t from, uint32_t to) {
    const amno_net *const *rules = amno_relation_of(machine, goal)->rules;
    while (from < to && !(rules[from] && may_fit(rules[from], amno_goal_points(goal)))) from++;
    return from < to ? from : to;
}

static uint64_t count_members(amno_machine *machine, const amno_value *points) {
    const amno_value low = amno_resolve(points[0]), high = amno_resolve(points[1]);
    if (!amno_is_integer(low) || !amno_is_integer(high) || amno_compare_atomic(machine, low, high) > 0) return 0;
    return amno_is_small(low | high) ? (uint64_t)(amno_number(high) - amno_number(low)) + 1 : UINT64_MAX - 1;
}

uint64_t amno_count_fitting_rules(amno_machine *machine, uint64_t enough) {
    const amno_value *goal = &machine->roots[AMNO_ROOT_GOAL];
    const amno_relation *relation = amno_relation_of(machine, *goal);
    if (relation->kind == AMNO_RANGE) return count_members(machine, amno_goal_points(*goal));
    if (relation->kind == AMNO_TABLE)
        return amno_count_rows(machine, amno_goal_operation(*goal), amno_goal_points(*goal), enough);
    if (relation->kind != AMNO_RULES) return 1;
    const uint32_t end = relation->source->rule_count;
    uint64_t count = 0;
    amno_note_steps(machine, end);
    for (uint32_t rule = amno_find_rule(machine, *goal, 0, end); rule < end && count < enough;
         rule = amno_find_rule(machine, *goal, rule + 1, end)) {
        amno_reserve(machine, relation->rules[rule]->words);
        const amno_trial trial = amno_begin_trial(machine);
        count += amno_subst(machine, relation->rules[rule], *goal) != AMNO_ABSENT;
        amno_end_trial(machine, &trial);
        amno_note_steps(machine, relation->rules[rule]->words);
    }
    return count;
}

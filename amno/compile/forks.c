// Marking the return points at which a fork is worth looking for.
#include "amno/compile/ir.h"

bool amno_has_two_long_elements(const amno_program *program, const amno_net *rule) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < rule->element_count; i++)
        count += amno_is_long(&program->relations[rule->elements[i].operation]);
    return count >= 2;
}

static const uint8_t *verdicts_of(const amno_flow *flow) {
    const amno_net *rule = flow->rule;
    uint8_t *verdicts = netfmt_arena_allocate(&flow->program->arena, rule->element_count, sizeof *verdicts);
    memset(verdicts, AMNO_NO_VERDICT, rule->element_count);
    for (size_t i = 0; i < flow->turns.count; i++)
        verdicts[flow->turns.items[i].element] = (uint8_t)flow->turns.items[i].verdict;
    for (uint32_t i = 0, kept = 0; i < rule->element_count; i++)
        if (amno_is_long(&flow->program->relations[rule->elements[i].operation])) verdicts[kept++] = verdicts[i];
    return verdicts;
}

void amno_mark_forks(const amno_ir *ir) {
    amno_program *program = ir->program;
    amno_direction *direction = ir->direction;
    const amno_relation *relation = &program->relations[direction->operation];
    if (ir->orders.count == 0) return;
    direction->verdicts = netfmt_arena_allocate(&program->arena, relation->source->rule_count, sizeof(uint8_t *));
    for (const amno_order *order = ir->orders.items; order < ir->orders.items + ir->orders.count; order++) {
        amno_flow flow = amno_new_flow(program, relation->rules[order->rule], direction->modes);
        for (uint32_t i = 0; i < order->count; i++) amno_take_turn(&flow, order->turns[i], false);
        amno_judge_forks(&flow);
        for (uint32_t i = 0; i < order->count; i++)
            if (flow.turns.items[i].hosts_forks) order->turns[i].map->may_fork = true;
        if (!direction->verdicts[order->rule]) direction->verdicts[order->rule] = verdicts_of(&flow);
        amno_free_flow(&flow);
    }
}

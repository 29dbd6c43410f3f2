#include "amno/share/unroll.h"

#include "amno/builtin/builtin.h"
#include "amno/core/reading.h"
#include "amno/operations/find_rule.h"
#include "amno/operations/subst.h"
#include "amno/run/stepper.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

#include <stdlib.h>

// An alternative takes some 20 cells. A list is best unrolled whole, or each bundle would carry what is left of it.
enum { FEWEST_CELLS = 1 << 14, CELLS_FOR_A_CELL = 12, MOST_CELLS = 1 << 22 };

static uint32_t end_of_rules(const amno_machine *machine, amno_value goal) {
    const amno_value span = amno_goal_span(goal);
    return span ? amno_span_to(span) : amno_relation_of(machine, goal)->source->rule_count;
}

// The goal's last rule, if that only computes and then goes round its cycle again.
static const amno_net *looping_rule(const amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (relation->kind != AMNO_RULES || !relation->on_cycle || relation->stepped) return NULL;
    const uint32_t end = end_of_rules(machine, goal);
    const amno_net *rule = amno_span_from(amno_goal_span(goal)) < end ? relation->rules[end - 1] : NULL;
    uint32_t calls = 0;
    for (uint32_t i = 0; rule && i < rule->element_count; i++) {
        const amno_relation *callee = &machine->program->relations[rule->elements[i].operation];
        if (callee->kind == AMNO_LIGHT) continue;
        if (callee->kind != AMNO_RULES || callee->component != relation->component) return NULL;
        calls++;
    }
    return calls == 1 ? rule : NULL;
}

// Only short values are computed ahead: the work on others has no bound.
static bool holds_now(amno_machine *machine, amno_value goal) {
    const amno_value *points = amno_goal_points(goal);
    const netfmt_system relation = (netfmt_system)amno_goal_operation(goal);
    amno_value inputs[2], result = 0;
    if (amno_goal_operation(goal) == AMNO_DIFFERENCE)
        return amno_decide(machine, points[0], points[1], inputs) == AMNO_DIFFERENT;
    if (relation >= NETFMT_SYSTEM_COUNT || !amno_fits_instruction(relation) || netfmt_is_range(relation) ||
        relation == NETFMT_BEATS || relation == NETFMT_POW || relation == NETFMT_SHIFT_LEFT)
        return false;
    const netfmt_system_relation *row = &netfmt_system_relations[relation];
    for (uint32_t i = 0; i < row->inputs; i++)
        if (!amno_is_immediate(inputs[i] = amno_resolve(points[i]))) return false;
    return amno_compute(machine, relation, inputs, &result) == AMNO_HOLDS &&
           (!row->outputs || amno_unify(machine, points[row->inputs], result));
}

// The call that the rule ends in; AMNO_ABSENT if it fails, waits, or binds a point that the other rules can see.
static amno_value take_loop(amno_machine *machine, const amno_net *rule, amno_value goal) {
    const amno_trial trial = amno_begin_trial(machine);
    amno_value call = AMNO_ABSENT, goals = amno_subst(machine, rule, goal);
    for (; goals != AMNO_ABSENT && goals != AMNO_NIL; goals = amno_tail(goals)) {
        if (amno_relation_of(machine, amno_head(goals))->kind != AMNO_LIGHT)
            call = amno_head(goals);
        else if (!holds_now(machine, amno_head(goals)))
            break;
    }
    bool is_clean = goals == AMNO_NIL;
    for (size_t at = trial.trail; at < machine->trail.count; at++)
        is_clean &= machine->trail.items[at].cell >= trial.top;
    if (!is_clean) {
        amno_end_trial(machine, &trial);
        return AMNO_ABSENT;
    }
    machine->trail.count = trial.trail;
    machine->guard = trial.guard;
    machine->fuel -= rule->substitutions;
    return call;
}

// A fact that only binds one point is that equality, which no longer holds on to the goal's other values.
static amno_value alternative_of(amno_machine *machine, amno_value goal, uint32_t first, uint32_t end) {
    const amno_net *rule = amno_relation_of(machine, goal)->rules[first];
    if (rule->element_count == 0 && rule->words < AMNO_SLACK / 2 &&
        amno_find_rule(machine, goal, first + 1, end) == end) {
        amno_trial trial = amno_begin_trial(machine);
        const bool binds_one = amno_subst(machine, rule, goal) == AMNO_NIL && machine->trail.count == trial.trail + 1 &&
                               amno_undoes_binding(machine->trail.items[trial.trail]);
        const amno_value *cell = binds_one ? machine->trail.items[trial.trail].cell : NULL;
        const amno_value equality = cell ? amno_new_goal(&machine->top, AMNO_EQUALITY, 2, 0) : AMNO_ABSENT;
        if (cell) {
            amno_goal_points(equality)[0] = amno_tagged(cell, AMNO_POINT);
            amno_goal_points(equality)[1] = *cell;
            trial.top = machine->top;
        }
        amno_end_trial(machine, &trial);
        if (cell) return equality;
    }
    return amno_with_span(&machine->top, goal, amno_span(first, end));
}

static size_t cells_to_take(const amno_machine *machine) {
    size_t cells = FEWEST_CELLS + CELLS_FOR_A_CELL * amno_cell_number(machine, machine->top);
    while (cells > MOST_CELLS || (cells && !amno_can_afford(machine, 8 * sizeof(amno_value) * cells))) cells /= 2;
    return cells;
}

void amno_unroll(amno_machine *machine, amno_value goal) {
    const amno_net *rule = looping_rule(machine, goal);
    const size_t cells = rule ? cells_to_take(machine) : 0;
    machine->roots[AMNO_ROOT_GOAL] = goal;
    amno_reserve(machine, 2 * cells);
    goal = machine->roots[AMNO_ROOT_GOAL];
    machine->roots[AMNO_ROOT_GOAL] = AMNO_NIL;
    const amno_value *end = machine->top + cells;
    amno_values alternatives = {0};
    for (; rule && machine->top + rule->words < end; rule = looping_rule(machine, goal)) {
        const amno_value call = take_loop(machine, rule, goal);
        if (call == AMNO_ABSENT) break;
        const uint32_t last = end_of_rules(machine, goal) - 1;
        const uint32_t first = amno_find_rule(machine, goal, amno_span_from(amno_goal_span(goal)), last);
        if (first < last) NETFMT_PUSH(alternatives, alternative_of(machine, goal, first, last));
        goal = call;
    }
    if (alternatives.count == 0) {
        amno_begin(machine, goal);
        return;
    }
    while (alternatives.count) {
        const amno_value later = amno_frame_of_goal(machine, goal);
        amno_push_choice(machine, machine->top, later);
        goal = alternatives.items[--alternatives.count];
    }
    free(alternatives.items);
    machine->frame = amno_frame_of_goal(machine, goal);
}

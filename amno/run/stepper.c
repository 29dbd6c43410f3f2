#include "amno/run/stepper.h"

#include "amno/builtin/builtin.h"
#include "amno/builtin/key_check.h"
#include "amno/builtin/row_index.h"
#include "amno/operations/find_elm.h"
#include "amno/operations/find_rule.h"
#include "amno/operations/normalize.h"
#include "amno/operations/postpone.h"
#include "amno/operations/subst.h"
#include "amno/run/entry.h"
#include "amno/term/heap.h"
#include "amno/term/trace.h"
#include "amno/term/unify.h"

static void clear_roots(amno_machine *machine) {
    machine->roots[AMNO_ROOT_GOAL] = machine->roots[AMNO_ROOT_GOALS] = machine->roots[AMNO_ROOT_KEPT] = AMNO_NIL;
}

static void fail(amno_machine *machine) {
    clear_roots(machine);
    machine->next = AMNO_FAIL;
}

void amno_hand_over(amno_machine *machine, const amno_site *site, uint32_t count) {
    const amno_net *map = site->map;
    NETFMT_RESERVE(machine->scratch.columns, count);
    for (uint32_t i = 0; i < count; i++) machine->scratch.columns.items[i] = machine->registers[site->registers[i]];
    const amno_value goals =
        amno_instantiate_map(machine, map, machine->scratch.columns.items, site->span, &machine->top);
    if (map->head_count) {
        const amno_value results = amno_new_record(&machine->top, map->head_count);
        for (uint32_t i = 0; i < map->head_count; i++)
            amno_children(results)[i] = machine->scratch.instance.items[map->head[i]];
        machine->frame = amno_new_frame(&machine->top, &amno_descriptors[AMNO_FRAME_YIELD], machine->frame);
        amno_frame_slots(machine->frame)[0] = results;
    }
    machine->frame = amno_new_agenda(&machine->top, machine->frame, goals, AMNO_NOT_NORMALIZED);
}

static void leave_choice(amno_machine *machine, amno_value goal) {
    const amno_value frame = amno_frame_of_goal(machine, goal);
    amno_push_choice(machine, machine->top, frame);
}

static void spend(amno_machine *machine, uint32_t substitutions) {
    machine->fuel -= substitutions;
    machine->statistics.general_substitutions += substitutions;
}

static void substitute_rule(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    const amno_value span = amno_goal_span(goal);
    const uint32_t end = span ? amno_span_to(span) : relation->source->rule_count;
    const uint32_t found = amno_find_rule(machine, goal, amno_span_from(span), end);
    if (machine->program->options.trace) amno_trace_find_rule(machine, goal, found < end ? found : NETFMT_NONE);
    amno_note_steps(machine, found - amno_span_from(span));
    if (found == end) {
        fail(machine);
        return;
    }
    const amno_net *rule = relation->rules[found];
    machine->roots[AMNO_ROOT_GOAL] = goal;
    amno_reserve(machine, rule->words + relation->count);
    goal = machine->roots[AMNO_ROOT_GOAL];
    clear_roots(machine);
    const uint32_t next = amno_find_rule(machine, goal, found + 1, end);
    amno_note_steps(machine, next - found + rule->words);
    if (next < end) leave_choice(machine, amno_with_span(&machine->top, goal, amno_span(next, end)));
    if (amno_enter_rule(machine, rule, goal)) return;
    const amno_value goals = amno_subst(machine, rule, goal);
    if (machine->program->options.trace) amno_trace_subst(machine, goal, goals);
    if (goals == AMNO_ABSENT) {
        fail(machine);
        return;
    }
    spend(machine, rule->substitutions);
    if (machine->program->options.trace && goals != AMNO_NIL) amno_trace_descend(machine, goal);
    if (goals != AMNO_NIL) machine->frame = amno_new_agenda(&machine->top, machine->frame, goals, AMNO_NOT_NORMALIZED);
}

static void take_each(amno_machine *machine, amno_value goal) {
    const amno_value items = amno_resolve(amno_goal_points(goal)[0]);
    if (amno_is_list(items) && amno_tail(items) != AMNO_NIL) {
        const amno_value rest = amno_with_span(&machine->top, goal, 0);
        amno_goal_points(rest)[0] = amno_tail(items);
        leave_choice(machine, rest);
    }
    machine->fuel--;
    if (!amno_is_list(items) || !amno_unify(machine, amno_goal_points(goal)[1], amno_head(items))) fail(machine);
}

static void begin_range(amno_machine *machine, amno_value goal) {
    const amno_value bounds[] = {amno_resolve(amno_goal_points(goal)[0]), amno_resolve(amno_goal_points(goal)[1])};
    amno_value unused = 0;
    const amno_outcome outcome = amno_compute(machine, NETFMT_RANGE, bounds, &unused);
    if (outcome == AMNO_HOLDS)
        amno_enter_compiled(machine, goal);
    else if (outcome == AMNO_WRONG_KIND)
        amno_note_mistyped(machine, goal);
    else
        fail(machine);
}

void amno_begin(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (amno_goal_span(goal) == AMNO_POSTED) goal = amno_with_span(&machine->top, goal, 0);
    if (machine->program->options.trace) amno_trace_find_elm(machine, goal);
    if (machine->program->options.trace && relation->kind == AMNO_TABLE && !amno_goal_span(goal))
        amno_trace_rows(machine, goal,
                        amno_count_rows(machine, amno_goal_operation(goal), amno_goal_points(goal), AMNO_TRACED_ROWS));
    if (relation->kind == AMNO_RULES && (relation->stepped || amno_goal_span(goal) || amno_is_probing(machine)))
        substitute_rule(machine, goal);
    else if (amno_goal_operation(goal) == AMNO_EACH)
        take_each(machine, goal);
    else if (relation->kind == AMNO_RANGE)
        begin_range(machine, goal);
    else if (relation->checks_keys && amno_find_wrong_key(machine, goal) != NETFMT_NONE)
        amno_note_mistyped(machine, goal);
    else
        amno_enter_compiled(machine, goal);
}

// Moves `count` goals back from AMNO_ROOT_KEPT, where they are in reverse.
static void restore_kept(amno_machine *machine, size_t count) {
    amno_value *goals = &machine->roots[AMNO_ROOT_GOALS], *kept = &machine->roots[AMNO_ROOT_KEPT];
    if (count) amno_reserve(machine, 2 * count);
    for (; count; count--, *kept = amno_tail(*kept)) *goals = amno_new_list(&machine->top, amno_head(*kept), *goals);
}

// Normalizes the light goals at AMNO_ROOT_GOALS, and leaves the others. Returns how many of those may be tests, or
// AMNO_NOT_NORMALIZED if the net is empty.
static int64_t normalize_goals(amno_machine *machine) {
    amno_value *goals = &machine->roots[AMNO_ROOT_GOALS], *kept = &machine->roots[AMNO_ROOT_KEPT];
    size_t light = 0, kept_count = 0;
    int64_t tests = 0;
    for (amno_value rest = *goals; rest != AMNO_NIL; rest = amno_tail(rest)) {
        const amno_relation *relation = amno_relation_of(machine, amno_head(rest));
        light += relation->kind == AMNO_LIGHT;
        tests += relation->kind != AMNO_LIGHT && amno_may_be_test(relation);
    }
    while (light) {
        amno_reserve(machine, 0);
        const amno_value goal = machine->roots[AMNO_ROOT_GOAL] = amno_head(*goals);
        *goals = amno_tail(*goals);
        if (amno_relation_of(machine, goal)->kind != AMNO_LIGHT) {
            *kept = amno_new_list(&machine->top, goal, *kept);
            kept_count++;
            continue;
        }
        if (!amno_normalize_goal(machine)) return AMNO_NOT_NORMALIZED;
        light--;
    }
    restore_kept(machine, kept_count);
    return tests;
}

static void put_all_off(amno_machine *machine) {
    for (amno_value *goals = &machine->roots[AMNO_ROOT_GOALS]; *goals != AMNO_NIL; *goals = amno_tail(*goals)) {
        amno_reserve(machine, 0);
        machine->roots[AMNO_ROOT_GOAL] = amno_head(*goals);
        if (amno_waits(machine, machine->roots[AMNO_ROOT_GOAL]))
            amno_put_off(machine);
        else
            amno_restore_waiter(machine, machine->roots[AMNO_ROOT_GOAL], &machine->roots[AMNO_ROOT_KEPT], 1);
    }
}

// A goal that waits shows the domains behind its outputs only once it is put off. False if there is none.
static bool put_waiting_goals_off(amno_machine *machine, uint32_t chosen) {
    amno_value *goals = &machine->roots[AMNO_ROOT_GOALS], *kept = &machine->roots[AMNO_ROOT_KEPT], rest = *goals;
    while (chosen--) rest = amno_tail(rest);
    if (!amno_may_lack_values(machine, amno_head(rest))) return false;
    for (rest = *goals; rest != AMNO_NIL && !amno_waits(machine, amno_head(rest));) {
        rest = amno_tail(rest);
        amno_note_steps(machine, 1);
    }
    if (rest == AMNO_NIL) return false;
    size_t kept_count = 0;
    for (*kept = AMNO_NIL; *goals != AMNO_NIL; *goals = amno_tail(*goals)) {
        amno_reserve(machine, 0);
        machine->roots[AMNO_ROOT_GOAL] = amno_head(*goals);
        if (amno_waits(machine, amno_head(*goals))) {
            amno_put_off(machine);
        } else {
            *kept = amno_new_list(&machine->top, amno_head(*goals), *kept);
            kept_count++;
        }
    }
    restore_kept(machine, kept_count);
    return true;
}

// Returns the goal at this place, and makes the others the machine's frame.
static amno_value take_goal(amno_machine *machine, uint32_t place, int64_t tests) {
    if (place) amno_reserve(machine, 2 * (size_t)place);
    amno_value goals = machine->roots[AMNO_ROOT_GOALS], rest = AMNO_NIL, *tail = &rest;
    for (; place; place--, goals = amno_tail(goals)) {
        *tail = amno_new_list(&machine->top, amno_head(goals), AMNO_NIL);
        tail = amno_cells(*tail) + 1;
    }
    *tail = amno_tail(goals);
    tests -= amno_may_be_test(amno_relation_of(machine, amno_head(goals)));
    if (rest != AMNO_NIL) machine->frame = amno_new_agenda(&machine->top, machine->frame, rest, tests);
    return amno_head(goals);
}

amno_value amno_step(amno_machine *machine) {
    amno_value *goals = &machine->roots[AMNO_ROOT_GOALS];
    int64_t tests = amno_number(amno_frame_slots(machine->frame)[1]);
    *goals = amno_frame_slots(machine->frame)[0];
    machine->frame = amno_frame_parent(machine->frame);
    if (tests == AMNO_NOT_NORMALIZED && (tests = normalize_goals(machine)) == AMNO_NOT_NORMALIZED) {
        fail(machine);
        return AMNO_ABSENT;
    }
    amno_value goal = AMNO_ABSENT;
    if (*goals != AMNO_NIL &&
        (machine->woken.count || machine->out_of_memory || machine->roots[AMNO_ROOT_MISTYPED] != AMNO_NIL)) {
        machine->frame = amno_new_agenda(&machine->top, machine->frame, *goals, tests);
    } else if (*goals != AMNO_NIL) {
        const uint32_t place = amno_find_elm(machine, tests);
        if (place == NETFMT_NONE)
            put_all_off(machine);
        else if (machine->program->has_domains && put_waiting_goals_off(machine, place))
            machine->frame = amno_new_agenda(&machine->top, machine->frame, *goals, AMNO_NOT_NORMALIZED);
        else
            goal = take_goal(machine, place, tests);
    }
    clear_roots(machine);
    return goal;
}

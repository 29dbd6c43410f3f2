#include "amno/memo/groups.h"

#include "amno/memo/call.h"
#include "amno/memo/intern.h"
#include "amno/memo/scan.h"
#include "amno/operations/normalize.h"
#include "amno/search/inner.h"
#include "amno/term/unify.h"

static int compare_words(const void *left, const void *right) {
    const amno_value a = *(const amno_value *)left, b = *(const amno_value *)right;
    return (a > b) - (a < b);
}

// Each once, in the order of their addresses.
static void list_open_inputs(amno_machine *machine, amno_value goal, amno_values *points) {
    points->count = 0;
    for (uint32_t i = 0; i < amno_relation_of(machine, goal)->awaited; i++)
        amno_list_unbound(machine, amno_goal_points(goal)[i], INT64_MAX, points);
    if (points->count > 1) qsort(points->items, points->count, sizeof goal, compare_words);
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++)
        if (kept == 0 || points->items[kept - 1] != points->items[i]) points->items[kept++] = points->items[i];
    points->count = kept;
}

static bool has_groups(const amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    return relation->kind == AMNO_INNER && netfmt_has_groups(relation->source);
}

// The others give nothing for an input that has no answer, so no union could add to their groups.
static bool has_default(const amno_machine *machine, amno_value goal) {
    return netfmt_has_default(amno_relation_of(machine, goal)->source->kind);
}

// Best is one whose inputs no other waiting element puts out; then one with no default, and last one that hides
// a default; then one with most of them.
static amno_value choose_waiter(amno_machine *machine, const amno_values *waiters, amno_values *points) {
    amno_hash_map put_out = {0}; // to the goal that does; to AMNO_NIL if several do
    for (size_t i = 0; i < waiters->count; i++) {
        const amno_value goal = amno_waiter_goal(waiters->items[i]);
        points->count = 0;
        for (uint32_t place = amno_relation_of(machine, goal)->inputs; place < amno_goal_count(goal); place++)
            amno_list_unbound(machine, amno_goal_points(goal)[place], INT64_MAX, points);
        for (size_t at = 0; at < points->count; at++) {
            uint64_t *source = amno_hash_slot(&put_out, points->items[at]);
            *source = *source && *source != goal ? AMNO_NIL : goal;
        }
    }
    amno_value chosen = AMNO_ABSENT;
    uint64_t best = 0;
    for (size_t i = 0; i < waiters->count; i++) {
        const amno_value goal = amno_waiter_goal(waiters->items[i]);
        if (!has_groups(machine, goal)) continue;
        list_open_inputs(machine, goal, points);
        bool is_free = true;
        for (size_t at = 0; at < points->count; at++) {
            const amno_value source = amno_hash_get(&put_out, points->items[at]);
            is_free &= !source || source == goal;
        }
        const uint64_t rank = amno_relation_of(machine, goal)->source->grouped ? 0 : has_default(machine, goal) ? 1 : 2;
        const uint64_t merit = (uint64_t)is_free << 63 | rank << 61 | points->count;
        if (points->count && points->count <= NETFMT_ARITY_LIMIT && merit > best)
            chosen = waiters->items[i], best = merit;
    }
    amno_hash_clear(&put_out);
    return chosen;
}

// Such a call may be part of a cycle, so it is made like any other.
static const amno_instruction *call_openly(amno_machine *machine, amno_value waiter) {
    const amno_value goal = amno_waiter_goal(waiter);
    const uint32_t count = amno_goal_count(goal);
    amno_retire_waiter(machine, waiter);
    NETFMT_RESERVE(machine->scratch.modes, count);
    memset(machine->scratch.modes.items, AMNO_MODE_ANY, count);
    memcpy(machine->registers, amno_goal_points(goal), count * sizeof goal);
    return amno_entry_of(amno_direction_for(machine->program, amno_goal_operation(goal), machine->scratch.modes.items));
}

// Adds the values that each group of the goal gives the points.
static void add_groups(amno_machine *machine, const amno_memo_table *table, const amno_row_list *list, amno_value goal,
                       const amno_values *points, amno_rows *groups) {
    for (uint32_t row = 0; row < list->count; row++) {
        const amno_trial trial = amno_begin_trial(machine);
        const amno_value *cell = amno_row_in(list, row);
        bool fits = true;
        for (uint32_t i = 0; fits && i < table->span; i++)
            fits = table->is_key[i] || amno_unify(machine, amno_goal_points(goal)[i], *cell++);
        amno_value *values = amno_next_row(machine, groups);
        for (size_t i = 0; fits && i < points->count; i++) values[i] = amno_intern(machine, points->items[i]);
        amno_end_trial(machine, &trial);
        if (fits) amno_offer_next_row(machine, groups);
    }
    amno_settle_rows(machine, groups);
    amno_note_steps(machine, (uint64_t)list->count * AMNO_STEPS_FOR_FUEL);
}

// The goal's own call, with its table, if that is complete and decided. Otherwise NULL, and `*next` says what to do.
static const amno_row_list *groups_of(amno_machine *machine, amno_value goal, amno_memo_table **table,
                                      amno_lone_row *room, const amno_instruction **next) {
    const amno_evaluation *evaluation = amno_evaluation_of(machine);
    memcpy(evaluation->points, amno_goal_points(goal), amno_goal_count(goal) * sizeof goal);
    *next = amno_proceed_in_loop(machine);
    *table = amno_describe_call(machine, amno_goal_operation(goal));
    if (!*table) return NULL;
    amno_call *call = amno_add_call(machine, *table, evaluation->key);
    const amno_value state = amno_state_of(call);
    if (!amno_is_complete(state)) {
        *next = amno_demand_call(machine, *table, call);
        return NULL;
    }
    const amno_row_list *list = amno_answers_in(*table, state, room);
    const amno_value undecided = amno_undecided_in(list);
    if (undecided == AMNO_ABSENT) return list;
    amno_pass_on_undecided(machine, undecided);
    machine->next = AMNO_FAIL;
    return NULL;
}

// The goals go on waiting. Each group wakes them, and they then find their values in the tables made here.
static const amno_instruction *bind_to_union(amno_machine *machine, const amno_values *goals,
                                             const amno_values *points) {
    const amno_instruction *next = NULL;
    amno_memo_table *table = NULL;
    amno_lone_row room;
    bool lacks_defaults = has_default(machine, goals->items[0]);
    for (size_t i = 0; i < goals->count; i++) {
        if (!groups_of(machine, goals->items[i], &table, &room, &next)) return next;
        lacks_defaults |= table->lacks_defaults;
    }
    if (lacks_defaults) amno_note_use_of_groups(machine->searches.evaluation);
    amno_value box = 0;
    amno_rows *groups = amno_new_boxed_rows(machine, (uint32_t)points->count, &box);
    for (size_t i = 0; i < goals->count; i++) {
        const amno_row_list *list = groups_of(machine, goals->items[i], &table, &room, &next);
        if (!list) return next;
        add_groups(machine, table, list, goals->items[i], points, groups);
    }
    const amno_value targets = amno_new_record(&machine->top, (uint32_t)points->count);
    memcpy(amno_children(targets), points->items, points->count * sizeof targets);
    machine->frame = amno_new_boxed_scan(machine, machine->frame, box, targets);
    return amno_proceed_in_loop(machine);
}

bool amno_range_over_groups(amno_machine *machine, const amno_instruction **next) {
    amno_values waiters = {0}, points = {0}, others = {0}, goals = {0};
    amno_list_waiters(machine, AMNO_ROOT_BLOCKED, &waiters);
    amno_note_steps(machine, waiters.count);
    bool has_aggregate = false;
    for (size_t i = 0; i < waiters.count; i++) has_aggregate |= has_groups(machine, amno_waiter_goal(waiters.items[i]));
    const amno_value chosen = has_aggregate ? choose_waiter(machine, &waiters, &points) : AMNO_ABSENT;
    const amno_value goal = chosen == AMNO_ABSENT ? AMNO_NIL : amno_waiter_goal(chosen);
    if (goal != AMNO_NIL && netfmt_keeps_answers(amno_relation_of(machine, goal)->source->kind)) {
        *next = call_openly(machine, chosen);
    } else if (goal != AMNO_NIL) {
        list_open_inputs(machine, goal, &points);
        NETFMT_PUSH(goals, goal);
        for (size_t i = 0; has_default(machine, goal) && i < waiters.count; i++) {
            const amno_value other = amno_waiter_goal(waiters.items[i]);
            if (other == goal || !has_groups(machine, other) || !has_default(machine, other)) continue;
            list_open_inputs(machine, other, &others);
            if (others.count == points.count && amno_same_words(others.items, points.items, (uint32_t)points.count))
                NETFMT_PUSH(goals, other);
        }
        *next = bind_to_union(machine, &goals, &points);
    }
    void *const blocks[] = {waiters.items, points.items, others.items, goals.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    return goal != AMNO_NIL;
}

#include "amno/operations/normalize.h"

#include "amno/builtin/builtin.h"
#include "amno/compile/postponable.h"
#include "amno/core/reading.h"
#include "amno/operations/postpone.h"
#include "amno/term/heap.h"
#include "amno/term/number.h"
#include "amno/term/trace.h"
#include "amno/term/unify.h"

enum { WHOLE_LOOKS = 16, STEPS_FOR_A_WAKING = 8 };

void amno_open_rings(amno_machine *machine) {
    for (amno_root root = AMNO_ROOT_BLOCKED; root <= AMNO_ROOT_EDGES; root++) {
        const amno_value ring = machine->roots[root] = amno_new_record(&machine->top, AMNO_WAITER_SIZE);
        amno_value *fields = amno_children(ring);
        fields[AMNO_WAITER_GOAL] = fields[AMNO_WAITER_WATCHED] = AMNO_NIL;
        fields[AMNO_WAITER_PREVIOUS] = fields[AMNO_WAITER_NEXT] = ring;
    }
}

static amno_value new_waiter(amno_machine *machine, amno_value goal, amno_value watched) {
    const amno_value ring =
        machine->roots[amno_goal_operation(goal) == AMNO_DIFFERENCE ? AMNO_ROOT_EDGES : AMNO_ROOT_BLOCKED];
    const amno_value waiter = amno_new_record(&machine->top, AMNO_WAITER_SIZE), next = amno_next_waiter(ring);
    amno_value *fields = amno_children(waiter);
    fields[AMNO_WAITER_GOAL] = goal;
    fields[AMNO_WAITER_WATCHED] = watched;
    fields[AMNO_WAITER_PREVIOUS] = ring;
    fields[AMNO_WAITER_NEXT] = next;
    amno_store(machine, amno_children(next) + AMNO_WAITER_PREVIOUS, waiter);
    amno_store(machine, amno_children(ring) + AMNO_WAITER_NEXT, waiter);
    return waiter;
}

static void retire(amno_machine *machine, amno_value waiter) {
    amno_value *fields = amno_children(waiter);
    amno_store(machine, amno_children(fields[AMNO_WAITER_PREVIOUS]) + AMNO_WAITER_NEXT, fields[AMNO_WAITER_NEXT]);
    amno_store(machine, amno_children(fields[AMNO_WAITER_NEXT]) + AMNO_WAITER_PREVIOUS, fields[AMNO_WAITER_PREVIOUS]);
    amno_store(machine, fields + AMNO_WAITER_GOAL, AMNO_NIL);
}

// Does nothing if the value is bound. A cell inside a term has no room for waiters, so the point moves to a new one.
static void attach(amno_machine *machine, amno_value waiter, amno_value value) {
    value = amno_resolve(value);
    if (!amno_is_point(value)) return;
    amno_value *cell = amno_cell_of(value);
    if (*cell != AMNO_WAITED) {
        amno_value *moved = amno_cells(amno_new_list(&machine->top, AMNO_WAITED, AMNO_NIL));
        amno_store(machine, cell, amno_tagged(moved, AMNO_POINT));
        cell = moved;
    }
    // Waiters that another point woke would pile up on one that stays unbound.
    amno_value others = cell[1];
    while (others != AMNO_NIL && amno_waiter_goal(amno_head(others)) == AMNO_NIL) others = amno_tail(others);
    amno_store(machine, cell + 1, amno_new_list(&machine->top, waiter, others));
}

static void wait_on_all(amno_machine *machine, amno_value goal, const amno_value *values, uint32_t count) {
    const amno_value waiter = new_waiter(machine, goal, AMNO_NIL);
    for (uint32_t i = 0; i < count; i++) attach(machine, waiter, values[i]);
}

void amno_leave_edge(amno_machine *machine, amno_value left, amno_value right, amno_value position,
                     const amno_value watched[2]) {
    const amno_value goal = amno_new_goal(&machine->top, AMNO_DIFFERENCE, 2, position);
    amno_goal_points(goal)[0] = left;
    amno_goal_points(goal)[1] = right;
    wait_on_all(machine, goal, watched, 2);
}

// The inputs of a system element that also runs backwards; 0 for any other goal.
static uint32_t reversible_inputs(amno_value goal) {
    const netfmt_system relation = (netfmt_system)amno_goal_operation(goal);
    return relation < NETFMT_SYSTEM_COUNT && amno_is_reversible(relation) ? netfmt_system_relations[relation].inputs
                                                                          : 0;
}

// For an element that waits for a whole term. While it waits to run backwards, its inputs may come first; and a domain
// is found from the points that are computed from it.
static void attach_to_others(amno_machine *machine, amno_value waiter, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    for (uint32_t i = 0; i < reversible_inputs(goal); i++) attach(machine, waiter, amno_goal_points(goal)[i]);
    if (!machine->program->has_domains || (relation->kind != AMNO_INNER && relation->kind != AMNO_LIGHT)) return;
    for (uint32_t i = relation->inputs; i < relation->count; i++) attach(machine, waiter, amno_goal_points(goal)[i]);
}

amno_value amno_restore_waiter(amno_machine *machine, amno_value goal, const amno_value *terms, uint32_t count) {
    const amno_value *points = amno_goal_points(goal);
    amno_value watched = AMNO_NIL;
    for (uint32_t side = 2; count == 2 && side-- > 0;) watched = amno_new_list(&machine->top, points[side], watched);
    for (uint32_t i = count; i-- > 0;) watched = amno_new_list(&machine->top, terms[i], watched);
    const amno_value waiter = new_waiter(machine, goal, watched);
    if (count) attach_to_others(machine, waiter, goal);
    for (uint32_t i = 0; i < (count ? count : amno_goal_count(goal)); i++)
        attach(machine, waiter, count ? terms[i] : points[i]);
    return waiter;
}

void amno_list_waiters(const amno_machine *machine, amno_root root, amno_values *waiters) {
    const amno_value *oldest = amno_start_of_search(machine), ring = machine->roots[root];
    amno_value waiter = ring;
    while (amno_next_waiter(waiter) != ring && amno_cells(amno_next_waiter(waiter)) >= oldest)
        waiter = amno_next_waiter(waiter);
    for (; waiter != ring; waiter = amno_children(waiter)[AMNO_WAITER_PREVIOUS]) NETFMT_PUSH(*waiters, waiter);
}

void amno_retire_waiter(amno_machine *machine, amno_value waiter) {
    retire(machine, waiter);
}

// Lists the unbound points of the first watched term, and returns a bound on their number. If that many are listed,
// memory has run out, and the term must be looked at again after them.
static size_t most_points_to_watch(amno_machine *machine, amno_values *points) {
    enum { FEW_POINTS = 1 << 14, BYTES_FOR_A_POINT = 3 * sizeof(amno_value) };
    size_t most = FEW_POINTS;
    while (!amno_list_some_unbound(machine, amno_head(machine->roots[AMNO_ROOT_WATCHED]), most, points)) {
        if (machine->out_of_memory || !amno_make_affordable(machine, (most + most / 2) * BYTES_FOR_A_POINT)) {
            machine->out_of_memory = true;
            amno_interrupt(machine);
            amno_list_some_unbound(machine, amno_head(machine->roots[AMNO_ROOT_WATCHED]), FEW_POINTS, points);
            return FEW_POINTS;
        }
        most += most / 2;
    }
    return most;
}

// Makes the goal wait until the terms listed at AMNO_ROOT_WATCHED are known; false if they are. Each waking looks only
// at what was bound since the last, so waiting for a term costs its size once.
static bool wait_until_known(amno_machine *machine) {
    amno_value *watched = &machine->roots[AMNO_ROOT_WATCHED];
    amno_values *points = &machine->scratch.equations;
    while (*watched != AMNO_NIL && !amno_is_point(amno_resolve(amno_head(*watched)))) {
        const size_t most = most_points_to_watch(machine, points);
        const uint64_t collections = machine->statistics.collections;
        amno_reserve(machine, 2 * points->count);
        if (machine->statistics.collections != collections)
            amno_list_some_unbound(machine, amno_head(*watched), most, points);
        if (points->count < most) *watched = amno_tail(*watched);
        while (points->count) *watched = amno_new_list(&machine->top, points->items[--points->count], *watched);
    }
    amno_free_if_large(points);
    if (*watched == AMNO_NIL) return false;
    const amno_value goal = machine->roots[AMNO_ROOT_GOAL], waiter = new_waiter(machine, goal, *watched);
    attach(machine, waiter, amno_head(*watched));
    attach_to_others(machine, waiter, goal);
    *watched = AMNO_NIL;
    return true;
}

static bool wait_for_points(amno_machine *machine, uint32_t from, uint32_t to) {
    amno_reserve(machine, 2 * (size_t)(to - from));
    amno_value *watched = &machine->roots[AMNO_ROOT_WATCHED];
    const amno_value *points = amno_goal_points(machine->roots[AMNO_ROOT_GOAL]);
    for (uint32_t i = to; i-- > from;)
        if (!amno_is_surely_known(points[i])) *watched = amno_new_list(&machine->top, points[i], *watched);
    return wait_until_known(machine);
}

// The first so many must be known before the call begins.
static uint32_t awaited_points(const amno_relation *relation, amno_value goal) {
    return amno_goal_span(goal) == AMNO_POSTED ? relation->count : relation->kind == AMNO_INNER ? relation->awaited : 0;
}

bool amno_waits(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    const amno_value *points = amno_goal_points(goal);
    if (relation->kind == AMNO_RANGE)
        return amno_is_point(amno_resolve(points[0])) || amno_is_point(amno_resolve(points[1]));
    for (uint32_t i = 0; i < awaited_points(relation, goal); i++)
        if (!amno_is_known(machine, points[i])) return true;
    return relation->postponable && amno_is_postponed(machine, goal);
}

void amno_put_off(amno_machine *machine) {
    const amno_value goal = machine->roots[AMNO_ROOT_GOAL];
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (relation->kind == AMNO_RANGE)
        wait_on_all(machine, goal, amno_goal_points(goal), 2);
    else if (relation->postponable && relation->postponable->lists && relation->postponable->only_tests)
        wait_for_points(machine, 0, relation->count);
    else if (relation->postponable && !amno_goal_span(goal))
        wait_on_all(machine, goal, amno_goal_points(goal), relation->count);
    else
        wait_for_points(machine, 0, awaited_points(relation, goal));
}

static bool are_bound(const amno_value *points, const amno_reading *reading) {
    for (uint32_t i = 0; i < reading->count; i++)
        if (amno_is_point(amno_resolve(points[reading->inputs[i]]))) return false;
    return true;
}

static bool wait_for_deep_inputs(amno_machine *machine, const amno_reading *reading) {
    amno_value *watched = &machine->roots[AMNO_ROOT_WATCHED];
    for (uint32_t i = reading->count; i-- > 0;) {
        const amno_value value = amno_goal_points(machine->roots[AMNO_ROOT_GOAL])[reading->inputs[i]];
        if (amno_needs_known(reading->relation, i) && !amno_is_surely_known(value))
            *watched = amno_new_list(&machine->top, value, *watched);
    }
    return *watched != AMNO_NIL && wait_until_known(machine);
}

// Only an input can be of the wrong kind. An output that is merely differs.
static bool has_wrong_input(const amno_program *program, amno_value goal) {
    const netfmt_system relation = (netfmt_system)amno_goal_operation(goal);
    const netfmt_system_relation *row = &netfmt_system_relations[relation];
    bool has_all = true;
    for (uint32_t i = 0; i < row->inputs; i++) {
        const amno_value input = amno_resolve(amno_goal_points(goal)[i]);
        has_all &= !amno_is_point(input);
        if (!amno_is_point(input) && !amno_is_of_kind(program, input, (netfmt_kind)row->kinds[i])) return true;
    }
    return has_all;
}

static bool do_reading(amno_machine *machine, const amno_reading *reading) {
    if (wait_for_deep_inputs(machine, reading)) return true;
    const amno_value *goal = &machine->roots[AMNO_ROOT_GOAL];
    amno_value *inputs = &machine->roots[AMNO_ROOT_INPUTS], result = 0;
    for (uint32_t i = 0; i < reading->count; i++) inputs[i] = amno_resolve(amno_goal_points(*goal)[reading->inputs[i]]);
    amno_note_built_in(machine, amno_goal_position(*goal));
    const amno_outcome outcome = amno_compute(machine, reading->relation, inputs, &result);
    for (uint32_t i = 0; i < NETFMT_MOST_SYSTEM_INPUTS; i++) inputs[i] = AMNO_NIL;
    switch (outcome) {
    case AMNO_HOLDS:
        return reading->output == NETFMT_NONE || amno_unify(machine, amno_goal_points(*goal)[reading->output], result);
    case AMNO_FAILS: return false;
    case AMNO_OUTSIDE_DOMAIN: {
        netfmt_buffer *text = amno_notify_once(machine, AMNO_WARNING, amno_goal_position(*goal));
        if (text)
            netfmt_put_format(text, "a net was dropped here: this needs %s",
                              netfmt_system_relations[reading->relation].domain);
        return false;
    }
    case AMNO_WRONG_KIND:
        if (!has_wrong_input(machine->program, *goal)) return false;
        amno_note_mistyped(machine, *goal);
        return true;
    case AMNO_COMPLAINS: amno_note_mistyped(machine, *goal); return true;
    case AMNO_TOO_BIG: break;
    }
    // It stays in the net, so that a run with more memory can do it.
    amno_refuse_result(machine, amno_goal_position(*goal));
    new_waiter(machine, *goal, AMNO_NIL);
    return true;
}

static bool normalize_domain(amno_machine *machine, amno_value goal) {
    const amno_value *points = amno_goal_points(goal);
    const amno_value low = amno_resolve(points[0]), high = amno_resolve(points[1]), member = amno_resolve(points[2]);
    if (amno_is_point(low) || amno_is_point(high)) {
        wait_on_all(machine, goal, points, 3);
    } else if (!amno_is_integer(low) || !amno_is_integer(high)) {
        amno_note_mistyped(machine, goal);
    } else if (!amno_is_point(member)) {
        return amno_is_integer(member) && amno_compare_atomic(machine, low, member) <= 0 &&
               amno_compare_atomic(machine, member, high) <= 0;
    } else {
        const int32_t order = amno_compare_atomic(machine, low, high);
        if (order >= 0) return order == 0 && amno_unify(machine, member, low);
        wait_on_all(machine, goal, points, 3);
    }
    return true;
}

static bool normalize_system(amno_machine *machine, netfmt_system relation) {
    const amno_value goal = machine->roots[AMNO_ROOT_GOAL], *points = amno_goal_points(goal);
    const uint32_t inverses = reversible_inputs(goal);
    if (AMNO_UNLIKELY(relation == NETFMT_WITHIN)) return normalize_domain(machine, goal);
    amno_reading reading;
    for (uint32_t number = 0; number <= inverses; number++)
        if (amno_reading_of(relation, number, &reading) && are_bound(points, &reading))
            return do_reading(machine, &reading);
    // A domain is found from the points that are computed from it.
    const bool has_output =
        inverses > 0 || (machine->program->has_domains && netfmt_system_relations[relation].outputs);
    wait_on_all(machine, goal, points, netfmt_system_relations[relation].inputs + has_output);
    return true;
}

static bool normalize_goal(amno_machine *machine) {
    const amno_value goal = machine->roots[AMNO_ROOT_GOAL], *points = amno_goal_points(goal);
    const uint32_t operation = amno_goal_operation(goal);
    if (operation == AMNO_EQUALITY) return amno_unify(machine, points[0], points[1]);
    if (operation != AMNO_DIFFERENCE) return normalize_system(machine, (netfmt_system)operation);
    amno_value watched[2];
    const amno_likeness likeness = amno_decide(machine, points[0], points[1], watched);
    if (likeness == AMNO_OPEN) wait_on_all(machine, goal, watched, 2);
    return likeness != AMNO_SAME;
}

bool amno_normalize_goal(amno_machine *machine) {
    const bool holds = normalize_goal(machine);
    if (!machine->program->options.trace) return holds;
    const amno_value goal = machine->roots[AMNO_ROOT_GOAL];
    const bool waits = amno_waiter_goal(amno_newest_blocked(machine)) == goal ||
                       amno_waiter_goal(amno_next_waiter(machine->roots[AMNO_ROOT_EDGES])) == goal;
    const char *outcome = !holds ? "fails, so the net is empty" : waits ? "waits" : "holds";
    amno_trace_normalize(machine, goal, machine->roots[AMNO_ROOT_MISTYPED] == goal ? "is of the wrong kind" : outcome);
    return holds;
}

// Each waking goes on from where the last one stopped, so an edge between terms that grow costs their size once.
static bool resume_edge(amno_machine *machine) {
    amno_value *watched = &machine->roots[AMNO_ROOT_WATCHED];
    amno_values *unfinished = &machine->scratch.equations;
    if (*watched == AMNO_NIL)
        for (uint32_t side = 0; side < 2; side++)
            *watched = amno_new_list(&machine->top, amno_goal_points(machine->roots[AMNO_ROOT_GOAL])[side], *watched);
    amno_value pairs = *watched;
    const amno_likeness likeness = amno_find_open_pair(machine, &pairs, unfinished);
    if (likeness == AMNO_OPEN) {
        const uint64_t collections = machine->statistics.collections;
        amno_reserve(machine, 2 * unfinished->count);
        if (machine->statistics.collections != collections) {
            pairs = *watched;
            amno_find_open_pair(machine, &pairs, unfinished);
        }
        for (size_t i = 0; i < unfinished->count; i++)
            pairs = amno_new_list(&machine->top, unfinished->items[i], pairs);
        const amno_value waiter = new_waiter(machine, machine->roots[AMNO_ROOT_GOAL], pairs);
        attach(machine, waiter, amno_head(pairs));
        attach(machine, waiter, amno_head(amno_tail(pairs)));
    }
    *watched = AMNO_NIL;
    return likeness != AMNO_SAME;
}

// A look at the whole edge drops it sooner, so only one that keeps waking is resumed. A trace shows whole edges.
static bool wake_edge(amno_machine *machine, amno_value progress) {
    if (!amno_is_small(progress) && progress != AMNO_NIL) {
        machine->roots[AMNO_ROOT_WATCHED] = progress;
        return resume_edge(machine);
    }
    const int64_t looks = progress == AMNO_NIL ? 0 : amno_number(progress);
    if (looks >= WHOLE_LOOKS && !machine->program->options.trace) return resume_edge(machine);
    if (!amno_normalize_goal(machine)) return false;
    const amno_value newest = amno_next_waiter(machine->roots[AMNO_ROOT_EDGES]);
    if (amno_waiter_goal(newest) == machine->roots[AMNO_ROOT_GOAL])
        amno_children(newest)[AMNO_WAITER_WATCHED] = amno_small(looks + 1);
    return true;
}

static bool can_turn_forwards(amno_value goal) {
    amno_reading forward;
    return reversible_inputs(goal) && amno_reading_of((netfmt_system)amno_goal_operation(goal), 0, &forward) &&
           are_bound(amno_goal_points(goal), &forward);
}

static bool wake(amno_machine *machine, amno_value waiter) {
    amno_value *roots = machine->roots;
    roots[AMNO_ROOT_GOAL] = amno_waiter_goal(waiter);
    retire(machine, waiter);
    if (amno_goal_operation(roots[AMNO_ROOT_GOAL]) == AMNO_DIFFERENCE)
        return wake_edge(machine, amno_children(waiter)[AMNO_WAITER_WATCHED]);
    if (!can_turn_forwards(roots[AMNO_ROOT_GOAL]))
        roots[AMNO_ROOT_WATCHED] = amno_children(waiter)[AMNO_WAITER_WATCHED];
    if (wait_until_known(machine)) return true;
    const amno_value goal = roots[AMNO_ROOT_GOAL];
    if (amno_relation_of(machine, goal)->kind == AMNO_LIGHT) return amno_normalize_goal(machine);
    if (amno_waits(machine, goal))
        amno_put_off(machine);
    else
        roots[AMNO_ROOT_READY] = amno_new_list(&machine->top, goal, roots[AMNO_ROOT_READY]);
    return true;
}

bool amno_normalize(amno_machine *machine) {
    amno_value *roots = machine->roots;
    bool holds = true;
    while (holds && machine->woken.count) {
        amno_value *waiters = &machine->woken.items[machine->woken.count - 1];
        const amno_value waiter = amno_head(*waiters);
        *waiters = amno_tail(*waiters);
        if (*waiters == AMNO_NIL) machine->woken.count--;
        amno_note_steps(machine, STEPS_FOR_A_WAKING);
        if (amno_waiter_goal(waiter) == AMNO_NIL) continue;
        holds = wake(machine, waiter);
        if (holds) amno_reserve(machine, 0);
    }
    if (roots[AMNO_ROOT_READY] != AMNO_NIL)
        machine->frame = amno_new_agenda(&machine->top, machine->frame, roots[AMNO_ROOT_READY], AMNO_NOT_NORMALIZED);
    roots[AMNO_ROOT_READY] = roots[AMNO_ROOT_GOAL] = AMNO_NIL;
    return holds;
}

#include "amno/operations/postpone.h"

#include "amno/builtin/row_index.h"
#include "amno/compile/postponable.h"
#include "amno/operations/normalize.h"
#include "amno/term/number.h"
#include "amno/term/unify.h"

// So many recursive calls may go ahead on trust, between two labellings.
enum { MOST_TRUSTED_CALLS = 1 << 12 };

static bool is_waited_for(amno_value resolved) {
    return amno_is_point(resolved) && *amno_cell_of(resolved) == AMNO_WAITED;
}

// Whether the goal can give the point its value, once its other points have theirs.
static bool gives_value(const amno_machine *machine, amno_value goal, amno_value point) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    const uint32_t operation = amno_goal_operation(goal);
    if (relation->postponable) return !relation->postponable->only_tests;
    for (uint32_t i = operation <= NETFMT_NEGATE ? 0 : relation->inputs; i < relation->count; i++)
        if (amno_resolve(amno_goal_points(goal)[i]) == point) return true;
    return false;
}

// The Within on the point itself, if its bounds are there. Until then it lists the points that this one comes from, and
// notes a call that was postponed.
static amno_value look_behind(amno_machine *machine, amno_value point, amno_values *sources, amno_value *call) {
    for (amno_value rest = amno_cell_of(point)[1]; rest != AMNO_NIL; rest = amno_tail(rest)) {
        const amno_value goal = amno_waiter_goal(amno_head(rest));
        amno_note_steps(machine, 1);
        if (goal == AMNO_NIL || !gives_value(machine, goal, point)) continue;
        const amno_value *points = amno_goal_points(goal);
        if (amno_goal_operation(goal) == NETFMT_WITHIN && amno_is_integer(amno_resolve(points[0])) &&
            amno_is_integer(amno_resolve(points[1])))
            return goal;
        if (amno_is_postponed_call(machine, goal)) *call = goal;
        for (uint32_t i = amno_goal_count(goal); i-- > 0;)
            if (is_waited_for(amno_resolve(points[i]))) NETFMT_PUSH(*sources, amno_resolve(points[i]));
        const amno_value watched = amno_children(amno_head(rest))[AMNO_WAITER_WATCHED];
        if (amno_is_list(watched) && is_waited_for(amno_resolve(amno_head(watched))))
            NETFMT_PUSH(*sources, amno_resolve(amno_head(watched)));
    }
    return AMNO_ABSENT;
}

static amno_value search_behind(amno_machine *machine, amno_value point, amno_value *call) {
    point = amno_resolve(point);
    if (!is_waited_for(point)) return AMNO_ABSENT;
    amno_values *sources = &machine->scratch.columns;
    amno_hash_map seen = {0};
    sources->count = 0;
    amno_value found = look_behind(machine, point, sources, call);
    for (size_t next = 0; found == AMNO_ABSENT && next < sources->count; next++)
        if ((*amno_hash_slot(&seen, sources->items[next]))++ == 0)
            found = look_behind(machine, sources->items[next], sources, call);
    amno_hash_clear(&seen);
    sources->count = 0;
    return found;
}

amno_value amno_domain_behind(amno_machine *machine, amno_value point) {
    amno_value call = AMNO_ABSENT;
    const amno_value within = search_behind(machine, point, &call);
    return within != AMNO_ABSENT ? within : call;
}

static bool has_domain(amno_machine *machine, amno_value point) {
    return search_behind(machine, point, &(amno_value){AMNO_ABSENT}) != AMNO_ABSENT;
}

// False unless the lists are whole. It notes an item that is unbound.
static bool scan_lists(amno_machine *machine, const amno_value *lists, uint32_t count, bool *has_some) {
    for (uint32_t i = 0; i < count; i++) {
        amno_value list = amno_resolve(lists[i]);
        for (; amno_is_list(list); list = amno_resolve(amno_tail(list))) {
            *has_some |= amno_is_point(amno_resolve(amno_head(list)));
            amno_note_steps(machine, 1);
        }
        if (list != AMNO_NIL) return false;
    }
    return true;
}

bool amno_is_postponed(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    const amno_postponable *call = relation->postponable;
    const amno_value *points = amno_goal_points(goal);
    bool has_some = false;
    if (amno_goal_span(goal) || amno_is_probing(machine)) return false;
    for (uint32_t i = call->lists; i < (call->kind == AMNO_POSTPONED_NTH ? 2 : relation->count); i++) {
        const amno_value point = amno_resolve(points[i]);
        if (call->kind == AMNO_POSTPONED_TABLE
                ? amno_is_point(point) ? !call->is_numeric[i] : !amno_is_known(machine, point)
                : !amno_is_point(point) && !amno_is_short(point))
            return false;
        has_some = has_some || (call->only_tests ? amno_is_point(point) : has_domain(machine, point));
    }
    if (call->kind == AMNO_POSTPONED_NTH && !has_some) return false;
    if (!scan_lists(machine, points, call->lists, &has_some) || !has_some) return false;
    return call->kind != AMNO_POSTPONED_TABLE || amno_count_rows(machine, amno_goal_operation(goal), points, 2) > 1;
}

amno_value amno_domain_behind_inputs(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    amno_values *unbound = &machine->scratch.equations;
    amno_value found = AMNO_ABSENT;
    unbound->count = 0;
    for (uint32_t i = 0; i < relation->count && (i < relation->inputs || unbound->count || !relation->inputs); i++)
        amno_list_unbound(machine, amno_goal_points(goal)[i], INT64_MAX, unbound);
    for (size_t i = 0; i < unbound->count && found == AMNO_ABSENT; i++)
        found = amno_domain_behind(machine, unbound->items[i]);
    return found;
}

// Whether the call's known points leave it a choice of rules. One rule alone may well be stopped only by a test.
static bool may_go_by_open_points(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    NETFMT_RESERVE(machine->scratch.modes, relation->count + 1);
    for (uint32_t i = 0; i < relation->count; i++)
        machine->scratch.modes.items[i] =
            amno_is_surely_known(amno_resolve(amno_goal_points(goal)[i])) ? AMNO_MODE_KNOWN : AMNO_MODE_ANY;
    const amno_direction *direction =
        amno_direction_for(machine->program, amno_goal_operation(goal), machine->scratch.modes.items);
    return direction->leaves_choice;
}

bool amno_may_lack_values(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (!(relation->recursive || amno_needs_values(relation)) || amno_goal_span(goal) ||
        amno_newest_blocked(machine) == machine->roots[AMNO_ROOT_BLOCKED])
        return false;
    for (uint32_t i = 0; i < relation->count; i++) {
        const amno_value value = amno_resolve(amno_goal_points(goal)[i]);
        if (relation->remembered ? i < relation->inputs && amno_is_plainly_unknown(machine, value)
                                 : relation->kind == AMNO_RULES && relation->inspects[i] && amno_is_point(value))
            return true;
    }
    return false;
}

amno_value amno_domain_needed_by(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (!amno_needs_values(relation) || amno_goal_span(goal) ||
        amno_newest_blocked(machine) == machine->roots[AMNO_ROOT_BLOCKED])
        return AMNO_ABSENT;
    if (relation->remembered) return amno_domain_behind_inputs(machine, goal);
    bool has_term = false;
    for (uint32_t i = 0; i < relation->count; i++) {
        const amno_value value = amno_resolve(amno_goal_points(goal)[i]);
        if (relation->descends[i] && !amno_is_point(value)) return AMNO_ABSENT;
        has_term |= relation->inspects[i] && (amno_is_compound(value) || value == AMNO_NIL);
    }
    amno_value found = AMNO_ABSENT;
    for (uint32_t i = 0; i < relation->count && found == AMNO_ABSENT; i++)
        if (relation->inspects[i]) found = amno_domain_behind(machine, amno_goal_points(goal)[i]);
    if (found == AMNO_ABSENT) return found;
    // A recursion that takes a term apart most likely ends with it, and so does one whose known points pick its rule.
    const bool chooses = may_go_by_open_points(machine, goal);
    if (chooses && !has_term) return found;
    machine->domains.trusted_calls += chooses || relation->source->rule_count == 1;
    return machine->domains.trusted_calls > MOST_TRUSTED_CALLS ? found : AMNO_ABSENT;
}

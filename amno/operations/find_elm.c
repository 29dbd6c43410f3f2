#include "amno/operations/find_elm.h"

#include "amno/core/estimate.h"
#include "amno/operations/find_rule.h"
#include "amno/operations/normalize.h"
#include "amno/operations/postpone.h"
#include "amno/term/unify.h"

// A test can only be late if it lets a goal that surely ends go first. So the search for one may then stop, which
// keeps a very long rule linear.
enum { TESTS_SOUGHT_WITHIN = 200 };
enum { JOINED_WITHIN = 64, STEPS_FOR_AN_ESTIMATE = 256 };

// Steps 1 and 2 of the order. What is not recursive can always go earlier, so a long walk is cut short in its favour.
static bool is_test(amno_machine *machine, amno_value goal) {
    if (!amno_relation_of(machine, goal)->has_choice) return true;
    for (uint32_t i = 0; i < amno_goal_count(goal); i++)
        if (amno_is_plainly_unknown(machine, amno_goal_points(goal)[i])) return false;
    return true;
}

typedef struct {
    amno_machine *machine;
    const amno_value *points;
} asked_goal;

static amno_certainty is_bound(void *call, uint32_t place) {
    return amno_is_point(amno_resolve(((const asked_goal *)call)->points[place])) ? AMNO_NEVER : AMNO_SURELY;
}

static amno_certainty are_known(void *call, uint32_t count) {
    const asked_goal *goal = call;
    for (uint32_t i = 0; i < count; i++)
        if (!amno_is_known(goal->machine, goal->points[i])) return AMNO_NEVER;
    return AMNO_SURELY;
}

static bool guesses(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    asked_goal asked = {machine, amno_goal_points(goal)};
    return amno_may_guess(relation) &&
           amno_avoids_guess(relation, (amno_inquiry){is_bound, are_known, &asked}) == AMNO_NEVER;
}

// A long walk is cut short, which only makes the estimate more cautious.
static const amno_estimate *estimate_of(amno_machine *machine, amno_value goal) {
    uint64_t known = 0;
    for (uint32_t place = 0; place < amno_goal_count(goal) && place < 64; place++) {
        amno_value value = amno_resolve(amno_goal_points(goal)[place]);
        int64_t steps = STEPS_FOR_AN_ESTIMATE;
        known |= (uint64_t)(amno_is_surely_known(value) || amno_find_unbound(machine, &value, &steps) == AMNO_ABSENT)
                 << place;
    }
    return amno_estimate_for(machine->program, amno_goal_operation(goal), known);
}

// The goals before the first that may not end can go in any order: that one then begins just as it would in flow order.
static bool may_move(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    if (relation->keeps_turn) return false;
    if (relation->recursive) return estimate_of(machine, goal)->may_move;
    return relation->kind == AMNO_RULES || relation->kind == AMNO_TABLE || relation->kind == AMNO_RANGE;
}

// Another order could wake an inner search with values that flow order never gives it.
static bool has_waiting_search(amno_machine *machine) {
    const amno_value ring = machine->roots[AMNO_ROOT_BLOCKED];
    for (amno_value waiter = amno_next_waiter(ring); waiter != ring; waiter = amno_next_waiter(waiter)) {
        amno_note_steps(machine, 1);
        if (amno_relation_of(machine, amno_waiter_goal(waiter))->recursive) return true;
    }
    return false;
}

// A goal that no rule fits ends the net, so it may go first from anywhere.
static uint32_t with_fewest_rules(amno_machine *machine, uint32_t first) {
    amno_value *rest = &machine->roots[AMNO_ROOT_KEPT], *goal = &machine->roots[AMNO_ROOT_GOAL];
    uint32_t best = first, place = 0;
    uint64_t fewest = UINT64_MAX;
    bool is_free = true;
    for (*rest = machine->roots[AMNO_ROOT_GOALS]; *rest != AMNO_NIL && fewest; *rest = amno_tail(*rest), place++) {
        *goal = amno_head(*rest);
        is_free = is_free && may_move(machine, *goal);
        if (place < first || amno_waits(machine, *goal) || guesses(machine, *goal)) continue;
        const uint64_t count = amno_count_fitting_rules(machine, is_free ? fewest : 1);
        if (count < fewest && (is_free || count == 0)) best = place, fewest = count;
    }
    amno_note_steps(machine, place);
    return best != first && fewest && has_waiting_search(machine) ? first : best;
}

// A join, greedily: the goal that is expected to give the fewest rows.
static uint32_t with_fewest_rows(amno_machine *machine, uint32_t first) {
    uint32_t best = first, place = 0;
    double fewest = 0;
    bool reads_tables = false;
    for (amno_value rest = machine->roots[AMNO_ROOT_GOALS];
         rest != AMNO_NIL && place <= first + JOINED_WITHIN && may_move(machine, amno_head(rest));
         rest = amno_tail(rest), place++) {
        const amno_value goal = machine->roots[AMNO_ROOT_GOAL] = amno_head(rest);
        const amno_relation *relation = amno_relation_of(machine, goal);
        if (place < first || amno_waits(machine, goal)) continue;
        const amno_estimate *estimate = relation->kind == AMNO_RANGE ? NULL : estimate_of(machine, goal);
        // Counting the members of a range collects nothing.
        const double rows = estimate ? estimate->rows : (double)amno_count_fitting_rules(machine, UINT64_MAX);
        reads_tables |= relation->reads_tables;
        if (place == first || (rows < fewest && !(estimate && (estimate->is_guess || estimate->waits))))
            best = place, fewest = rows;
        if (fewest <= 1) break;
    }
    amno_note_steps(machine, place);
    return best == first || !reads_tables || has_waiting_search(machine) ? first : best;
}

static bool has_point(amno_value goal, uint32_t from, uint32_t to, amno_value point) {
    for (uint32_t place = from; place < to; place++)
        if (amno_resolve(amno_goal_points(goal)[place]) == point) return true;
    return false;
}

// An unbound output of the aggregate that a goal would guess; or AMNO_NIL, also if one might bind an input.
static amno_value guessed_output(amno_machine *machine, amno_value aggregate) {
    const uint32_t inputs = amno_relation_of(machine, aggregate)->awaited;
    amno_value guessed = AMNO_NIL;
    for (amno_value rest = machine->roots[AMNO_ROOT_GOALS]; rest != AMNO_NIL; rest = amno_tail(rest)) {
        const amno_value goal = amno_head(rest);
        amno_note_steps(machine, 1);
        for (uint32_t place = 0; amno_may_guess(amno_relation_of(machine, goal)) && place < amno_goal_count(goal);
             place++) {
            const amno_value point = amno_resolve(amno_goal_points(goal)[place]);
            if (!amno_is_point(point)) continue;
            if (has_point(aggregate, 0, inputs, point)) return AMNO_NIL;
            if (has_point(aggregate, inputs, amno_goal_count(aggregate), point)) guessed = point;
        }
    }
    return guessed;
}

// Such an aggregate gets its inputs by a choice that can be made at once, and so has no groups to wait for.
static bool may_follow_domain(amno_machine *machine, amno_value aggregate) {
    for (amno_value rest = machine->roots[AMNO_ROOT_GOALS]; rest != AMNO_NIL; rest = amno_tail(rest))
        if (amno_relation_of(machine, amno_head(rest))->postponable && amno_is_postponed(machine, amno_head(rest)))
            return true;
    return amno_domain_behind_inputs(machine, aggregate) != AMNO_ABSENT;
}

// Groups come only when all else has run, so what would guess at their values has to wait for them.
static bool must_wait_for_groups(amno_machine *machine) {
    amno_value *awaited = &machine->roots[AMNO_ROOT_KEPT];
    *awaited = AMNO_NIL;
    for (amno_value rest = machine->roots[AMNO_ROOT_GOALS]; rest != AMNO_NIL && *awaited == AMNO_NIL;
         rest = amno_tail(rest)) {
        const netfmt_relation *source = amno_relation_of(machine, amno_head(rest))->source;
        if (source && netfmt_has_groups(source)) *awaited = guessed_output(machine, amno_head(rest));
        if (*awaited != AMNO_NIL && machine->program->has_domains && may_follow_domain(machine, amno_head(rest)))
            *awaited = AMNO_NIL;
    }
    return *awaited != AMNO_NIL;
}

// A test that goes down a whole list leaves what it cannot yet do waiting, and so prunes inside the call that gives the
// items. Returns the place of one after `sure`, or else that.
static uint32_t with_list_tested_first(amno_machine *machine, uint32_t sure) {
    uint32_t place = 0;
    for (amno_value goals = machine->roots[AMNO_ROOT_GOALS]; goals != AMNO_NIL && place <= sure + JOINED_WITHIN;
         goals = amno_tail(goals), place++) {
        const amno_value goal = amno_head(goals);
        const amno_relation *relation = amno_relation_of(machine, goal);
        if (relation->keeps_turn || (place == sure && !relation->has_choice)) break;
        bool is_test = place >= sure && relation->tested_list && !amno_goal_span(goal);
        for (uint32_t i = relation->inputs; is_test && i < relation->count; i++)
            is_test = !amno_is_point(amno_resolve(amno_goal_points(goal)[i]));
        if (is_test && amno_is_open_list(machine, amno_goal_points(goal)[relation->tested_list - 1]) &&
            !amno_waits(machine, goal))
            return place;
    }
    return sure;
}

static bool is_likely_to_end(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    bool ends = !relation->recursive;
    for (uint32_t i = 0; i < amno_goal_count(goal) && !ends; i++) {
        if (!relation->descends[i]) continue;
        amno_value rest = amno_resolve(amno_goal_points(goal)[i]);
        for (; amno_is_list(rest) && !amno_is_surely_known(rest); rest = amno_resolve(amno_tail(rest)))
            amno_note_steps(machine, 1);
        ends = !amno_is_point(rest);
    }
    return ends;
}

// With ranges, a call would not guess at what a domain is to give it. So it lets only calls that end go first.
static uint32_t as_with_ranges(amno_machine *machine, uint32_t sure) {
    amno_value goals = machine->roots[AMNO_ROOT_GOALS];
    uint32_t first = sure;
    for (uint32_t place = 0; place < sure; place++, goals = amno_tail(goals)) {
        const amno_value goal = amno_head(goals);
        if (first < sure || amno_waits(machine, goal)) continue;
        for (uint32_t i = 0; i < amno_relation_of(machine, goal)->inputs; i++)
            if (amno_domain_behind(machine, amno_goal_points(goal)[i]) != AMNO_ABSENT) first = place;
    }
    return first == sure || is_likely_to_end(machine, amno_head(goals)) ? sure : first;
}

uint32_t amno_find_elm(amno_machine *machine, int64_t tests) {
    amno_value goals = machine->roots[AMNO_ROOT_GOALS];
    if (amno_tail(goals) == AMNO_NIL) return amno_waits(machine, amno_head(goals)) ? NETFMT_NONE : 0;
    uint32_t test = NETFMT_NONE, sure = NETFMT_NONE, guessing = NETFMT_NONE, place = 0;
    bool sure_ends = false;
    for (; goals != AMNO_NIL && (tests > 0 || sure == NETFMT_NONE); goals = amno_tail(goals), place++) {
        const amno_value goal = amno_head(goals);
        if (amno_may_be_test(amno_relation_of(machine, goal))) {
            if (is_test(machine, goal) && !amno_waits(machine, goal)) {
                test = place;
                break;
            }
            tests--;
        }
        if (sure_ends && place > sure + TESTS_SOUGHT_WITHIN) break;
        if (sure != NETFMT_NONE || amno_waits(machine, goal)) continue;
        if (!guesses(machine, goal)) {
            sure = place;
            sure_ends = !amno_relation_of(machine, goal)->recursive;
        } else if (guessing == NETFMT_NONE) {
            guessing = place;
        }
    }
    amno_note_steps(machine, place);
    if (test != NETFMT_NONE) return test;
    if (sure == NETFMT_NONE) return guessing != NETFMT_NONE && must_wait_for_groups(machine) ? NETFMT_NONE : guessing;
    if ((place = with_list_tested_first(machine, sure)) != sure) return place;
    if (guessing != NETFMT_NONE && machine->program->has_domains && (place = as_with_ranges(machine, sure)) != sure)
        return place;
    if (machine->program->options.select == AMNO_FIRST_FAIL) return with_fewest_rules(machine, sure);
    return machine->program->has_tables ? with_fewest_rows(machine, sure) : sure;
}

#include "amno/operations/find_elm.h"

#include "amno/operations/find_rule.h"
#include "amno/operations/normalize.h"
#include "amno/term/unify.h"

// A test can only be late if it lets a goal that surely ends go first. So the search for one may then stop, which
// keeps a very long rule linear.
enum { TESTS_SOUGHT_WITHIN = 200 };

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

static uint32_t with_fewest_rules(amno_machine *machine, uint32_t first) {
    amno_value *rest = &machine->roots[AMNO_ROOT_KEPT], *goal = &machine->roots[AMNO_ROOT_GOAL];
    uint32_t best = first, place = 0;
    uint64_t fewest = UINT64_MAX;
    for (*rest = machine->roots[AMNO_ROOT_GOALS]; *rest != AMNO_NIL && fewest; *rest = amno_tail(*rest), place++) {
        *goal = amno_head(*rest);
        if (place < first || amno_waits(machine, *goal) || guesses(machine, *goal)) continue;
        const uint64_t count = amno_count_fitting_rules(machine, fewest);
        if (count < fewest) best = place, fewest = count;
    }
    amno_note_steps(machine, place);
    return best;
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
    if (sure == NETFMT_NONE) return guessing;
    return machine->program->options.select == AMNO_FIRST_FAIL ? with_fewest_rules(machine, sure) : sure;
}

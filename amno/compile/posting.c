// Tests that wait inside a call. Waiting is slow, so a test is posted only if the call may choose, may bind all that
// the test lacks, and has work left after that. Otherwise the test follows the call, as compiled code.
#include "amno/compile/cost.h"
#include "amno/compile/planner.h"
#include "amno/core/reading.h"

#include <stdlib.h>

typedef struct {
    amno_planner *planner;
    bool *coming;        // for each point: the call may give it its value early, or a posted element then will
    bool *posted;        // for each element
    amno_numbers acting; // the elements that could act inside the call, in the order in which they would
    bool *is_test;       // for each of those, by element
} posting;

static bool is_at_hand(const posting *post, uint32_t point) {
    return post->coming[point] || post->planner->points[point].known;
}

static void spread_to_terms(const posting *post) {
    const amno_net *rule = post->planner->rule;
    for (uint32_t point = 0; point < rule->point_count; point++) {
        bool is_whole = rule->points[point].kind == AMNO_COMPOUND && !is_at_hand(post, point);
        for (uint32_t i = 0; is_whole && i < rule->points[point].child_count; i++)
            is_whole = is_at_hand(post, rule->points[point].children[i]);
        post->coming[point] |= is_whole;
    }
}

static const amno_estimate *estimate_as_test(const amno_planner *planner, const amno_element *element) {
    return amno_estimate_within(planner->ir->program, element->operation, (UINT64_C(1) << element->count) - 1, 0);
}

// It will meet values that the call would have rejected later, so it must surely end on any, and at no great cost.
static bool may_be_posted(const amno_planner *planner, const amno_element *element) {
    const double nearly_one = 1.2;
    const amno_relation *callee = amno_callee_of(planner, element);
    if (callee->kind == AMNO_LIGHT) return element->operation != NETFMT_POW && element->operation != NETFMT_SHIFT_LEFT;
    const bool is_not = callee->kind == AMNO_INNER && callee->source->kind == NETFMT_NOT;
    const bool is_call =
        (callee->kind == AMNO_RULES || callee->kind == AMNO_TABLE) && !callee->recursive && callee->source->rule_count;
    if (!(is_not || is_call) || element->count >= 64) return false;
    const amno_estimate *estimate = estimate_as_test(planner, element);
    return estimate->may_move && !estimate->is_guess && estimate->rows < nearly_one;
}

// One that needs all that the call gives to be known could not act before the call is as good as done.
static bool needs_whole_call(const amno_planner *planner, const amno_element *element, const amno_element *call) {
    if (element->operation == AMNO_DIFFERENCE ||
        (element->operation < NETFMT_SYSTEM_COUNT && !amno_needs_known((netfmt_system)element->operation, 0)))
        return false;
    const bool *needed = amno_parts_of(planner, element->points, element->count),
               *given = amno_parts_of(planner, call->points, call->count);
    for (uint32_t point = 0; point < planner->rule->point_count; point++)
        if (given[point] && !needed[point] && !planner->points[point].known &&
            planner->rule->points[point].kind == AMNO_FREE)
            return false;
    return true;
}

static bool add_if_acting(posting *post, uint32_t number, const amno_element *call) {
    const amno_element *element = &post->planner->rule->elements[number];
    const amno_relation *callee = amno_callee_of(post->planner, element);
    const uint32_t needed = callee->kind == AMNO_LIGHT ? callee->inputs : element->count;
    bool waits = false;
    for (uint32_t place = 0; place < needed; place++) {
        if (!is_at_hand(post, element->points[place])) return false;
        waits |= post->coming[element->points[place]];
    }
    if (!waits || needs_whole_call(post->planner, element, call) || !may_be_posted(post->planner, element))
        return false;
    post->is_test[number] = needed == element->count || is_at_hand(post, element->points[needed]);
    if (!post->is_test[number]) post->coming[element->points[needed]] = true;
    NETFMT_PUSH(post->acting, number);
    return true;
}

// Marks the tests that could act inside the call, and the computations that they need. False if there are none.
static bool find_tests(posting *post, const amno_element *call) {
    const amno_planner *planner = post->planner;
    const amno_net *rule = planner->rule;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        spread_to_terms(post);
        for (uint32_t i = 0; i < rule->element_count; i++)
            if (!planner->done[i] && !post->posted[i] && &rule->elements[i] != call && add_if_acting(post, i, call))
                has_changed = post->posted[i] = true;
    }
    bool *wanted = amno_parts_of(planner, NULL, 0), has_test = false;
    for (size_t at = post->acting.count; at-- > 0;) {
        const uint32_t number = post->acting.items[at];
        const amno_element *element = &rule->elements[number];
        post->posted[number] = post->is_test[number] || wanted[element->points[element->count - 1]];
        if (!post->posted[number]) continue;
        for (uint32_t place = 0; place < element->count; place++) wanted[element->points[place]] = true;
        amno_add_parts(planner, wanted);
        has_test = true;
    }
    return has_test;
}

static bool is_worth_pruning(amno_planner *planner, const amno_element *call, const amno_direction *natural) {
    const double least_cost = 100;
    if (!natural->may_choose) return false;
    if (amno_callee_of(planner, call)->recursive) return true;
    uint64_t known = 0;
    for (uint32_t place = 0; place < call->count && place < 64; place++)
        known |= (uint64_t)planner->points[call->points[place]].known << place;
    const amno_estimate *estimate = amno_estimate_within(planner->ir->program, call->operation, known, 0);
    return estimate->is_guess || estimate->cost > least_cost;
}

static void post_elements(const posting *post, const amno_element *call, bool call_ends_known) {
    amno_planner *planner = post->planner;
    const amno_net *rule = planner->rule;
    bool *together = netfmt_arena_allocate(&planner->ir->arena, 2 * (size_t)rule->element_count, sizeof *together);
    bool *alone = together + rule->element_count, has_some = false;
    for (uint32_t i = 0; i < rule->element_count; i++) {
        const amno_element *element = &rule->elements[i];
        const amno_relation_kind kind = amno_callee_of(planner, element)->kind;
        // A call that waits for values that never come would be undecided, where it could have made them itself.
        if (!post->posted[i] || (kind != AMNO_LIGHT && !call_ends_known)) continue;
        if (element->operation == AMNO_DIFFERENCE) {
            amno_plan_edge(planner, element);
            amno_last_turn(planner)->is_posted = true;
        } else if (kind == AMNO_LIGHT || kind == AMNO_INNER) {
            has_some = together[i] = true;
        } else {
            amno_finish_element(planner, element);
            amno_last_turn(planner)->is_posted = alone[i] = true;
            amno_hand_some_over(planner, alone, AMNO_POSTED, call->position);
            alone[i] = false;
        }
    }
    for (uint32_t i = 0; i < rule->element_count; i++) {
        if (!together[i]) continue;
        amno_finish_element(planner, &rule->elements[i]);
        amno_last_turn(planner)->is_posted = true;
    }
    if (has_some) amno_hand_some_over(planner, together, 0, call->position);
}

void amno_post_tests(amno_planner *planner, const amno_element *call) {
    const amno_relation *callee = amno_callee_of(planner, call);
    if (callee->kind != AMNO_RULES || planner->pending < 2) return;
    posting post = {.planner = planner, .coming = amno_parts_of(planner, NULL, 0)};
    bool has_some = false;
    for (uint32_t place = 0; place < call->count; place++)
        if (callee->binds_early[place] && !planner->points[call->points[place]].known)
            has_some = post.coming[call->points[place]] = true;
    if (!has_some) return;
    amno_add_parts(planner, post.coming);
    for (uint32_t point = 0; point < planner->rule->point_count; point++)
        post.coming[point] &= !planner->points[point].known;
    post.posted = netfmt_arena_allocate(&planner->ir->arena, 2 * (size_t)planner->rule->element_count, sizeof(bool));
    post.is_test = post.posted + planner->rule->element_count;
    const amno_direction *natural = find_tests(&post, call) ? amno_natural_direction(planner, call) : NULL;
    if (natural && is_worth_pruning(planner, call, natural)) {
        bool ends_known = true;
        for (uint32_t place = 0; place < call->count; place++) ends_known &= natural->known_after[place];
        post_elements(&post, call, ends_known);
        planner->ir->is_open = planner->has_posted = true;
    }
    free(post.acting.items);
}

// A return runs the elements that were woken, so a computation whose inputs are known has given its output.
void amno_learn_from_posted(amno_planner *planner) {
    for (bool has_changed = planner->has_posted; has_changed;) {
        has_changed = false;
        for (const amno_turn *turn = planner->turns; turn <= amno_last_turn(planner); turn++) {
            const amno_element *element = &planner->rule->elements[turn->element];
            const amno_relation *callee = amno_callee_of(planner, element);
            bool gives = turn->is_posted && callee->kind == AMNO_LIGHT && callee->inputs < element->count &&
                         !planner->points[element->points[callee->inputs]].known;
            for (uint32_t place = 0; gives && place < callee->inputs; place++)
                gives = planner->points[element->points[place]].known;
            if (gives) amno_mark_known(planner, element->points[callee->inputs]);
            has_changed |= gives;
        }
    }
}

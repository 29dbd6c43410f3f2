// FindElm at compile time: the order of one rule's elements in one direction.
//
// Where the order depends on `any` points, the code takes the likelier one and tests at run time that it is right. If
// it is not, the rest of the rule goes to the stepper, whose find_elm.c decides.
#include "amno/compile/planner.h"
#include "amno/compile/postponable.h"

#include <stdlib.h>

static bool is_pending_call(const amno_planner *planner, uint32_t element) {
    return !planner->done[element] && amno_callee_of(planner, &planner->rule->elements[element])->kind != AMNO_LIGHT;
}

// Whether a range or an inner search has its inputs. Other calls need none.
static amno_certainty has_inputs(const amno_planner *planner, const amno_element *call) {
    const amno_relation *callee = amno_callee_of(planner, call);
    amno_certainty least = AMNO_SURELY;
    for (uint32_t i = 0; i < callee->awaited; i++) {
        const amno_certainty certainty = amno_is_ready(planner, call->points[i], callee->kind == AMNO_INNER);
        if (certainty < least) least = certainty;
    }
    return least;
}

static amno_certainty are_known(const amno_planner *planner, const uint32_t *points, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!planner->points[points[i]].known)
            return amno_has_fresh_part(planner, points, count) ? AMNO_NEVER : AMNO_PERHAPS;
    return AMNO_SURELY;
}

typedef struct {
    const amno_planner *planner;
    const uint32_t *points;
    amno_numbers *doubtful;
} asked_call;

static amno_certainty is_place_bound(void *call, uint32_t place) {
    const asked_call *asked = call;
    const amno_certainty bound = amno_is_ready(asked->planner, asked->points[place], false);
    if (bound == AMNO_PERHAPS) NETFMT_PUSH(*asked->doubtful, asked->points[place]);
    return bound;
}

static amno_certainty are_places_known(void *call, uint32_t count) {
    const asked_call *asked = call;
    return are_known(asked->planner, asked->points, count);
}

// Fills `doubtful` with the inspected points that may be bound.
static amno_certainty avoids_guess(const amno_planner *planner, const amno_element *call, amno_numbers *doubtful) {
    const amno_relation *callee = amno_callee_of(planner, call);
    asked_call asked = {planner, call->points, doubtful};
    doubtful->count = 0;
    if (!amno_may_guess(callee)) return AMNO_SURELY;
    return amno_avoids_guess(callee, (amno_inquiry){is_place_bound, are_places_known, &asked});
}

// Step 2.
static const amno_element *find_test(const amno_planner *planner) {
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const amno_element *call = &planner->rule->elements[i];
        const amno_relation *callee = amno_callee_of(planner, call);
        if (is_pending_call(planner, i) && amno_may_be_test(callee) &&
            (!callee->has_choice || are_known(planner, call->points, call->count) == AMNO_SURELY))
            return call;
    }
    return NULL;
}

static void expect_no_test_but(amno_planner *planner, const amno_element *chosen) {
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const amno_element *call = &planner->rule->elements[i];
        if (call != chosen && is_pending_call(planner, i) && amno_may_be_test(amno_callee_of(planner, call)) &&
            are_known(planner, call->points, call->count) == AMNO_PERHAPS)
            amno_expect(planner, AMNO_STEP_EXPECT, AMNO_EXPECT_SOME_UNKNOWN, call->points, call->count);
    }
}

static void note_guess(const amno_planner *planner, const amno_element *call) {
    amno_direction *direction = planner->ir->direction;
    const amno_relation *callee = amno_callee_of(planner, call);
    // One that is not itself on a cycle may well bind its points before any recursion begins.
    if (callee->on_cycle && !callee->remembered &&
        callee->component != planner->ir->program->relations[direction->operation].component)
        direction->guesses_at = call->position;
}

static bool has_pending_aggregate(const amno_planner *planner) {
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const netfmt_relation *source = amno_callee_of(planner, &planner->rule->elements[i])->source;
        if (!planner->done[i] && source && netfmt_has_groups(source)) return true;
    }
    return false;
}

// Steps 3 and 4. NULL if the stepper must choose, or if all that is left waits.
static const amno_element *find_call(amno_planner *planner, amno_numbers *doubtful) {
    const amno_element *first = NULL, *chosen = NULL;
    amno_certainty certainty = AMNO_NEVER;
    uint32_t candidates = 0;
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const amno_element *call = &planner->rule->elements[i];
        if (!is_pending_call(planner, i) || has_inputs(planner, call) == AMNO_NEVER) continue;
        if (candidates++ == 0) first = call;
        if (!chosen && (certainty = avoids_guess(planner, call, doubtful)) != AMNO_NEVER) chosen = call;
    }
    if (!chosen && has_pending_aggregate(planner)) return NULL;
    if (!chosen && first) note_guess(planner, first);
    if (candidates <= 1) return first;
    if (!chosen) return first;
    if (planner->ir->program->options.select == AMNO_FIRST_FAIL) return NULL;
    if (certainty == AMNO_PERHAPS && doubtful->count == 0) return NULL;
    expect_no_test_but(planner, chosen);
    if (certainty == AMNO_PERHAPS)
        amno_expect(planner, AMNO_STEP_EXPECT, AMNO_EXPECT_SOME_BOUND, doubtful->items, (uint32_t)doubtful->count);
    return chosen;
}

static bool surely_ends(const amno_planner *planner, const amno_element *call) {
    const amno_relation *callee = amno_callee_of(planner, call);
    bool ends = !callee->recursive;
    for (uint32_t i = 0; i < call->count; i++) ends |= callee->descends[i] && planner->points[call->points[i]].known;
    return ends;
}

// An edge on fresh points is cheapest after the call that gives them values, as a comparison. But it must be in place
// before a call that might not end without it.
static void plan_edges_before(amno_planner *planner, const amno_element *call) {
    const bool *reached = call ? amno_parts_of(planner, call->points, call->count) : NULL;
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const amno_element *edge = &planner->rule->elements[i];
        if (planner->done[i] || edge->operation != AMNO_DIFFERENCE) continue;
        bool can_wait = false;
        for (uint32_t side = 0; reached && side < 2 && edge->points[0] != edge->points[1]; side++)
            can_wait |= amno_is_fresh(planner, edge->points[side]) && !reached[edge->points[side]];
        if (!can_wait) amno_plan_edge(planner, edge);
    }
}

static void plan_keys(amno_planner *planner, const amno_element *call) {
    uint32_t *values = netfmt_arena_allocate(&planner->ir->arena, call->count, sizeof *values);
    for (uint32_t i = 0; i < call->count; i++) values[i] = planner->points[call->points[i]].value;
    amno_expect_keys(planner, call->operation, values, call->count);
}

static void plan_inputs(amno_planner *planner, const amno_element *call) {
    const amno_relation *callee = amno_callee_of(planner, call);
    if (callee->checks_keys) plan_keys(planner, call);
    for (uint32_t i = 0; i < callee->awaited; i++)
        amno_expect_ready(planner, call->points[i], callee->kind == AMNO_INNER);
    if (callee->kind != AMNO_RANGE) return;
    amno_plan_bounds(planner, call->points[0], call->points[1], call->position);
    amno_mark_known(planner, call->points[0]);
    amno_mark_known(planner, call->points[1]);
    amno_narrow_range(planner, call);
}

static bool has_pending_domain(const amno_planner *planner) {
    for (uint32_t i = 0; i < planner->rule->element_count; i++)
        if (!planner->done[i] && planner->rule->elements[i].operation == NETFMT_WITHIN) return true;
    return false;
}

// Only the stepper puts a call off, or gives a point its value first; see operations/postpone.c. False if it must.
static bool expect_no_domains(amno_planner *planner, const amno_element *call) {
    const amno_relation *callee = amno_callee_of(planner, call);
    const amno_postponable *postponable = callee->postponable;
    if (!postponable && (!amno_needs_values(callee) || surely_ends(planner, call))) return true;
    for (uint32_t i = 0; i < call->count; i++) {
        const uint32_t *point = &call->points[i];
        const bool is_nth = postponable && postponable->kind == AMNO_POSTPONED_NTH;
        if (planner->points[*point].known || (is_nth && i != 1)) continue;
        if (amno_is_fresh(planner, *point)) {
            if (postponable && postponable->only_tests) return false;
        } else if (postponable ? postponable->only_tests || i < postponable->lists : callee->remembered) {
            if (amno_has_fresh_part(planner, point, 1)) return false;
            amno_expect(planner, AMNO_STEP_EXPECT, AMNO_EXPECT_KNOWN, point, 1);
        } else if (planner->rule->points[*point].kind == AMNO_FREE && (postponable || callee->inspects[i])) {
            amno_expect(planner, AMNO_STEP_EXPECT, AMNO_EXPECT_NO_WAITER, point, 1);
        }
    }
    return true;
}

// Only the stepper lets a test that goes down a list go before the call that gives its items. False if it surely will.
static bool expect_no_open_list(amno_planner *planner, const amno_element *call) {
    const amno_net *rule = planner->rule;
    if (!amno_callee_of(planner, call)->has_choice || amno_callee_of(planner, call)->tested_list) return true;
    for (const amno_element *test = call + 1; test < rule->elements + rule->element_count; test++) {
        const amno_relation *callee = amno_callee_of(planner, test);
        if (!callee->tested_list || planner->done[test - rule->elements]) continue;
        const uint32_t *list = &test->points[callee->tested_list - 1];
        bool may_go_first = !planner->points[*list].known && !amno_is_fresh(planner, *list);
        for (uint32_t i = callee->inputs; i < test->count; i++)
            may_go_first &= !amno_is_fresh(planner, test->points[i]);
        if (!may_go_first) continue;
        uint32_t end = *list;
        while (rule->points[end].kind == AMNO_COMPOUND && rule->points[end].word == AMNO_LIST_HEADER)
            end = rule->points[end].children[1];
        if (amno_is_fresh(planner, end)) continue;
        if (amno_has_fresh_part(planner, list, 1)) return false;
        amno_expect(planner, AMNO_STEP_EXPECT, AMNO_EXPECT_NO_OPEN_LIST, list, 1);
    }
    return true;
}

// Elements wait for ever if nothing outside the rule can reach their points.
static void note_endless_wait(const amno_planner *planner) {
    const amno_net *rule = planner->rule;
    amno_direction *direction = planner->ir->direction;
    const bool is_query = direction->operation == amno_query_operation(planner->ir->program);
    const bool *shown = amno_parts_of(planner, rule->head, is_query ? 0 : rule->head_count);
    amno_value position = 0;
    for (uint32_t i = rule->element_count; i-- > 0;) {
        const amno_element *element = &rule->elements[i];
        if (planner->done[i] || element->operation == AMNO_DIFFERENCE) continue;
        const netfmt_relation *source = amno_callee_of(planner, element)->source;
        if (source && netfmt_has_groups(source)) return;
        if (is_pending_call(planner, i) && has_inputs(planner, element) != AMNO_NEVER) return;
        for (uint32_t place = 0; place < element->count; place++) {
            const uint32_t point = element->points[place];
            if (!planner->points[point].known && (shown[point] || !amno_is_fresh(planner, point))) return;
        }
        position = element->position;
    }
    direction->waits_at = position;
}

// A Least or Greatest ranges over its groups once nothing else can run. That is now, if all that waits is the rule's
// own.
static const amno_element *find_open_aggregate(const amno_planner *planner) {
    const amno_net *rule = planner->rule;
    const bool *shown =
        amno_parts_of(planner, rule->head, planner->ir->direction->variant.is_root ? 0 : rule->head_count);
    bool *put_out = amno_parts_of(planner, NULL, 0);
    for (uint32_t i = 0; i < rule->element_count; i++) {
        const amno_element *element = &rule->elements[i];
        if (planner->done[i]) continue;
        if (planner->has_posted || (is_pending_call(planner, i) && has_inputs(planner, element) != AMNO_NEVER))
            return NULL;
        for (uint32_t place = 0; place < element->count; place++) {
            const uint32_t point = element->points[place];
            if (!planner->points[point].known && (shown[point] || !amno_is_fresh(planner, point))) return NULL;
            put_out[point] |= place >= amno_callee_of(planner, element)->inputs && !planner->points[point].known;
        }
    }
    for (uint32_t i = 0; i < rule->element_count; i++) {
        const amno_relation *callee = amno_callee_of(planner, &rule->elements[i]);
        bool is_free = !planner->done[i] && callee->remembered && netfmt_keeps_answers(callee->source->kind) &&
                       !callee->source->grouped;
        for (uint32_t place = 0; is_free && place < callee->inputs; place++)
            is_free = !put_out[rule->elements[i].points[place]];
        if (is_free) return &rule->elements[i];
    }
    return NULL;
}

static bool has_only_edges(const amno_planner *planner) {
    for (uint32_t i = 0; i < planner->rule->element_count; i++)
        if (!planner->done[i] && planner->rule->elements[i].operation != AMNO_DIFFERENCE) return false;
    return true;
}

static void plan_body(amno_planner *planner) {
    amno_numbers doubtful = {0};
    for (;;) {
        while (amno_plan_system_element(planner)) {
        }
        amno_close_parts(planner);
        if (has_only_edges(planner)) {
            plan_edges_before(planner, NULL);
            amno_plan_return(planner);
            break;
        }
        if (has_pending_domain(planner)) {
            amno_hand_rest_over(planner);
            break;
        }
        const amno_element *call = find_test(planner);
        if (!call && amno_plan_join(planner)) continue;
        if (!call) call = amno_next_in_join(planner);
        if (!call) call = find_call(planner, &doubtful);
        const amno_element *open_call = call ? NULL : find_open_aggregate(planner);
        if (open_call && amno_plan_call(planner, open_call)) break;
        if (open_call) continue;
        if (!call) note_endless_wait(planner);
        if (!call || (planner->ir->program->has_domains && !expect_no_domains(planner, call)) ||
            !expect_no_open_list(planner, call)) {
            amno_hand_rest_over(planner);
            break;
        }
        plan_inputs(planner, call);
        amno_open_part(planner, call);
        amno_post_tests(planner, call);
        if (!surely_ends(planner, call)) plan_edges_before(planner, call);
        if (amno_plan_call(planner, call)) break;
        amno_learn_from_posted(planner);
    }
    free(doubtful.items);
}

// Meets the parameters of one mode: those of the guards, or the others.
static void meet_parameters(amno_planner *planner, amno_mode mode, uint64_t speculated) {
    const uint8_t *modes = planner->ir->direction->modes;
    for (uint32_t place = 0, parameter = 0; place < planner->rule->head_count;
         parameter += modes[place++] != AMNO_MODE_RESULT) {
        const bool in_guards = mode == AMNO_MODE_KNOWN || (place < 64 && (speculated >> place & 1));
        if (modes[place] == mode && in_guards == planner->in_guards)
            amno_meet(planner, planner->rule->head[place], parameter, mode == AMNO_MODE_KNOWN);
    }
}

static bool speculates_on_all(const amno_ir *ir, uint64_t places) {
    for (uint32_t place = 0; place < ir->program->relations[ir->direction->operation].count; place++)
        if (ir->direction->modes[place] == AMNO_MODE_ANY && !(place < 64 && (places >> place & 1))) return false;
    return true;
}

void amno_list_pending_outputs(amno_planner *planner) {
    const uint8_t *modes = planner->ir->direction->modes;
    planner->pending_outputs =
        netfmt_arena_allocate(&planner->ir->arena, planner->rule->head_count, sizeof(amno_pending_output));
    for (uint32_t place = 0, parameter = 0; place < planner->rule->head_count;
         parameter += modes[place++] != AMNO_MODE_RESULT)
        if (modes[place] == AMNO_MODE_HOLE || modes[place] == AMNO_MODE_RESULT)
            planner->pending_outputs[planner->pending_output_count++] = (amno_pending_output){
                planner->rule->head[place], modes[place] == AMNO_MODE_HOLE ? parameter : NETFMT_NONE, false};
}

// A rule that is planned twice keeps the order of its cautious copy.
static void keep_turns(const amno_planner *planner, uint32_t rule) {
    amno_program *program = planner->ir->program;
    amno_direction *direction = planner->ir->direction;
    const uint32_t count = planner->rule->element_count - planner->pending;
    amno_turn *turns = netfmt_arena_allocate(&program->arena, count + 1, sizeof *turns);
    for (uint32_t i = 0; i < count; i++) turns[i] = planner->turns[i];
    turns[count].element = NETFMT_NONE;
    if (!direction->turns)
        direction->turns = netfmt_arena_allocate(
            &program->arena, program->relations[direction->operation].source->rule_count, sizeof(amno_turn *));
    direction->turns[rule] = turns;
}

amno_rule_plan amno_plan_rule(amno_ir *ir, uint32_t rule, amno_speculation speculation) {
    amno_steps steps = {0};
    amno_planner planner = amno_new_planner(ir, ir->program->relations[ir->direction->operation].rules[rule], &steps);
    planner.cost = planner.rule->substitutions;
    planner.speculates_tests = speculation.tests;
    amno_list_pending_outputs(&planner);

    planner.in_guards = true;
    meet_parameters(&planner, AMNO_MODE_KNOWN, 0);
    meet_parameters(&planner, AMNO_MODE_ANY, speculation.places);
    planner.has_met_parameters = !speculation.guards_only && speculates_on_all(ir, speculation.places);
    while (planner.deferred.count == 0 && amno_plan_system_element(&planner)) {
    }
    const uint32_t guard_count = (uint32_t)steps.count;
    planner.in_guards = false;

    const amno_numbers deferred = planner.deferred;
    if (!speculation.guards_only) {
        if (ir->direction->general)
            amno_add_step(&planner, (amno_planned_step){.kind = AMNO_STEP_TALLY, .cost = planner.cost}, 0);
        for (size_t i = 0; i < deferred.count; i += 3) {
            planner.deferred.count -= 3;
            amno_meet(&planner, deferred.items[i], deferred.items[i + 1], deferred.items[i + 2]);
        }
        meet_parameters(&planner, AMNO_MODE_ANY, speculation.places);
        plan_body(&planner);
        if (ir->program->options.explains) keep_turns(&planner, rule);
        if (amno_has_two_long_elements(ir->program, planner.rule))
            NETFMT_PUSH(ir->orders, (amno_order){rule, planner.rule->element_count - planner.pending, planner.turns});
    }
    const amno_rule_plan plan = {rule, guard_count, (uint32_t)steps.count,
                                 netfmt_arena_duplicate(&ir->arena, steps.items, steps.count, sizeof *steps.items),
                                 netfmt_arena_allocate(&ir->arena, guard_count, sizeof(bool))};
    free(steps.items);
    free(deferred.items);
    return plan;
}

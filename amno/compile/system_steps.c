// System elements and difference edges at compile time. Tests go before computations, so that they can be guards.
#include "amno/compile/planner.h"
#include "amno/core/reading.h"

// One way to run a system element: `relation` on `count` points, giving another or NETFMT_NONE.
typedef struct {
    amno_certainty certainty;
    netfmt_system relation;
    uint32_t count, inputs[NETFMT_MOST_SYSTEM_INPUTS], output;
} reading;

amno_certainty amno_is_ready(const amno_planner *planner, uint32_t point, bool must_be_known) {
    const amno_point_state *state = &planner->points[point];
    if (planner->in_guards && state->value == NETFMT_NONE) return AMNO_NEVER;
    if (state->known || (!must_be_known && planner->rule->points[point].kind == AMNO_COMPOUND)) return AMNO_SURELY;
    if (state->seen_unbound || amno_has_fresh_part(planner, &point, 1)) return AMNO_NEVER;
    return planner->in_guards && !planner->speculates_tests ? AMNO_NEVER : AMNO_PERHAPS;
}

void amno_expect_ready(amno_planner *planner, uint32_t point, bool must_be_known) {
    if (amno_is_ready(planner, point, must_be_known) == AMNO_SURELY) return;
    amno_expect(planner, must_be_known ? AMNO_STEP_EXPECT : AMNO_STEP_EXPECT_BOUND, AMNO_EXPECT_KNOWN, &point, 1);
    if (must_be_known) amno_mark_known(planner, point);
}

static reading on_points(const amno_planner *planner, const amno_element *element, const amno_reading *places) {
    reading way = {AMNO_SURELY, places->relation, places->count, {0}, NETFMT_NONE};
    if (places->output != NETFMT_NONE) way.output = element->points[places->output];
    for (uint32_t i = 0; i < way.count; i++) {
        way.inputs[i] = element->points[places->inputs[i]];
        const amno_certainty certainty = amno_is_ready(planner, way.inputs[i], amno_needs_known(way.relation, i));
        if (certainty < way.certainty) way.certainty = certainty;
    }
    return way;
}

// Of a call of a relation with a shortcut.
static reading shortcut_reading(const amno_planner *planner, const amno_element *call) {
    const netfmt_system_relation *row = amno_callee_of(planner, call)->shortcut;
    for (uint32_t i = 0; i < row->inputs; i++)
        if (amno_is_ready(planner, call->points[i], true) != AMNO_SURELY) return (reading){.certainty = AMNO_NEVER};
    amno_reading forward;
    (void)amno_reading_of((netfmt_system)(row - netfmt_system_relations), 0, &forward);
    return on_points(planner, call, &forward);
}

static reading best_reading(const amno_planner *planner, const amno_element *element) {
    if (amno_callee_of(planner, element)->shortcut) return shortcut_reading(planner, element);
    const netfmt_system relation = (netfmt_system)element->operation;
    const uint32_t last = element->points[element->count - 1];
    reading best = {.certainty = AMNO_NEVER};
    if (netfmt_is_range(relation) &&
        (!planner->points[last].known || amno_is_ready(planner, last, false) != AMNO_SURELY))
        return best;
    amno_reading places;
    for (uint32_t number = 0; number <= netfmt_system_relations[relation].inputs; number++) {
        if (!amno_reading_of(relation, number, &places)) continue;
        const reading way = on_points(planner, element, &places);
        if (way.certainty > best.certainty) best = way;
    }
    return best;
}

static void add_less(amno_planner *planner, uint32_t left, uint32_t right, bool negated, uint32_t operation,
                     amno_value position) {
    const uint32_t uses[] = {amno_value_of(planner, left), amno_value_of(planner, right)};
    amno_planned_step step = {
        .kind = AMNO_STEP_LESS, .operation = operation, .negated = negated, .uses = {uses, 2}, .position = position};
    amno_allow_escape(planner, &step);
    amno_add_step(planner, step, 0);
}

void amno_plan_bounds(amno_planner *planner, uint32_t low, uint32_t high, amno_value position) {
    const amno_point *a = &planner->rule->points[low], *b = &planner->rule->points[high];
    if (a->kind == AMNO_CONSTANT && b->kind == AMNO_CONSTANT && amno_is_small(a->word | b->word) &&
        (int64_t)a->word <= (int64_t)b->word)
        return;
    add_less(planner, high, low, true, NETFMT_RANGE, position);
}

static void add_computation(amno_planner *planner, reading way, amno_value position) {
    // The last input fills the places that the instruction has to spare.
    const uint32_t count = amno_fits_instruction(way.relation) ? 2 : NETFMT_MOST_SYSTEM_INPUTS;
    uint32_t uses[NETFMT_MOST_SYSTEM_INPUTS] = {0};
    for (uint32_t i = 0; i < count; i++)
        uses[i] = amno_value_of(planner, way.inputs[i < way.count ? i : way.count - 1]);
    const bool commutes = way.relation == NETFMT_ADD || way.relation == NETFMT_MULTIPLY;
    if (commutes && amno_constant_in(planner->ir, uses[0]) != AMNO_ABSENT) {
        uses[0] = uses[1];
        uses[1] = planner->points[way.inputs[0]].value;
    }
    const amno_value right = amno_constant_in(planner->ir, uses[1]);
    if (way.relation == NETFMT_SUBTRACT && amno_is_small(right) && amno_number(right) > NETFMT_SMALL_MIN) {
        way.relation = NETFMT_ADD;
        uses[1] = amno_constant_value(planner->ir, amno_small(-amno_number(right)));
    }
    amno_planned_step step = {
        .kind = AMNO_STEP_SYSTEM, .operation = way.relation, .uses = {uses, count}, .position = position};
    amno_allow_escape(planner, &step);
    const uint32_t *result = amno_add_step(planner, step, way.output != NETFMT_NONE);
    if (way.output != NETFMT_NONE) amno_meet(planner, way.output, *result, true);
}

static void plan_reading(amno_planner *planner, const amno_element *element, reading way) {
    const uint32_t *inputs = way.inputs;
    for (uint32_t i = 0; i < way.count; i++)
        if (i == 0 || inputs[i] != inputs[i - 1] || amno_needs_known(way.relation, i))
            amno_expect_ready(planner, inputs[i], amno_needs_known(way.relation, i));
    if (way.relation == NETFMT_LESS) {
        add_less(planner, inputs[0], inputs[1], false, NETFMT_LESS, element->position);
    } else if (way.relation == NETFMT_LESS_EQUAL) {
        add_less(planner, inputs[1], inputs[0], true, NETFMT_LESS, element->position);
    } else if (netfmt_is_range(way.relation)) {
        // Both bounds must be of the right kind, whatever the member is.
        amno_plan_bounds(planner, inputs[0], inputs[1], element->position);
        amno_plan_bounds(planner, inputs[0], way.output, element->position);
        amno_plan_bounds(planner, way.output, inputs[1], element->position);
    } else {
        add_computation(planner, way, element->position);
    }
    amno_finish_element(planner, element);
    // An input that needs only to be bound gets this far only if it has no parts.
    for (uint32_t i = 0; i < way.count; i++)
        if (netfmt_system_relations[way.relation].kinds[i] != NETFMT_KIND_PARTIAL) amno_mark_known(planner, inputs[i]);
}

void amno_plan_edge(amno_planner *planner, const amno_element *edge) {
    const uint32_t left = amno_value_of(planner, edge->points[0]), right = amno_value_of(planner, edge->points[1]);
    const bool known = planner->points[edge->points[0]].known && planner->points[edge->points[1]].known;
    planner->ir->is_open |= !known && !planner->in_guards;
    amno_add_likeness(
        planner,
        (amno_planned_step){.negated = true, .speculative = planner->in_guards && !known, .position = edge->position},
        left, right);
    amno_finish_element(planner, edge);
}

static bool edge_is_ready(const amno_planner *planner, const amno_element *edge) {
    if (!planner->in_guards) return !amno_has_fresh_part(planner, edge->points, 2);
    return amno_is_ready(planner, edge->points[0], true) && amno_is_ready(planner, edge->points[1], true);
}

static bool is_system(const amno_planner *planner, const amno_element *element) {
    return element->operation < NETFMT_SYSTEM_COUNT || amno_callee_of(planner, element)->shortcut;
}

// The points that tests still to come depend on.
static const bool *wanted_by_tests(const amno_planner *planner) {
    const amno_net *rule = planner->rule;
    bool *wanted = netfmt_arena_allocate(&planner->ir->arena, rule->point_count, sizeof *wanted);
    for (uint32_t i = rule->element_count; i-- > 0;) {
        const amno_element *element = &rule->elements[i];
        if (planner->done[i] || netfmt_is_range(element->operation)) continue;
        if (element->operation != AMNO_DIFFERENCE && !is_system(planner, element)) continue;
        const uint32_t last = element->points[element->count - 1];
        if (amno_callee_of(planner, element)->inputs < element->count && amno_is_fresh(planner, last) && !wanted[last])
            continue;
        for (uint32_t place = 0; place < element->count; place++) wanted[element->points[place]] = true;
    }
    return wanted;
}

// An `any` point that the caller or a later element is to put out is most likely unbound.
static bool is_likely_unbound(const amno_planner *planner, uint32_t point) {
    const amno_net *rule = planner->rule;
    const amno_relation *own = &planner->ir->program->relations[planner->ir->direction->operation];
    // It may have a domain, and what it would be computed into must then be seen to have one too.
    if (planner->ir->program->has_domains) return false;
    if (planner->in_guards || planner->points[point].known || rule->points[point].kind != AMNO_FREE) return false;
    bool has_call = false, is_output = false;
    for (uint32_t place = own->inputs; place < own->count; place++) is_output |= rule->head[place] == point;
    for (uint32_t place = 0; place < own->inputs; place++) is_output &= rule->head[place] != point;
    for (uint32_t i = 0; i < rule->element_count; i++) {
        const amno_relation *callee = amno_callee_of(planner, &rule->elements[i]);
        if (planner->done[i] || callee->kind == AMNO_LIGHT) continue;
        has_call = true;
        for (uint32_t place = callee->inputs; place < callee->count; place++)
            is_output |= rule->elements[i].points[place] == point;
    }
    return has_call && is_output;
}

// The first such input, or NETFMT_NONE.
static uint32_t likely_unbound_input(const amno_planner *planner, const reading *way) {
    for (uint32_t i = 0; i < way->count; i++)
        if (is_likely_unbound(planner, way->inputs[i])) return way->inputs[i];
    return NETFMT_NONE;
}

// In order of preference.
typedef enum { SURE_TEST, SURE_FOR_TEST, LIKELY_TEST, LIKELY_FOR_TEST, SURE, LIKELY, UNLIKELY, NOT_READY } urgency;

static urgency urgency_of(const amno_planner *planner, reading way, const bool *wanted) {
    if (way.certainty == AMNO_NEVER) return NOT_READY;
    const bool sure = way.certainty == AMNO_SURELY;
    if (!sure && likely_unbound_input(planner, &way) != NETFMT_NONE) return UNLIKELY;
    if (way.output == NETFMT_NONE || planner->points[way.output].known) return sure ? SURE_TEST : LIKELY_TEST;
    if (!amno_is_fresh(planner, way.output)) return sure ? SURE : LIKELY;
    if (wanted[way.output]) return sure ? SURE_FOR_TEST : LIKELY_FOR_TEST;
    return sure ? SURE : LIKELY;
}

static bool is_not_on_known_inputs(const amno_planner *planner, const amno_element *element) {
    const amno_relation *callee = amno_callee_of(planner, element);
    if (callee->kind != AMNO_INNER || callee->source->kind != NETFMT_NOT || planner->outer) return false;
    for (uint32_t i = 0; i < element->count; i++)
        if (amno_is_ready(planner, element->points[i], true) != AMNO_SURELY) return false;
    return true;
}

bool amno_plan_system_element(amno_planner *planner) {
    const bool *wanted = wanted_by_tests(planner);
    const amno_element *chosen = NULL;
    urgency most = planner->in_guards ? SURE : NOT_READY;
    for (uint32_t i = 0; i < planner->rule->element_count && most != SURE_TEST; i++) {
        const amno_element *element = &planner->rule->elements[i];
        if (planner->done[i]) continue;
        if (element->operation == AMNO_DIFFERENCE && edge_is_ready(planner, element)) {
            amno_plan_edge(planner, element);
            return true;
        }
        if (is_not_on_known_inputs(planner, element) && amno_plan_simple_not(planner, element)) return true;
        const urgency found =
            is_system(planner, element) ? urgency_of(planner, best_reading(planner, element), wanted) : NOT_READY;
        if (found < most) chosen = element, most = found;
    }
    if (!chosen) return false;
    const reading way = best_reading(planner, chosen);
    if (most != UNLIKELY) {
        plan_reading(planner, chosen, way);
        return true;
    }
    const uint32_t point = likely_unbound_input(planner, &way);
    amno_expect(planner, AMNO_STEP_EXPECT, AMNO_EXPECT_UNBOUND, &point, 1);
    planner->points[point].seen_unbound = true;
    return true;
}

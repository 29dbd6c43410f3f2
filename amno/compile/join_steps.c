// Joins at compile time: following the order that join.c finds, and passing comparisons to a table's index.
#include "amno/compile/join.h"
#include "amno/compile/planner.h"

static bool is_open(const amno_planner *planner, uint32_t point) {
    const amno_point_state *state = &planner->points[point];
    return state->value != NETFMT_NONE && !state->known && planner->rule->points[point].kind == AMNO_FREE;
}

static bool is_own_output(const amno_planner *planner, uint32_t point) {
    const amno_relation *own = &planner->ir->program->relations[planner->ir->direction->operation];
    for (uint32_t place = own->inputs; place < own->count; place++)
        if (planner->rule->head[place] == point) return true;
    return false;
}

// The best order depends on the `any` points, so the code takes the likelier case and tests that it holds. True if
// that made a point known.
static bool settle_open_points(amno_planner *planner) {
    bool has_learnt = false;
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const amno_element *call = &planner->rule->elements[i];
        if (planner->done[i] || amno_callee_of(planner, call)->kind != AMNO_TABLE) continue;
        for (const uint32_t *point = call->points; point < call->points + call->count; point++) {
            if (!is_open(planner, *point) || planner->points[*point].seen_unbound) continue;
            if (is_own_output(planner, *point)) {
                amno_expect(planner, AMNO_STEP_EXPECT, AMNO_EXPECT_UNBOUND, point, 1);
                planner->points[*point].seen_unbound = true;
            } else {
                amno_expect_ready(planner, *point, true);
                has_learnt = true;
            }
        }
    }
    return has_learnt;
}

static bool hides_a_point(const amno_planner *planner, const amno_element *call) {
    for (uint32_t place = 0; place < call->count; place++)
        if (is_open(planner, call->points[place]) && !planner->points[call->points[place]].seen_unbound) return true;
    return false;
}

// Maps list the elements in this order too, so a net that goes elsewhere keeps to it.
static void put_first(amno_planner *planner, const uint32_t *order, uint32_t count) {
    const uint32_t total = planner->rule->element_count;
    uint32_t *sequence = netfmt_arena_allocate(&planner->ir->arena, total, sizeof *sequence);
    bool *is_first = netfmt_arena_allocate(&planner->ir->arena, total, sizeof *is_first);
    for (uint32_t i = 0; i < count; i++) is_first[sequence[i] = order[i]] = true;
    for (uint32_t i = 0, at = count; i < total; i++)
        if (!is_first[i]) sequence[at++] = i;
    planner->sequence = sequence;
    planner->ordered = count;
}

static void order_calls(amno_planner *planner) {
    const amno_net *rule = planner->rule;
    amno_ir *ir = planner->ir;
    bool *known = netfmt_arena_allocate(&ir->arena, 2 * (size_t)rule->point_count, sizeof *known);
    bool *open = known + rule->point_count;
    for (uint32_t point = 0; point < rule->point_count; point++) {
        known[point] = planner->points[point].known;
        open[point] = is_open(planner, point);
    }
    uint32_t *order = netfmt_arena_allocate(&ir->arena, rule->element_count, sizeof *order);
    const amno_join_request request = {.rule = rule,
                                       .known = known,
                                       .open = open,
                                       .done = planner->done,
                                       .may_cut = !ir->program->relations[ir->direction->operation].counted};
    const uint32_t count = amno_order_join(ir->program, &request, order);
    for (uint32_t i = 0; i < count; i++)
        if (hides_a_point(planner, &rule->elements[order[i]])) return;
    put_first(planner, order, count);
}

static const amno_element *first_ordered(const amno_planner *planner) {
    for (uint32_t i = 0; i < planner->ordered; i++)
        if (!planner->done[planner->sequence[i]]) return &planner->rule->elements[planner->sequence[i]];
    return NULL;
}

bool amno_plan_join(amno_planner *planner) {
    if (first_ordered(planner) || planner->ir->program->options.select == AMNO_FIRST_FAIL) return false;
    uint32_t calls = 0, choices = 0, tables = 0;
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const amno_relation *callee = amno_callee_of(planner, &planner->rule->elements[i]);
        if (planner->done[i] || callee->kind == AMNO_LIGHT) continue;
        calls++;
        choices += callee->kind == AMNO_INNER || (callee->has_choice && !callee->on_cycle);
        tables += callee->reads_tables && !callee->on_cycle;
    }
    if (calls < 2 || choices == 0) return false;
    if (tables >= 2 && settle_open_points(planner)) return true;
    order_calls(planner);
    return false;
}

const amno_element *amno_next_in_join(const amno_planner *planner) {
    const amno_element *call = first_ordered(planner);
    const amno_relation *callee = call ? amno_callee_of(planner, call) : NULL;
    for (uint32_t i = 0; call && i < callee->awaited; i++)
        if (amno_is_ready(planner, call->points[i], callee->kind == AMNO_INNER) == AMNO_NEVER) return NULL;
    return call;
}

static void offer_bound(const amno_planner *planner, uint32_t point, amno_bound_kind kind, uint8_t *own_kind,
                        uint32_t *own_point) {
    if (*own_kind != AMNO_NO_BOUND || !planner->points[point].known ||
        planner->rule->points[point].kind == AMNO_COMPOUND)
        return;
    *own_kind = (uint8_t)kind;
    *own_point = point;
}

static amno_planned_bounds bounds_of(const amno_planner *planner, uint32_t point) {
    amno_planned_bounds bounds = {0};
    for (uint32_t i = 0; i < planner->rule->element_count; i++) {
        const amno_element *test = &planner->rule->elements[i];
        const bool is_range = test->operation == NETFMT_RANGE;
        const amno_bound_kind kind = test->operation == NETFMT_LESS ? AMNO_STRICT_BOUND : AMNO_WEAK_BOUND;
        if (planner->done[i] || !(is_range || test->operation == NETFMT_LESS || test->operation == NETFMT_LESS_EQUAL))
            continue;
        if (test->points[is_range ? 2 : 1] == point)
            offer_bound(planner, test->points[0], kind, &bounds.variant.low, &bounds.low);
        if (test->points[is_range ? 2 : 0] == point)
            offer_bound(planner, test->points[1], kind, &bounds.variant.high, &bounds.high);
    }
    return bounds;
}

static uint32_t sides_of(amno_variant variant) {
    return (uint32_t)(variant.low != AMNO_NO_BOUND) + (variant.high != AMNO_NO_BOUND);
}

amno_planned_bounds amno_find_bounds(const amno_planner *planner, const amno_element *call) {
    const amno_relation *callee = amno_callee_of(planner, call);
    amno_planned_bounds best = {0};
    if (callee->kind != AMNO_TABLE || !callee->reads_tables || call->count > AMNO_INDEXED_COLUMNS) return best;
    for (uint32_t column = 0; column < call->count; column++) {
        if (planner->points[call->points[column]].known) continue;
        const amno_planned_bounds bounds = bounds_of(planner, call->points[column]);
        if (sides_of(bounds.variant) <= sides_of(best.variant)) continue;
        best = bounds;
        best.variant.column = (uint8_t)column;
    }
    return best;
}

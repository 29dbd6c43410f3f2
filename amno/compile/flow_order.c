// The language's order of elements for a rule that has no code: one too big to compile, or one as it was written.
// It takes the likelier order where `any` points leave it open.
#include "amno/compile/flow.h"

#include "amno/core/order.h"
#include "amno/core/reading.h"

#include <stdlib.h>

// In order of preference.
typedef enum { HAS_VALUES, CAN_BEGIN, GUESSES, WAITS } readiness;

static bool has_points(amno_flow *flow, const uint32_t *points, uint32_t count, bool known) {
    for (uint32_t i = 0; i < count; i++)
        if (!(known ? amno_flow_knows(flow, points[i]) : amno_flow_may_bind(flow, points[i]))) return false;
    return true;
}

static bool can_compute(amno_flow *flow, const amno_element *element, bool known) {
    const uint32_t operation = element->operation, inputs = flow->program->relations[operation].inputs;
    if (has_points(flow, element->points, inputs, known || operation == AMNO_DIFFERENCE)) return true;
    if (operation >= NETFMT_SYSTEM_COUNT || !amno_is_reversible((netfmt_system)operation)) return false;
    uint32_t missing = 0;
    for (uint32_t i = 0; i < element->count; i++) missing += !has_points(flow, element->points + i, 1, known);
    return missing == 1;
}

typedef struct {
    amno_flow *flow;
    const uint32_t *points;
} asked_element;

static amno_certainty is_bound(void *call, uint32_t place) {
    const asked_element *asked = call;
    return amno_flow_may_bind(asked->flow, asked->points[place]) ? AMNO_PERHAPS : AMNO_NEVER;
}

static amno_certainty are_known(void *call, uint32_t count) {
    const asked_element *asked = call;
    return has_points(asked->flow, asked->points, count, true) ? AMNO_SURELY : AMNO_NEVER;
}

static readiness readiness_of(amno_flow *flow, const amno_element *element) {
    const amno_relation *callee = &flow->program->relations[element->operation];
    if (callee->kind == AMNO_LIGHT)
        return can_compute(flow, element, true) ? HAS_VALUES : can_compute(flow, element, false) ? CAN_BEGIN : WAITS;
    if (callee->kind == AMNO_RANGE || (callee->kind == AMNO_INNER && !amno_may_guess(callee)))
        return has_points(flow, element->points, callee->awaited, false) ? CAN_BEGIN : WAITS;
    if (!callee->recursive && callee->has_choice) return CAN_BEGIN;
    // One with no choice is as good as its elements, which act when their values come.
    asked_element asked = {flow, element->points};
    return amno_avoids_guess(callee, (amno_inquiry){is_bound, are_known, &asked}) == AMNO_NEVER ? GUESSES : CAN_BEGIN;
}

static void take(amno_flow *flow, uint32_t number, bool waits) {
    const amno_element *element = &flow->rule->elements[number];
    const amno_relation_kind kind = flow->program->relations[element->operation].kind;
    amno_turn turn = {.element = number};
    if (kind == AMNO_RULES || kind == AMNO_TABLE) {
        uint8_t *modes = netfmt_allocate(element->count, sizeof *modes);
        amno_flow_modes(flow, element, modes);
        turn.callee = amno_direction_for(flow->program, element->operation, modes);
        free(modes);
    }
    amno_take_turn(flow, turn, waits);
}

// Takes the system elements that have their values, and drops from the list all that are done.
static void take_light_elements(amno_flow *flow, amno_numbers *light, bool *done) {
    for (size_t before = SIZE_MAX; light->count < before;) {
        before = light->count;
        light->count = 0;
        for (size_t i = 0; i < before; i++) {
            const uint32_t number = light->items[i];
            if (done[number]) continue;
            done[number] = can_compute(flow, &flow->rule->elements[number], true);
            if (done[number])
                take(flow, number, false);
            else
                light->items[light->count++] = number;
        }
    }
}

void amno_take_all_turns(amno_flow *flow) {
    const amno_net *rule = flow->rule;
    bool *done = netfmt_allocate(rule->element_count, sizeof *done);
    amno_numbers light = {0};
    for (uint32_t i = 0; i < rule->element_count; i++)
        if (flow->program->relations[rule->elements[i].operation].kind == AMNO_LIGHT) NETFMT_PUSH(light, i);
    for (uint32_t first = 0;;) {
        take_light_elements(flow, &light, done);
        while (first < rule->element_count && done[first]) first++;
        if (first == rule->element_count) break;
        uint32_t chosen = first;
        readiness best = WAITS;
        for (uint32_t i = first; i < rule->element_count && best > CAN_BEGIN; i++) {
            const readiness found = done[i] ? WAITS : readiness_of(flow, &rule->elements[i]);
            if (found < best) chosen = i, best = found;
        }
        done[chosen] = true;
        take(flow, chosen, best == WAITS);
    }
    free(light.items);
    free(done);
}

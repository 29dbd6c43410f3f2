#include "netfmt/flogol/lower/text_order.h"

#include "netfmt/components.h"
#include "netfmt/flogol/lower/flow_order.h"

#include <stdlib.h>

// A call's inputs are searched this far, so that many calls on one large term take linear time.
enum { MOST_POINTS_BEHIND = 256 };
#define THE_CALLER UINT32_MAX

// Elements count from 1 here, and 0 is none.
typedef struct {
    uint32_t term;  // the first constructor or literal that puts it out
    uint32_t maker; // the first other element that puts it out, or a term around it; or THE_CALLER
    uint32_t taker; // the first call that takes it, or a term around it
} point_facts;

typedef struct {
    const netfmt_rule *rule;
    const bool *reads_numbers; // for each relation
    point_facts *points;
    netfmt_numbers pending;
    NETFMT_VECTOR(flogol_arc) arcs;
} study;

static bool calls_reader(const bool *reads_numbers, const netfmt_element *element) {
    return element->kind == NETFMT_CALL && reads_numbers[element->id];
}

static bool is_term(const netfmt_element *element) {
    return element->kind == NETFMT_CONSTRUCTOR || element->kind == NETFMT_LITERAL;
}

static bool puts_out(const netfmt_element *element, uint32_t place) {
    return (place >= element->inputs) != element->is_backwards;
}

static void push_parts(study *work, uint32_t point) {
    if (!work->points[point].term) return;
    const netfmt_element *term = &work->rule->elements[work->points[point].term - 1];
    for (uint32_t i = 0; i < term->inputs; i++) NETFMT_PUSH(work->pending, term->points[i]);
}

static void claim(study *work, uint32_t whole, uint32_t element, bool makes) {
    NETFMT_PUSH(work->pending, whole);
    while (work->pending.count) {
        const uint32_t point = work->pending.items[--work->pending.count];
        uint32_t *claimant = makes ? &work->points[point].maker : &work->points[point].taker;
        if (*claimant) continue;
        *claimant = element;
        push_parts(work, point);
    }
}

static void find_claims(study *work, uint32_t inputs) {
    const netfmt_rule *rule = work->rule;
    for (uint32_t at = rule->element_count; at-- > 0;)
        if (is_term(&rule->elements[at]))
            work->points[rule->elements[at].points[rule->elements[at].inputs]].term = at + 1;
    for (uint32_t i = 0; i < inputs; i++) claim(work, rule->head[i], THE_CALLER, true);
    for (uint32_t at = 0; at < rule->element_count; at++) {
        const netfmt_element *element = &rule->elements[at];
        const uint32_t first = calls_reader(work->reads_numbers, element) ? element->inputs : 0;
        for (uint32_t i = first; !is_term(element) && i < element->inputs + element->outputs; i++)
            if (puts_out(element, i) || element->kind == NETFMT_CALL)
                claim(work, element->points[i], at + 1, puts_out(element, i));
    }
}

// One that is written under `~` is meant to make the text that others take. True if a source stands after the call.
static bool add_arcs_to(study *work, uint32_t at) {
    const netfmt_element *call = &work->rule->elements[at];
    bool is_early = false;
    for (uint32_t i = 0; i < call->inputs; i++) NETFMT_PUSH(work->pending, call->points[i]);
    for (size_t i = 0; i < work->pending.count && i < MOST_POINTS_BEHIND; i++) {
        const point_facts point = work->points[work->pending.items[i]];
        const uint32_t source = point.maker ? point.maker : point.term || call->is_backwards ? 0 : point.taker;
        if (!source && work->pending.count < MOST_POINTS_BEHIND) push_parts(work, work->pending.items[i]);
        if (!source || source == THE_CALLER) continue;
        NETFMT_PUSH(work->arcs, (flogol_arc){source - 1, at});
        is_early |= source - 1 > at;
    }
    work->pending.count = 0;
    return is_early;
}

// What followed an element because it takes its output still does.
static void add_arcs_of_flow(study *work) {
    uint32_t *makers = netfmt_allocate(work->rule->point_count, sizeof *makers);
    for (uint32_t at = 0; at < work->rule->element_count; at++) {
        const netfmt_element *element = &work->rule->elements[at];
        for (uint32_t i = 0; i < element->inputs + element->outputs; i++) {
            uint32_t *maker = &makers[element->points[i]];
            if (*maker && !puts_out(element, i)) NETFMT_PUSH(work->arcs, (flogol_arc){*maker - 1, at});
            if (!*maker && puts_out(element, i)) *maker = at + 1;
        }
    }
    free(makers);
}

// NULL if they are in order.
static const netfmt_element *ordered_elements(netfmt_arena *arena, const netfmt_rule *rule, uint32_t inputs,
                                              const bool *reads_numbers) {
    study work = {rule, reads_numbers, netfmt_allocate(rule->point_count, sizeof(point_facts)), {0}, {0}};
    find_claims(&work, inputs);
    bool is_early = false;
    for (uint32_t at = 0; at < rule->element_count; at++)
        if (calls_reader(reads_numbers, &rule->elements[at])) is_early |= add_arcs_to(&work, at);
    netfmt_element *elements = NULL;
    if (is_early) {
        add_arcs_of_flow(&work);
        uint32_t *order = flogol_flow_order(rule->element_count, work.arcs.items, work.arcs.count);
        elements = netfmt_arena_allocate(arena, rule->element_count, sizeof *elements);
        for (uint32_t at = 0; at < rule->element_count; at++) elements[at] = rule->elements[order[at]];
        free(order);
    }
    free(work.points);
    free(work.pending.items);
    free(work.arcs.items);
    return elements;
}

static bool reads_a_number(const netfmt_relation *relation, const bool *reads_numbers) {
    bool reads = relation->kind == NETFMT_MEMO && reads_numbers[relation->searched];
    for (uint32_t i = 0; relation->kind == NETFMT_RULES && i < relation->rule_count; i++)
        for (uint32_t at = 0; at < relation->rules[i].element_count; at++) {
            const netfmt_element *element = &relation->rules[i].elements[at];
            reads |= calls_reader(reads_numbers, element) ||
                     (element->kind == NETFMT_SYSTEM && element->id == NETFMT_NUMBER);
        }
    return reads;
}

static void order_rules(netfmt_arena *arena, netfmt_relation *relation, const bool *reads_numbers) {
    netfmt_rule *changed = NULL;
    for (uint32_t i = 0; relation->kind == NETFMT_RULES && i < relation->rule_count; i++) {
        const netfmt_element *elements = ordered_elements(arena, &relation->rules[i], relation->inputs, reads_numbers);
        if (!elements) continue;
        if (!changed)
            relation->rules = changed =
                netfmt_arena_duplicate(arena, relation->rules, relation->rule_count, sizeof *changed);
        changed[i].elements = elements;
    }
}

void flogol_put_texts_first(netfmt_grammar *grammar) {
    netfmt_relation *relations = grammar->relations.items;
    netfmt_components components = netfmt_find_components(grammar, false);
    bool *reads_numbers = netfmt_allocate(components.count, sizeof *reads_numbers);
    for (uint32_t first = 0, size = 0; first < components.count; first += size) {
        size = netfmt_component_size(&components, first);
        const uint32_t *members = components.order + first;
        bool reads = false;
        for (uint32_t i = 0; i < size; i++) reads |= reads_a_number(&relations[members[i]], reads_numbers);
        for (uint32_t i = 0; i < size; i++) reads_numbers[members[i]] = reads;
        for (uint32_t i = 0; reads && i < size; i++)
            order_rules(&grammar->arena, &relations[members[i]], reads_numbers);
    }
    free(reads_numbers);
    netfmt_free_components(&components);
}

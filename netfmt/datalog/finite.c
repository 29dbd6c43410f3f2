#include "netfmt/datalog/finite.h"

#include <stdlib.h>

// A cycle that takes longer to settle is left alone. So is a longer range: a search may need only its first members.
enum { MOST_ROUNDS = 64, LONGEST_RANGE = 1 << 20 };

static uint32_t width_of(const netfmt_element *element) {
    return element->inputs + element->outputs;
}

static bool is_datalog_call(const netfmt_datalog *datalog, const netfmt_element *element) {
    return element->kind == NETFMT_CALL && datalog->relations[element->id].is_datalog;
}

static bool is_long_range(const netfmt_rule *rule, const netfmt_element *range) {
    if (range->kind != NETFMT_SYSTEM || !netfmt_is_range(range->id)) return false;
    for (const netfmt_element *bound = rule->elements; bound < range; bound++)
        if (bound->kind == NETFMT_LITERAL &&
            (bound->points[0] == range->points[0] || bound->points[0] == range->points[1]) &&
            (!netfmt_literal_is_small(bound->literal) || llabs(bound->literal / 2) > LONGEST_RANGE))
            return true;
    return false;
}

// Elements are in flow order, so one pass folds the constants.
static bool *find_constants(const netfmt_datalog *datalog, uint32_t relation, const netfmt_rule *rule) {
    bool *constant = netfmt_allocate(rule->point_count, sizeof *constant);
    for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        bool folds = !netfmt_stays_in_cycle(datalog, relation, element);
        for (uint32_t i = 0; i < element->inputs; i++) folds &= constant[element->points[i]];
        folds = folds && !is_long_range(rule, element);
        for (uint32_t i = element->inputs; folds && i < width_of(element); i++)
            constant[element->points[i]] |=
                element->kind != NETFMT_CALL ||
                (element->inputs == 0 && netfmt_has_place(datalog->relations[element->id].grounds, i));
    }
    return constant;
}

static void add_grounded(const netfmt_datalog *datalog, uint32_t relation, const netfmt_rule *rule, bool in_cycle,
                         bool *points) {
    for (const netfmt_element *call = rule->elements; call < rule->elements + rule->element_count; call++) {
        if (!is_datalog_call(datalog, call) || netfmt_stays_in_cycle(datalog, relation, call) != in_cycle) continue;
        for (uint32_t i = 0; i < width_of(call); i++)
            points[call->points[i]] |= netfmt_has_place(datalog->relations[call->id].grounds, i);
    }
}

bool *netfmt_given_points(const netfmt_datalog *datalog, uint32_t relation, const netfmt_rule *rule) {
    bool *given = find_constants(datalog, relation, rule);
    add_grounded(datalog, relation, rule, false, given);
    return given;
}

static bool call_ends(const netfmt_datalog *datalog, const netfmt_element *call, const bool *known) {
    const netfmt_finiteness *callee = &datalog->relations[call->id];
    bool ends = callee->ends;
    for (uint32_t i = 0; i < width_of(call); i++)
        ends |= netfmt_has_place(callee->descends, i) && known[call->points[i]];
    return ends;
}

// Marks the values that the rule computes. They may only be tested.
static bool keeps_new_values_inside(const netfmt_datalog *datalog, uint32_t relation, const netfmt_rule *rule,
                                    const bool *given, bool *made) {
    const netfmt_element *end = rule->elements + rule->element_count;
    const netfmt_relation *own = &datalog->grammar->relations.items[relation];
    for (const netfmt_element *element = rule->elements; element < end; element++) {
        if (is_datalog_call(datalog, element)) continue;
        if (element->kind == NETFMT_CALL && !call_ends(datalog, element, given)) return false;
        if (element->kind == NETFMT_SYSTEM && (element->id == NETFMT_BEATS || element->id == NETFMT_NUMBER))
            return false;
        for (uint32_t i = 0; element->kind == NETFMT_CONSTRUCTOR && i < width_of(element); i++)
            if (!given[element->points[i]]) return false;
        for (uint32_t i = element->inputs; i < width_of(element); i++)
            made[element->points[i]] = !given[element->points[i]];
    }
    for (const netfmt_element *element = rule->elements; element < end; element++)
        for (uint32_t i = 0; netfmt_stays_in_cycle(datalog, relation, element) && i < width_of(element); i++)
            if (made[element->points[i]]) return false;
    for (uint32_t i = 0; i < own->inputs + own->outputs; i++)
        if (made[rule->head[i]]) return false;
    return true;
}

// False if an element waits for a point that not even the caller could give.
static bool add_needs(const netfmt_datalog *datalog, const netfmt_rule *rule, uint32_t width, const bool *at_hand,
                      uint64_t *needs) {
    for (const netfmt_element *element = rule->elements; element < rule->elements + rule->element_count; element++) {
        const uint64_t awaited = is_datalog_call(datalog, element)    ? datalog->relations[element->id].needs
                                 : element->kind == NETFMT_DIFFERENCE ? 0
                                                                      : netfmt_first_places(element->inputs);
        for (uint32_t i = 0; i < width_of(element); i++) {
            if (!netfmt_has_place(awaited, i) || at_hand[element->points[i]]) continue;
            uint32_t place = 0;
            while (place < width && rule->head[place] != element->points[i]) place++;
            if (place == width) return false;
            *needs |= UINT64_C(1) << place;
        }
    }
    return true;
}

static void study_rule(const netfmt_datalog *datalog, uint32_t relation, const netfmt_rule *rule, uint32_t width,
                       netfmt_finiteness *found) {
    bool *points = netfmt_given_points(datalog, relation, rule),
         *made = netfmt_allocate(rule->point_count, sizeof *made);
    found->is_datalog = keeps_new_values_inside(datalog, relation, rule, points, made);
    add_grounded(datalog, relation, rule, true, points);
    for (uint32_t place = 0; place < width; place++)
        if (!points[rule->head[place]]) found->grounds &= ~(UINT64_C(1) << place);
    for (uint32_t point = 0; point < rule->point_count; point++) points[point] |= made[point];
    found->is_datalog = found->is_datalog && add_needs(datalog, rule, width, points, &found->needs);
    free(points);
    free(made);
}

static netfmt_finiteness study_search(const netfmt_datalog *datalog, const netfmt_relation *relation, bool on_cycle) {
    const netfmt_finiteness searched = datalog->relations[relation->searched];
    const uint64_t inputs = netfmt_first_places(relation->inputs);
    if (relation->kind == NETFMT_MEMO) return searched;
    if (on_cycle) return (netfmt_finiteness){0};
    if (relation->kind == NETFMT_CLOSURE || relation->kind == NETFMT_DISTANCE) {
        const bool ends = searched.is_datalog && !(searched.needs & ~inputs);
        return (netfmt_finiteness){
            .is_datalog = ends && relation->kind == NETFMT_CLOSURE, ends, searched.grounds & ~inputs, inputs};
    }
    // The best of some answers is one of them, and open inputs range over their groups.
    const uint64_t places = netfmt_first_places(relation->inputs + relation->outputs);
    if (netfmt_keeps_answers(relation->kind) && searched.is_datalog && !searched.needs && !(places & ~searched.grounds))
        return (netfmt_finiteness){.is_datalog = true, true, places};
    return (netfmt_finiteness){.ends =
                                   netfmt_counts_derivations(relation->kind) ? searched.ends_counted : searched.ends};
}

static bool rule_ends(const netfmt_datalog *datalog, uint32_t relation, const netfmt_rule *rule) {
    bool *constant = find_constants(datalog, relation, rule), ends = true;
    for (const netfmt_element *call = rule->elements; call < rule->elements + rule->element_count; call++)
        ends = ends && (call->kind != NETFMT_CALL || call_ends(datalog, call, constant));
    free(constant);
    return ends;
}

static bool is_child(const netfmt_rule *rule, uint32_t point, uint32_t parent) {
    for (const netfmt_element *term = rule->elements; term < rule->elements + rule->element_count; term++)
        for (uint32_t i = 0; term->kind == NETFMT_CONSTRUCTOR && i < term->inputs; i++)
            if (term->points[i] == point && term->points[term->inputs] == parent) return true;
    return false;
}

// For a relation that is alone on its cycle.
static uint64_t find_descents(const netfmt_datalog *datalog, uint32_t number) {
    const netfmt_relation *relation = &datalog->grammar->relations.items[number];
    const uint32_t width = relation->inputs + relation->outputs;
    if (relation->kind != NETFMT_RULES || width >= NETFMT_WIDEST_DATALOG) return 0;
    uint64_t places = netfmt_first_places(width);
    for (const netfmt_rule *rule = relation->rules; rule < relation->rules + relation->rule_count; rule++)
        for (const netfmt_element *call = rule->elements; call < rule->elements + rule->element_count; call++)
            for (uint32_t i = 0; call->kind == NETFMT_CALL && i < width; i++)
                if (call->id == number ? !is_child(rule, call->points[i], rule->head[i])
                                       : !datalog->relations[call->id].ends)
                    places &= ~(UINT64_C(1) << i);
    return places;
}

static bool ends_counted(const netfmt_datalog *datalog, uint32_t number) {
    const netfmt_relation *relation = &datalog->grammar->relations.items[number];
    if (relation->kind != NETFMT_RULES) return datalog->relations[number].ends;
    bool ends = !datalog->components.on_cycle[number];
    netfmt_numbers callees = {0};
    netfmt_list_callees(relation, &callees);
    for (size_t i = 0; i < callees.count; i++) ends &= datalog->relations[callees.items[i]].ends_counted;
    free(callees.items);
    return ends;
}

static netfmt_finiteness study(const netfmt_datalog *datalog, uint32_t number) {
    const netfmt_relation *relation = &datalog->grammar->relations.items[number];
    const uint32_t width = relation->inputs + relation->outputs;
    if (relation->kind == NETFMT_TABLE) return datalog->relations[number];
    if (width > NETFMT_WIDEST_DATALOG) return (netfmt_finiteness){0};
    if (relation->kind != NETFMT_RULES) return study_search(datalog, relation, datalog->components.on_cycle[number]);
    netfmt_finiteness found = datalog->relations[number];
    for (uint32_t i = 0; found.is_datalog && i < relation->rule_count; i++)
        study_rule(datalog, number, &relation->rules[i], width, &found);
    if (found.is_datalog) return found;
    found = (netfmt_finiteness){.ends = !datalog->components.on_cycle[number]};
    for (uint32_t i = 0; found.ends && i < relation->rule_count; i++)
        found.ends = rule_ends(datalog, number, &relation->rules[i]);
    return found;
}

// A greatest fixpoint: each member is first taken to be the best that it could be.
static void study_component(netfmt_datalog *datalog, const uint32_t *members, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        datalog->relations[members[i]] = (netfmt_finiteness){.is_datalog = true, true, UINT64_MAX};
    bool has_changed = true, is_datalog = true;
    for (uint32_t round = 0; has_changed && is_datalog && round < MOST_ROUNDS; round++) {
        has_changed = false;
        for (uint32_t i = count; is_datalog && i-- > 0;) {
            const netfmt_finiteness before = datalog->relations[members[i]];
            const netfmt_finiteness after = datalog->relations[members[i]] = study(datalog, members[i]);
            has_changed |= after.grounds != before.grounds || after.needs != before.needs;
            is_datalog = after.is_datalog;
        }
        if (!datalog->components.on_cycle[members[0]]) return;
    }
    for (uint32_t i = 0; (has_changed || !is_datalog) && i < count; i++)
        datalog->relations[members[i]] = (netfmt_finiteness){0};
}

netfmt_datalog netfmt_find_datalog(const netfmt_grammar *grammar) {
    netfmt_datalog datalog = {grammar, netfmt_find_components(grammar, false),
                              netfmt_allocate(grammar->relations.count, sizeof(netfmt_finiteness))};
    for (uint32_t first = 0, count = 0; first < grammar->relations.count; first += count) {
        count = netfmt_component_size(&datalog.components, first);
        const uint32_t *members = datalog.components.order + first;
        study_component(&datalog, members, count);
        for (uint32_t i = 0; i < count; i++)
            datalog.relations[members[i]].ends_counted = ends_counted(&datalog, members[i]);
        if (count == 1 && datalog.components.on_cycle[*members])
            datalog.relations[*members].descends = find_descents(&datalog, *members);
    }
    return datalog;
}

void netfmt_free_datalog(netfmt_datalog *datalog) {
    netfmt_free_components(&datalog->components);
    free(datalog->relations);
}

// By Tarjan's algorithm, without the C stack.
#include "netfmt/components.h"

#include <stdlib.h>

void netfmt_list_callees(const netfmt_relation *relation, netfmt_numbers *callees) {
    if (relation->kind >= NETFMT_NOT) NETFMT_PUSH(*callees, relation->searched);
    if (relation->kind == NETFMT_WHEN_KNOWN) NETFMT_PUSH(*callees, relation->otherwise);
    for (uint32_t rule = 0; relation->kind == NETFMT_RULES && rule < relation->rule_count; rule++)
        for (uint32_t at = 0; at < relation->rules[rule].element_count; at++)
            if (relation->rules[rule].elements[at].kind == NETFMT_CALL)
                NETFMT_PUSH(*callees, relation->rules[rule].elements[at].id);
}

typedef struct {
    uint32_t place;   // on the stack of unfinished relations, plus one; NETFMT_NONE once finished
    uint32_t lowest;  // the lowest such place that it reaches
    size_t next, end; // of its callees
} visit;

typedef struct {
    netfmt_components found;
    uint32_t finished;
    visit *visits;
    netfmt_numbers callees, path, unfinished;
} walk;

static void finish_component(walk *at, size_t from) {
    const uint32_t first = at->finished;
    for (size_t i = from; i < at->unfinished.count; i++) {
        const uint32_t member = at->found.order[at->finished++] = at->unfinished.items[i];
        at->found.first[member] = first;
        at->found.on_cycle[member] |= at->unfinished.count - from > 1;
        at->visits[member].place = NETFMT_NONE;
    }
    at->unfinished.count = from;
}

static void walk_from(walk *at, uint32_t start) {
    NETFMT_PUSH(at->path, start);
    while (at->path.count) {
        const uint32_t number = at->path.items[at->path.count - 1];
        visit *current = &at->visits[number];
        if (!current->place) {
            NETFMT_PUSH(at->unfinished, number);
            current->place = current->lowest = (uint32_t)at->unfinished.count;
        }
        if (current->next == current->end) {
            at->path.count--;
            if (current->lowest == current->place) finish_component(at, current->place - 1);
            continue;
        }
        const uint32_t callee = at->callees.items[current->next];
        if (!at->visits[callee].place) {
            NETFMT_PUSH(at->path, callee);
            continue;
        }
        at->found.on_cycle[number] |= callee == number;
        if (at->visits[callee].place != NETFMT_NONE && at->visits[callee].lowest < current->lowest)
            current->lowest = at->visits[callee].lowest;
        current->next++;
    }
}

netfmt_components netfmt_find_components(const netfmt_grammar *grammar, bool of_rules) {
    const size_t count = grammar->relations.count;
    walk at = {.found = {count, netfmt_allocate(count, sizeof(uint32_t)), netfmt_allocate(count, sizeof(uint32_t)),
                         netfmt_allocate(count, sizeof(bool))},
               .visits = netfmt_allocate(count, sizeof(visit))};
    NETFMT_RESERVE(at.callees, 1);
    for (size_t i = 0; i < count; i++) {
        at.visits[i].next = at.callees.count;
        if (!of_rules || grammar->relations.items[i].kind == NETFMT_RULES)
            netfmt_list_callees(&grammar->relations.items[i], &at.callees);
        at.visits[i].end = at.callees.count;
    }
    for (uint32_t i = 0; i < count; i++)
        if (!at.visits[i].place) walk_from(&at, i);
    void *const blocks[] = {at.visits, at.callees.items, at.path.items, at.unfinished.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    return at.found;
}

void netfmt_free_components(netfmt_components *components) {
    free(components->order);
    free(components->first);
    free(components->on_cycle);
}

#include "amno/errors/callers.h"

#include <stdlib.h>

bool amno_is_standard(const netfmt_grammar *grammar, amno_value position) {
    return netfmt_standard_file_of(grammar, amno_unpack_position(position));
}

// An element, or an inner search's use of its relation. `callee` is NETFMT_NONE unless it is a call.
typedef struct {
    uint32_t caller, callee;
    amno_value position;
    size_t next[2]; // from 1: in the list of its caller, and of its callee
} call;

enum { OUTGOING, INCOMING };

typedef struct {
    NETFMT_VECTOR(call) calls;
    size_t (*first)[2]; // for each relation
} call_graph;

static void add_call(call_graph *graph, uint32_t caller, uint32_t callee, amno_value position) {
    const size_t number = graph->calls.count + 1;
    call added = {caller, callee, position, {graph->first[caller][OUTGOING], 0}};
    graph->first[caller][OUTGOING] = number;
    if (callee != NETFMT_NONE) {
        added.next[INCOMING] = graph->first[callee][INCOMING];
        graph->first[callee][INCOMING] = number;
    }
    NETFMT_PUSH(graph->calls, added);
}

static call_graph graph_of(const netfmt_grammar *grammar) {
    call_graph graph = {.first = netfmt_allocate(grammar->relations.count, sizeof *graph.first)};
    for (uint32_t i = 0; i < grammar->relations.count; i++) {
        const netfmt_relation *relation = &grammar->relations.items[i];
        if (relation->kind >= NETFMT_NOT) add_call(&graph, i, relation->searched, 0);
        if (relation->kind == NETFMT_WHEN_KNOWN) add_call(&graph, i, relation->otherwise, 0);
        for (uint32_t rule = 0; relation->kind == NETFMT_RULES && rule < relation->rule_count; rule++) {
            for (uint32_t at = 0; at < relation->rules[rule].element_count; at++) {
                const netfmt_element *element = &relation->rules[rule].elements[at];
                if (element->kind == NETFMT_CALL || element->kind == NETFMT_SYSTEM)
                    add_call(&graph, i, element->kind == NETFMT_CALL ? element->id : NETFMT_NONE,
                             amno_pack_position(element->position));
            }
        }
    }
    return graph;
}

// Marks the relations that the elements at `start` reach, or those that reach them without a call of the user's.
static bool *spread(const netfmt_grammar *grammar, const call_graph *graph, amno_value start, uint32_t way) {
    bool *marks = netfmt_allocate(grammar->relations.count, sizeof *marks);
    amno_numbers pending = {0};
    for (const call *edge = graph->calls.items; edge < graph->calls.items + graph->calls.count; edge++)
        if (edge->position == start) NETFMT_PUSH(pending, way == OUTGOING ? edge->callee : edge->caller);
    while (pending.count) {
        const uint32_t relation = pending.items[--pending.count];
        if (relation == NETFMT_NONE || marks[relation]) continue;
        marks[relation] = true;
        for (size_t at = graph->first[relation][way]; at; at = graph->calls.items[at - 1].next[way]) {
            const call *edge = &graph->calls.items[at - 1];
            if (way == OUTGOING)
                NETFMT_PUSH(pending, edge->callee);
            else if (!edge->position || amno_is_standard(grammar, edge->position))
                NETFMT_PUSH(pending, edge->caller);
        }
    }
    free(pending.items);
    return marks;
}

void amno_find_own_calls(const netfmt_grammar *grammar, amno_value position, amno_value under_way, amno_values *calls) {
    const call_graph graph = graph_of(grammar);
    bool *leads_there = spread(grammar, &graph, position, INCOMING);
    bool *is_within = under_way ? spread(grammar, &graph, under_way, OUTGOING) : NULL;
    for (const call *edge = graph.calls.items; edge < graph.calls.items + graph.calls.count; edge++) {
        if (edge->callee == NETFMT_NONE || !leads_there[edge->callee] || !edge->position ||
            amno_is_standard(grammar, edge->position) ||
            (is_within && edge->position != under_way && !is_within[edge->caller]))
            continue;
        // Each instance of a definition has a copy of its calls.
        if (!calls->count || calls->items[calls->count - 1] != edge->position) NETFMT_PUSH(*calls, edge->position);
    }
    free(leads_there);
    free(is_within);
    free(graph.calls.items);
    free((void *)graph.first);
}

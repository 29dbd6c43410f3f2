// The strongly connected components of a grammar's calls: the sets of relations that reach each other.
#pragma once

#include "netfmt/grammar.h"

typedef NETFMT_VECTOR(uint32_t) netfmt_numbers;

// Appends the relations that one calls or searches.
void netfmt_list_callees(const netfmt_relation *relation, netfmt_numbers *callees);

typedef struct {
    size_t count;
    uint32_t *order; // all relations, one component after another, callees first
    uint32_t *first; // for each relation, where its component begins in `order`
    bool *on_cycle;
} netfmt_components;

// With `of_rules`, only relations that have rules are taken to call any.
netfmt_components netfmt_find_components(const netfmt_grammar *grammar, bool of_rules);
void netfmt_free_components(netfmt_components *components);

// The members of the component that begins at this place.
static inline uint32_t netfmt_component_size(const netfmt_components *components, uint32_t first) {
    uint32_t end = first;
    while (end < components->count && components->first[components->order[end]] == first) end++;
    return end - first;
}

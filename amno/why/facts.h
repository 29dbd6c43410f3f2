// The graph in which a proof is sought. A *fact* is an element with frozen values that is known to hold. Expanding it
// finds *ways* in which it follows from other facts: instances of its rules, or the steps of a Closure.
#pragma once

#include "amno/why/inquiry.h"

typedef struct {
    uint32_t numbered;             // a bound on its frozen points
    uint32_t first_way, way_count; // once it is expanded
    bool is_expanded;
    bool is_partial; // it has ways that were not kept, or not found
    uint64_t age;    // see memo/ages.h
} amno_fact;

typedef struct {
    uint32_t fact, rule, count;
    const uint32_t *premises;
} amno_way;

// Zeroed but for its first field, a graph is empty.
typedef struct {
    amno_inquiry *inquiry;
    netfmt_interner keys; // number the facts: a subject, and then the values
    NETFMT_VECTOR(amno_fact) facts;
    NETFMT_VECTOR(amno_way) ways;
    netfmt_interner way_keys;
    uint32_t effort; // each step up allows an expansion several times as much
    netfmt_buffer key;
} amno_facts;

void amno_facts_free(amno_facts *graph);

// `places` pick the values, unless they are NULL.
uint32_t amno_fact_for(amno_facts *graph, amno_subject subject, const amno_value *values, const uint32_t *places,
                       uint32_t numbered);
void amno_expand_fact(amno_facts *graph, uint32_t fact);

static inline amno_subject amno_subject_of_fact(const amno_facts *graph, uint32_t fact) {
    return *(const amno_subject *)(const void *)graph->keys.keys.items[fact].data;
}
static inline const amno_value *amno_values_of_fact(const amno_facts *graph, uint32_t fact) {
    return (const amno_value *)(const void *)(graph->keys.keys.items[fact].data + sizeof(amno_subject));
}

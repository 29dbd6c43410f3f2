// The information-logic graph of a rule: which operators must follow which, and which may run at once.
//
// Operators are numbered from 0 as they are added. An arc leads to a higher number, and the operators under a choice
// follow it directly, alternative by alternative. Closures are made when a row is first asked for.
#pragma once

#include "netfmt/grammar.h"

// Against the arcs lie preimages, and along them visited sets.
typedef enum { AMNO_BEFORE, AMNO_AFTER, AMNO_SIDE_COUNT } amno_side;

typedef enum {
    AMNO_FOLLOWS,  // S: a path leads from the column to the row
    AMNO_PRECEDES, // its transpose
    AMNO_EXCLUDES, // L: they lie under different alternatives of one choice
    AMNO_CLASHES,  // M: any of these
} amno_matrix;

typedef struct {
    uint32_t alternative; // the innermost that it lies under, or NETFMT_NONE
    uint32_t end;         // past the operators under it
    uint32_t last_joined; // the newest operator that it has an arc to
} amno_operator;

typedef struct {
    uint32_t choice, place; // `place` counts that choice's alternatives from 0
    uint32_t first, end;
} amno_alternative;

// For each operator, its neighbours on one side.
typedef struct {
    NETFMT_VECTOR(size_t) ends;
    NETFMT_VECTOR(uint32_t) neighbours;
    uint64_t *closure;
} amno_links;

// All zeros is the empty graph. Nothing may be added once it has been asked a question.
typedef struct {
    NETFMT_VECTOR(amno_operator) operators;
    NETFMT_VECTOR(amno_alternative) alternatives;
    amno_links sides[AMNO_SIDE_COUNT];
} amno_graph;

typedef struct {
    const uint32_t *items;
    size_t count;
} amno_operators;

// Operators, tier by tier, rising within each. Free it with amno_free_tiers.
typedef struct {
    NETFMT_VECTOR(uint32_t) members;
    NETFMT_VECTOR(size_t) ends;
} amno_tiers;

uint32_t amno_add_operator(amno_graph *graph, uint32_t alternative);
uint32_t amno_add_alternative(amno_graph *graph, uint32_t choice, uint32_t place);
// An arc to the newest operator. A repeat is ignored.
void amno_add_arc(amno_graph *graph, uint32_t from);
void amno_free_graph(amno_graph *graph);

static inline uint32_t amno_operator_count(const amno_graph *graph) {
    return (uint32_t)graph->operators.count;
}

// Any other arc is an information arc.
static inline bool amno_is_logical_arc(const amno_graph *graph, uint32_t from, uint32_t to) {
    return to < graph->operators.items[from].end;
}

amno_operators amno_neighbours(amno_graph *graph, amno_side side, uint32_t number);

// Room for a row of a matrix, which the caller frees.
uint64_t *amno_new_row(const amno_graph *graph);
void amno_get_row(amno_graph *graph, amno_matrix matrix, uint32_t number, uint64_t *row);
static inline bool amno_row_has(const uint64_t *row, uint32_t column) {
    return row[column / 64] >> column % 64 & 1;
}

// The transitive visited set or preimage of an operator, by the least number of arcs.
amno_tiers amno_reach_of(amno_graph *graph, amno_side side, uint32_t number);
// The tier-parallel form: the earliest from preimages, the latest from visited sets.
amno_tiers amno_form_of(amno_graph *graph, amno_side side);
// The most operators of one tier that can run in one pass.
uint32_t amno_width_of(const amno_graph *graph, const amno_tiers *form);
// A longest path, as one tier.
amno_tiers amno_critical_path_of(amno_graph *graph);
void amno_free_tiers(amno_tiers *tiers);

static inline amno_operators amno_tier(const amno_tiers *tiers, size_t tier) {
    const size_t first = tier ? tiers->ends.items[tier - 1] : 0;
    return (amno_operators){tiers->members.items + first, tiers->ends.items[tier] - first};
}

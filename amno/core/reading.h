// The ways in which a system element can run: forwards, or backwards to one of its inputs.
#pragma once

#include "netfmt/grammar.h"

// `relation` on the element's points at the places `inputs`, giving the one at `output`.
typedef struct {
    netfmt_system relation;
    uint32_t count, inputs[NETFMT_MOST_SYSTEM_INPUTS];
    uint32_t output; // NETFMT_NONE for a test
} amno_reading;

// Reading 0 is the forward one, and reading n gives input n-1. False if there is no such reading.
static inline bool amno_reading_of(netfmt_system relation, uint32_t number, amno_reading *reading) {
    const netfmt_system_relation *row = &netfmt_system_relations[relation];
    if (number == 0) {
        *reading = (amno_reading){relation, row->inputs, {0, 1, 2}, row->outputs ? row->inputs : NETFMT_NONE};
        return true;
    }
    const netfmt_inverse inverse = row->inverses[number - 1];
    if (!inverse.places) return false;
    *reading = (amno_reading){inverse.relation, netfmt_system_relations[inverse.relation].inputs, {0}, number - 1};
    for (uint32_t i = 0; i < reading->count; i++) reading->inputs[i] = (uint32_t)(inverse.places[i] - '0');
    return true;
}

static inline bool amno_is_reversible(netfmt_system relation) {
    return netfmt_system_relations[relation].inverses[0].places;
}

// Whether a value of this kind is whole only when it is known, and may take heap.
static inline bool amno_is_deep_kind(char kind) {
    return kind == NETFMT_KIND_LIST || kind == NETFMT_KIND_MAP || kind == NETFMT_KIND_KNOWN;
}

static inline bool amno_needs_known(netfmt_system relation, uint32_t input) {
    return amno_is_deep_kind(netfmt_system_relations[relation].kinds[input]);
}

// Whether it has two inputs at most and takes no heap, as SYSTEM and its kin need. BUILTIN does the others.
static inline bool amno_fits_instruction(netfmt_system relation) {
    const netfmt_system_relation *row = &netfmt_system_relations[relation];
    return row->inputs <= 2 && !amno_is_deep_kind(row->kinds[row->inputs]);
}

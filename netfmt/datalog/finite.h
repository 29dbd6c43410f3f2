// Which relations are Datalog: all their values come whole from facts, tables or the points that a call knows. Such a
// relation has finitely many calls and answers, so remembering it always ends.
#pragma once

#include "netfmt/components.h"

// A wider relation is not looked at.
enum { NETFMT_WIDEST_DATALOG = 64 };

// Sets of places have a bit for each.
typedef struct {
    bool is_datalog;
    bool ends;         // it reaches no cycle, or only those of Datalog
    uint64_t grounds;  // every answer has a value here, whatever the call knows
    uint64_t needs;    // a test would wait for the caller, unless the call knows these
    bool ends_counted; // as `ends`, where no cycle is remembered by itself
    uint64_t descends; // it also ends if the call knows one of these, which each turn of its cycle takes apart
} netfmt_finiteness;

typedef struct {
    const netfmt_grammar *grammar;
    netfmt_components components;
    netfmt_finiteness *relations;
} netfmt_datalog;

netfmt_datalog netfmt_find_datalog(const netfmt_grammar *grammar);
void netfmt_free_datalog(netfmt_datalog *datalog);

// For each point of a rule of this relation: whether constants, or calls outside its cycle, give it a value. The caller
// frees them.
bool *netfmt_given_points(const netfmt_datalog *datalog, uint32_t relation, const netfmt_rule *rule);

static inline bool netfmt_stays_in_cycle(const netfmt_datalog *datalog, uint32_t caller,
                                         const netfmt_element *element) {
    return element->kind == NETFMT_CALL && datalog->components.first[element->id] == datalog->components.first[caller];
}

static inline uint64_t netfmt_first_places(uint32_t count) {
    return count < NETFMT_WIDEST_DATALOG ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline bool netfmt_has_place(uint64_t places, uint32_t place) {
    return place < NETFMT_WIDEST_DATALOG ? places >> place & 1 : places == UINT64_MAX;
}

// Nets as plain data: normalized rules, and the maps that say what compiled code still has to do.
#pragma once

#include "amno/core/value.h"

// What an element does. A netfmt_system stands for itself; relations of the grammar follow the last of these.
enum {
    AMNO_DIFFERENCE = NETFMT_SYSTEM_COUNT, // two points; tuples have been nested into one term each
    AMNO_EQUALITY,                         // two points
    AMNO_EACH,                             // a known list, and a point that is each of its items
    AMNO_RESUME_VISITED_SET,               // the state of a Closure or Distance, and the list of its outputs
    AMNO_LABEL,                            // a search of domains; see search/labelling.h
    AMNO_FETCH,                            // rows of a partitioned table; see memo/remote.h
    AMNO_FIRST_RELATION,
};

typedef enum {
    AMNO_FREE,
    AMNO_CONSTANT, // `word` is the value; a small compound also has `children`, so that it can be indexed
    AMNO_COMPOUND, // `word` is the header
    AMNO_SLOT,     // maps only: the value is in the slot numbered `word`
} amno_point_kind;

typedef struct {
    amno_point_kind kind;
    uint32_t child_count;
    amno_value word;
    const uint32_t *children;
} amno_point;

typedef struct {
    uint32_t operation, count;
    const uint32_t *points;
    amno_value position;
} amno_element;

typedef struct {
    uint32_t point_count, element_count, head_count, received_count;
    const amno_point *points; // children come before their parents
    const amno_element *elements;
    const uint32_t *head;     // a rule's inputs and outputs; in a map, the results still to be returned
    const uint32_t *received; // maps only: the free points that the call under way will return
    uint32_t substitutions;   // one, and one for each rule inlined
    bool may_fork;            // maps only: one of the elements could run elsewhere during the call under way
    size_t words;             // enough heap for an instance
} amno_net;

// A position fits a small integer; a line or column past its field is cut to the largest.
enum { AMNO_LINE_BITS = 25, AMNO_COLUMN_BITS = 18, AMNO_SOURCE_BITS = 17 };

static inline uint64_t amno_clamp_bits(uint64_t number, uint32_t bits) {
    return number >> bits ? (UINT64_C(1) << bits) - 1 : number;
}

static inline amno_value amno_pack_position(netfmt_position position) {
    const uint64_t line = amno_clamp_bits(position.source, AMNO_SOURCE_BITS) << AMNO_LINE_BITS |
                          amno_clamp_bits(position.line, AMNO_LINE_BITS);
    return (line << AMNO_COLUMN_BITS | amno_clamp_bits(position.column, AMNO_COLUMN_BITS)) << 3;
}

static inline netfmt_position amno_unpack_position(amno_value packed) {
    const uint64_t bits = packed >> 3;
    return (netfmt_position){.source = (uint32_t)(bits >> (AMNO_LINE_BITS + AMNO_COLUMN_BITS)),
                             .line = (uint32_t)(bits >> AMNO_COLUMN_BITS) & ((1U << AMNO_LINE_BITS) - 1),
                             .column = (uint32_t)bits & ((1U << AMNO_COLUMN_BITS) - 1)};
}

// A goal is an element on the heap: a header with its operation, its position, its span, and its points.
// A span of zero means that it is not begun; otherwise it holds the rules or rows that remain.
enum { AMNO_GOAL_POSITION = 1, AMNO_GOAL_SPAN, AMNO_GOAL_POINTS, AMNO_SPAN_BITS = 30 };

static inline amno_value amno_span(uint32_t from, uint32_t to) {
    return amno_small((int64_t)to << AMNO_SPAN_BITS | from);
}
static inline uint32_t amno_span_from(amno_value span) {
    return (uint32_t)amno_number(span) & ((1U << AMNO_SPAN_BITS) - 1);
}
static inline uint32_t amno_span_to(amno_value span) {
    return (uint32_t)(amno_number(span) >> AMNO_SPAN_BITS);
}

// In place of a span, for a call that is not begun, and waits until all its points are known. As a span it is empty.
#define AMNO_POSTED ((amno_value)1 << 3)

// The caller fills the points.
static inline amno_value amno_new_goal(amno_value **top, uint32_t operation, uint32_t count, amno_value position) {
    const amno_value goal = amno_new_compound(top, AMNO_HEADER(AMNO_GOAL, operation, count + AMNO_GOAL_POINTS - 1));
    amno_cells(goal)[AMNO_GOAL_POSITION] = position;
    amno_cells(goal)[AMNO_GOAL_SPAN] = 0;
    return goal;
}
static inline uint32_t amno_goal_operation(amno_value goal) {
    return amno_header_id(*amno_cells(goal));
}
static inline uint32_t amno_goal_count(amno_value goal) {
    return amno_header_size(*amno_cells(goal)) + 1 - AMNO_GOAL_POINTS;
}
static inline amno_value *amno_goal_points(amno_value goal) {
    return amno_cells(goal) + AMNO_GOAL_POINTS;
}
static inline amno_value amno_goal_position(amno_value goal) {
    return amno_cells(goal)[AMNO_GOAL_POSITION];
}
static inline amno_value amno_goal_span(amno_value goal) {
    return amno_cells(goal)[AMNO_GOAL_SPAN];
}

// A copy of the goal.
static inline amno_value amno_with_span(amno_value **top, amno_value goal, amno_value span) {
    const uint32_t count = amno_goal_count(goal);
    const amno_value copy = amno_new_goal(top, amno_goal_operation(goal), count, amno_goal_position(goal));
    memcpy(amno_goal_points(copy), amno_goal_points(goal), count * sizeof(amno_value));
    amno_cells(copy)[AMNO_GOAL_SPAN] = span;
    return copy;
}

// Sets `words`.
static inline void amno_measure_net(amno_net *net) {
    net->words = net->head_count;
    for (uint32_t i = 0; i < net->point_count; i++) net->words += 1 + net->points[i].child_count;
    for (uint32_t i = 0; i < net->element_count; i++) net->words += AMNO_GOAL_POINTS + 2 + net->elements[i].count;
}

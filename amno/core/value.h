// Values: 64-bit words with a tag in the low three bits.
//
//   000  a small integer, or an aligned C pointer that the collector must leave alone
//   001  a point: the address of a cell. An unbound cell holds its own address, so copying it gives the point
//   k10  a list: the address of two cells
//   k11  a node: the address of a header and its cells. Goals, records and frames are nodes too
//   100  a word: an atom, a header, a short decimal, or AMNO_WAITED
//   101  a box: a string, a big integer, a fraction or a Closure's state, off the heap
//
// `k` promises that the term is known, so that no walk need enter it. A known term may lack the promise, and may hold
// points that are bound.
#pragma once

#include "netfmt/decimal.h"
#include "netfmt/grammar.h"

#include <gmp.h>

#define AMNO_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define AMNO_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef uint64_t amno_value;
_Static_assert(sizeof(void *) == sizeof(amno_value), "values hold addresses");

enum {
    AMNO_SMALL = 0,
    AMNO_POINT = 1,
    AMNO_LIST = 2,
    AMNO_NODE = 3,
    AMNO_WORD = 4,
    AMNO_BOX = 5,
    AMNO_KNOWN = 4,
    AMNO_TAG_MASK = 7,
};

// A header is id:32 size:26 kind:3 100. An atom is the header of a constructor of size 0. A short decimal has
// its code in place of the id and the size.
typedef enum { AMNO_CONSTRUCTOR, AMNO_GOAL, AMNO_RECORD, AMNO_MARKER, AMNO_DECIMAL } amno_header_kind;
enum { AMNO_WORD_BITS = 6, AMNO_WORD_MASK = (1 << AMNO_WORD_BITS) - 1 }; // the tag and the kind
#define AMNO_HEADER(kind, id, size) \
    ((amno_value)(id) << 32 | (amno_value)(size) << 6 | (amno_value)(kind) << 3 | AMNO_WORD)
#define AMNO_NIL AMNO_HEADER(AMNO_CONSTRUCTOR, NETFMT_NIL, 0)
// A list has no header on the heap; this stands for it wherever constructors are compared.
#define AMNO_LIST_HEADER AMNO_HEADER(AMNO_CONSTRUCTOR, NETFMT_LCONS, 2)
// In place of its own address, in an unbound cell that elements wait for. The next cell lists them.
#define AMNO_WAITED AMNO_HEADER(AMNO_MARKER, 0, 0)
// No value at all.
#define AMNO_ABSENT AMNO_HEADER(AMNO_MARKER, 1, 0)

typedef enum {
    AMNO_STRING,
    AMNO_POSITIVE,
    AMNO_NEGATIVE,
    AMNO_FRACTION,
    AMNO_STATE,
    AMNO_BOX_KIND_COUNT
} amno_box_kind;

typedef struct {
    amno_box_kind kind;
    bool owned, marked; // one that no machine owns is shared by threads, and never written
    bool interned;      // no other that is has the same value; see memo/intern.h
    size_t length;      // in bytes
    uint64_t hash;
    mp_limb_t data[];
} amno_box;

static inline bool amno_is_small(amno_value value) {
    return (value & AMNO_TAG_MASK) == AMNO_SMALL;
}
static inline bool amno_is_point(amno_value value) {
    return (value & AMNO_TAG_MASK) == AMNO_POINT;
}
static inline bool amno_is_box(amno_value value) {
    return (value & AMNO_TAG_MASK) == AMNO_BOX;
}
static inline bool amno_is_list(amno_value value) {
    return (value & 3) == AMNO_LIST;
}
static inline bool amno_is_node(amno_value value) {
    return (value & 3) == AMNO_NODE;
}
static inline bool amno_is_compound(amno_value value) {
    return value & 2;
}
static inline bool amno_is_decimal(amno_value value) {
    return (value & AMNO_WORD_MASK) == AMNO_HEADER(AMNO_DECIMAL, 0, 0);
}
// An atom, or the header of a constructor.
static inline bool amno_is_constructor(amno_value word) {
    return (word & AMNO_WORD_MASK) == AMNO_HEADER(AMNO_CONSTRUCTOR, 0, 0);
}
// A small integer, a short decimal or an atom: equal to another value only if the words are equal.
static inline bool amno_is_immediate(amno_value value) {
    return (value & 3) == 0;
}
static inline bool amno_is_surely_known(amno_value value) {
    return amno_is_small(value) || (value & AMNO_KNOWN);
}

static inline amno_value amno_small(int64_t number) {
    return (amno_value)number << 3;
}
static inline int64_t amno_number(amno_value small) {
    return (int64_t)small >> 3;
}
static inline amno_value amno_decimal(uint64_t code) {
    return code << AMNO_WORD_BITS | AMNO_HEADER(AMNO_DECIMAL, 0, 0);
}
static inline uint64_t amno_code_in(amno_value decimal) {
    return decimal >> AMNO_WORD_BITS;
}
static inline amno_value amno_tagged(const void *address, amno_value tag) {
    return (uintptr_t)address + tag;
}
static inline void *amno_address(amno_value value, amno_value tag) {
    return (void *)(uintptr_t)(value - tag);
}
static inline amno_value *amno_cells(amno_value value) {
    return amno_address(value & ~(amno_value)AMNO_TAG_MASK, 0);
}
static inline amno_value *amno_cell_of(amno_value point) {
    return amno_address(point, AMNO_POINT);
}
static inline amno_box *amno_box_of(amno_value value) {
    return amno_address(value, AMNO_BOX);
}

static inline uint32_t amno_header_id(amno_value header) {
    return (uint32_t)(header >> 32);
}
static inline uint32_t amno_header_size(amno_value header) {
    return (uint32_t)header >> 6;
}
static inline amno_value amno_header_of(amno_value compound) {
    return amno_is_list(compound) ? AMNO_LIST_HEADER : *amno_cells(compound);
}
static inline amno_value *amno_children(amno_value compound) {
    return amno_cells(compound) + (compound & 1);
}
static inline uint32_t amno_child_count(amno_value compound) {
    return amno_header_size(amno_header_of(compound));
}

// Follows bound points; the result is a point only if it is unbound.
static inline amno_value amno_resolve(amno_value value) {
    while (amno_is_point(value)) {
        const amno_value next = *amno_cell_of(value);
        if (next == value || next == AMNO_WAITED) break;
        value = next;
    }
    return value;
}

// What FindRule indexes a bound value by. Values with different keys differ; boxes may share a key and differ.
static inline amno_value amno_key_of(amno_value value) {
    if (amno_is_compound(value)) return amno_header_of(value);
    return amno_is_box(value) ? amno_box_of(value)->hash << 3 | AMNO_BOX : value;
}

// These take cells from `*top`; the caller has made sure of the room.

static inline amno_value amno_new_point(amno_value **top) {
    amno_value *cell = (*top)++;
    return *cell = amno_tagged(cell, AMNO_POINT);
}

// The caller fills the children.
static inline amno_value amno_new_compound(amno_value **top, amno_value header) {
    amno_value *cells = *top;
    if (header == AMNO_LIST_HEADER) {
        *top += 2;
        return amno_tagged(cells, AMNO_LIST);
    }
    cells[0] = header;
    *top += 1 + amno_header_size(header);
    return amno_tagged(cells, AMNO_NODE);
}

static inline amno_value amno_new_list(amno_value **top, amno_value head, amno_value tail) {
    amno_value *cells = *top;
    cells[0] = head;
    cells[1] = tail;
    *top += 2;
    return amno_tagged(cells, AMNO_LIST);
}

static inline amno_value amno_head(amno_value list) {
    return amno_cells(list)[0];
}
static inline amno_value amno_tail(amno_value list) {
    return amno_cells(list)[1];
}

// The same compound, with the promise if its children all have it.
static inline amno_value amno_promise_if_known(amno_value compound) {
    const amno_value *children = amno_children(compound);
    for (uint32_t i = amno_child_count(compound); i-- > 0;)
        if (!amno_is_surely_known(children[i])) return compound;
    return compound | AMNO_KNOWN;
}

typedef NETFMT_VECTOR(amno_value) amno_values;
typedef NETFMT_VECTOR(uint32_t) amno_numbers;

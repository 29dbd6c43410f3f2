// Tables. One holds the calls of a relation that know the same points, each with its answers.
//
// A call's key is its known points, interned. If the other points are not all unbound and distinct, a last value gives
// their pattern, as a string of tokens. An answer is a row of the points that are not in the key. For all kinds but
// Memo only inputs are in a key, and the other inputs, which come first in a row, are its group.
#pragma once

#include "amno/memo/rows.h"

// The state of a call is one word, so a call with one answer of one value takes little more than the two values.
//
//   AMNO_NOT_EVALUATED, or another header of that kind, which names the machine that has the call under way
//   AMNO_ABSENT, for no answer
//   the address of an amno_row_list, tagged as a point
//   any other value: the only answer; AMNO_NIL if answers have no values
typedef struct {
    _Atomic amno_value state;
    amno_value key[];
} amno_call;

#define AMNO_NOT_EVALUATED AMNO_HEADER(AMNO_RECORD, 0, 0)

// `place` is among the open calls of the evaluation with that id.
static inline amno_value amno_under_way(uint32_t id, uint32_t place) {
    return AMNO_HEADER(AMNO_RECORD, place, id + 1);
}
static inline bool amno_is_complete(amno_value state) {
    return (state & AMNO_WORD_MASK) != AMNO_NOT_EVALUATED;
}
static inline amno_value amno_state_of(const amno_call *call) {
    return atomic_load_explicit(&call->state, memory_order_acquire);
}

typedef struct amno_call_slots {
    struct amno_call_slots *older;
    uint32_t mask;
    _Atomic uint32_t slots[]; // as in an amno_rows
} amno_call_slots;

enum { AMNO_FIRST_CALLS_BITS = 4, AMNO_CALL_CHUNKS = 33 - AMNO_FIRST_CALLS_BITS };

struct amno_memo_table {
    uint32_t operation, searched;
    netfmt_relation_kind kind;
    uint32_t span;      // the first points, which may be in a key
    const bool *is_key; // for each of those
    bool has_pattern;
    uint32_t key_width;
    uint32_t groups;             // points of the span that are not in the key
    uint32_t results;            // points of the relation searched that are not in the key
    uint32_t width;              // of an answer
    _Atomic bool lacks_defaults; // a call with more known points may have answers that it has not, so it covers none
    _Atomic bool stays_whole;    // a try at partitioning one of its calls has failed
    amno_memo_table *other;
    const amno_instruction *_Atomic entry; // of the relation searched, once it is compiled for the key and the results

    amno_call_slots *_Atomic slots;
    amno_value *chunks[AMNO_CALL_CHUNKS]; // of calls; each is twice as large as the one before

    atomic_flag lock; // for adding a call
    _Atomic uint32_t call_count;
    _Atomic uint64_t answer_count, answer_bytes; // of complete calls
};

static inline bool amno_is_best(const amno_memo_table *table) {
    return table->kind == NETFMT_LEAST || table->kind == NETFMT_GREATEST;
}

static inline uint32_t amno_span_of_keys(const amno_relation *relation) {
    return relation->source->kind == NETFMT_MEMO ? relation->count : relation->inputs;
}

static inline amno_memo_table *amno_first_table(const amno_program *program, uint32_t operation) {
    return atomic_load_explicit(&program->relations[operation].tables, memory_order_acquire);
}

// It is made if it is new.
amno_memo_table *amno_table_for(amno_program *program, uint32_t operation, const bool *is_key, bool has_pattern);
void amno_free_tables(amno_relation *relation);
// Those of its calls and their answers, but not of interned values.
uint64_t amno_bytes_of_table(const amno_memo_table *table);

// Calls are numbered from 0 as they come.
static inline amno_call *amno_call_at(const amno_memo_table *table, uint32_t number) {
    const uint64_t place = (uint64_t)number + (1 << AMNO_FIRST_CALLS_BITS);
    const uint32_t bits = 63 - (uint32_t)__builtin_clzll(place);
    return (amno_call *)(void *)(table->chunks[bits - AMNO_FIRST_CALLS_BITS] +
                                 (place ^ UINT64_C(1) << bits) * (1 + table->key_width));
}

// NULL if it is absent, or if another thread is adding to the table just now. It takes no lock.
static inline amno_call *amno_find_call(const amno_memo_table *table, const amno_value *key) {
    const amno_call_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    const uint64_t hash = amno_hash_words(key, table->key_width);
    const uint32_t mask = slots->mask, tag = amno_slot_tag(hash, mask);
    for (uint32_t at = (uint32_t)hash & mask;; at = (at + 1) & mask) {
        const uint32_t slot = atomic_load_explicit(&slots->slots[at], memory_order_acquire);
        if (!slot) return NULL;
        if ((slot & ~mask) != tag) continue;
        amno_call *call = amno_call_at(table, (slot & mask) - 1);
        if (amno_same_words(call->key, key, table->key_width)) return call;
    }
}

// Finds it, or adds it as not evaluated.
amno_call *amno_add_call(amno_machine *machine, amno_memo_table *table, const amno_value *key);

// Makes these the call's answers, unless another machine was first. True if the set itself was taken.
bool amno_complete_call(amno_machine *machine, amno_memo_table *table, amno_call *call, amno_rows *answers);

// Room for the answers of a call that holds them in its state.
typedef struct {
    amno_row_list list;
    amno_value cell;
} amno_lone_row;

static inline const amno_row_list *amno_answers_in(const amno_memo_table *table, amno_value state,
                                                   amno_lone_row *room) {
    if (amno_is_point(state)) return amno_address(state, AMNO_POINT);
    *room =
        (amno_lone_row){{.count = state != AMNO_ABSENT, .width = (uint16_t)table->width, .is_compact = true}, state};
    return &room->list;
}

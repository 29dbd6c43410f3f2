// What a Closure or Distance has reached: rows of known values, in the order found, encoded off the heap.
// Row 0 is the start, which is no result unless it is reached again.
#pragma once

#include "amno/builtin/row_index.h"
#include "amno/term/box.h"

// A row that is offered waits while its slot is fetched from memory.
enum { AMNO_MOST_OFFERS = 16 };

typedef struct {
    size_t end;
    uint64_t key;
} amno_offer;

typedef struct amno_visited_set {
    amno_state_head head;
    uint32_t operation;
    netfmt_buffer bytes;
    NETFMT_VECTOR(size_t) row_ends;
    NETFMT_VECTOR(size_t) tier_ends; // for each number of steps that is complete, how many rows take no more
    uint64_t *slots;                 // an open hash table
    size_t slot_count;
    NETFMT_VECTOR(amno_offer) offers; // their bytes follow the rows'
    amno_lookahead lookahead;
    size_t expanded, given; // rows whose steps have all been taken; rows that have been passed on
    bool seeks_row;
    netfmt_buffer sought;
    uint64_t most_steps;
    amno_value undecided; // a position, or AMNO_ABSENT
    bool finished;
    uint64_t quiet_since, patience; // substitutions when it last gave results, and how many it may make before more
    size_t charged;

    // See partition/. The leader's rows are only those that it has yet to give, which all take `steps`.
    struct amno_rounds *rounds;
    uint64_t steps;
    bool is_part, stays_whole;
    bool will_partition; // at the end of the step, or of the tier
    bool is_attended;    // it goes on only through the loop
} amno_visited_set;

static inline amno_visited_set *amno_visited_set_in(amno_box *box) {
    return (amno_visited_set *)box->data;
}

// A box with a visited set that has no rows.
amno_value amno_new_visited_set(amno_machine *machine, uint32_t operation);
// Frees what it holds, and leaves it finished.
void amno_free_visited_set(amno_machine *machine, amno_visited_set *visited);
// Frees those of the choices that a cut is about to drop. They all belong to inner searches.
void amno_free_visited_sets_above(amno_machine *machine, const amno_choice *kept);

// The bytes after the last row or offer will be a row, unless they are one already. Returns them.
netfmt_bytes amno_offer_row(amno_visited_set *visited);
// Forgets those bytes instead.
void amno_drop_row(amno_visited_set *visited);
// Decides on all offers, in their order.
void amno_add_rows(amno_machine *machine, amno_visited_set *visited);
// Leaves it only a start, which is empty.
void amno_empty_visited_set(amno_machine *machine, amno_visited_set *visited);
// For a leader: a row that is known to be new.
void amno_append_visited_row(amno_visited_set *visited, netfmt_bytes row);
netfmt_bytes amno_row_of(const amno_visited_set *visited, size_t row);
uint64_t amno_steps_to(const amno_visited_set *visited, size_t row);

// The relation's number; `expanded`, `given`, `most_steps`, `patience`; the sum of 1 if it is finished, 2 if it stays
// whole, 4 if it is a part, 8 if it has rounds and 16 if it has `steps`; 1 if it is undecided or 2 if by a type error,
// with a source, line and column, and else 0; whether it seeks a row, and that row; the tiers; its rounds and `steps`;
// and how many rows follow.
void amno_put_visited_set_head(const amno_visited_set *visited, netfmt_buffer *out);
// Reads the rows too, each as bytes, and calls `progress` after each unless that is NULL.
amno_value amno_get_visited_set(amno_machine *machine, netfmt_reader *reader, void (*progress)(void *context),
                                void *context);

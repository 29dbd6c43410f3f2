// What a Closure or Distance has reached: rows of known values, in the order found, encoded off the heap.
// Row 0 is the start, which is no result unless it is reached again.
#pragma once

#include "amno/machine.h"

typedef struct amno_image {
    uint32_t operation;
    netfmt_buffer bytes;
    NETFMT_VECTOR(size_t) row_ends;
    NETFMT_VECTOR(size_t) tier_ends; // for each number of steps that is complete, how many rows take no more
    uint64_t *slots;                 // an open hash table: part of a row's hash, and its number
    size_t slot_count;
    size_t expanded, given; // rows whose steps have all been taken; rows that have been passed on
    bool seeks_row;
    netfmt_buffer sought;
    uint64_t most_steps;
    amno_value undecided; // a position, or AMNO_ABSENT
    bool finished;
    uint64_t quiet_since, patience; // substitutions when it last gave results, and how many it may make before more
    size_t charged;
} amno_image;

static inline amno_image *amno_image_in(amno_box *box) {
    return (amno_image *)box->data;
}

// A box with an image that has no rows.
amno_value amno_new_image(amno_machine *machine, uint32_t operation);
// Frees what it holds, and leaves it finished.
void amno_free_image(amno_machine *machine, amno_image *image);

// Makes the bytes after the last row a row, unless it is there already; false then.
bool amno_add_row(amno_machine *machine, amno_image *image);
// Forgets the bytes after the last row.
void amno_drop_row(amno_image *image);
netfmt_bytes amno_row_of(const amno_image *image, size_t row);
uint64_t amno_steps_to(const amno_image *image, size_t row);

// The relation's number; `expanded`, `given`, `most_steps`, `patience` and `finished`; whether it is undecided, with a
// source, line and column if so; whether it seeks a row, and that row; the tiers; and the rows.
void amno_put_image(const amno_image *image, netfmt_buffer *out);
amno_value amno_get_image(amno_machine *machine, netfmt_reader *reader);

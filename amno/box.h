// Strings and big integers, which live off the heap.
#pragma once

#include "amno/machine.h"

// The size of a box with this many bytes of contents.
static inline size_t amno_box_bytes(size_t length) {
    return sizeof(amno_box) + (length + sizeof(mp_limb_t) - 1) / sizeof(mp_limb_t) * sizeof(mp_limb_t);
}

// The value of a constant, in a box of amno_box_bytes(its length).
amno_value amno_fill_box(amno_box *box, netfmt_constant constant);

// These make a box that the machine's collector owns.
amno_box *amno_new_box(amno_machine *machine, amno_box_kind kind, size_t length);
amno_value amno_new_constant(amno_machine *machine, netfmt_constant constant);
// Small if it can be.
amno_value amno_new_integer(amno_machine *machine, mpz_srcptr integer);
void amno_free_box(amno_machine *machine, amno_box *box);

// Appends the token of a string or a big integer.
void amno_put_box(netfmt_buffer *out, const amno_box *box);

static inline bool amno_is_string(amno_value value) {
    return amno_is_box(value) && amno_box_of(value)->kind == AMNO_STRING;
}
static inline bool amno_is_integer(amno_value value) {
    return amno_is_small(value) || (amno_is_box(value) && amno_box_of(value)->kind != AMNO_STRING);
}

// Any integer as GMP sees it, without a copy.
typedef struct {
    mpz_t integer;
    mp_limb_t limb;
} amno_integer_view;
mpz_srcptr amno_view_integer(amno_integer_view *view, amno_value integer);

// These comparisons note a step for each word that they may read.

int32_t amno_compare_integers(amno_machine *machine, mpz_srcptr left, mpz_srcptr right);
// Two integers, or two strings by code point: negative, zero or positive.
int32_t amno_compare_atomic(amno_machine *machine, amno_value left, amno_value right);

// For two values that are neither points nor compound.
static inline bool amno_same_atomic(amno_machine *machine, amno_value left, amno_value right) {
    if (left == right) return true;
    if (!amno_is_box(left) || !amno_is_box(right)) return false;
    const amno_box *a = amno_box_of(left), *b = amno_box_of(right);
    return a->hash == b->hash && a->kind == b->kind && amno_compare_atomic(machine, left, right) == 0;
}

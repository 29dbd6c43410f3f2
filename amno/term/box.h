// Values that live off the heap: strings, big integers and fractions, and the state of a Closure.
#pragma once

#include "amno/core/machine.h"

// The size of a box with this many bytes of contents.
static inline size_t amno_box_bytes(size_t length) {
    return sizeof(amno_box) + (length + sizeof(mp_limb_t) - 1) / sizeof(mp_limb_t) * sizeof(mp_limb_t);
}

// The value of a constant, in a box that lasts as long as the arena.
amno_value amno_keep_constant(netfmt_arena *arena, netfmt_constant constant);

// These make a box that the machine's collector owns.
amno_box *amno_new_box(amno_machine *machine, amno_box_kind kind, size_t length);
amno_value amno_new_constant(amno_machine *machine, netfmt_constant constant);
amno_value amno_new_big_integer(amno_machine *machine, mpz_srcptr integer);
amno_value amno_new_fraction(amno_machine *machine, mpq_srcptr fraction);
amno_value amno_copy_box(amno_machine *machine, const amno_box *box);

// The value of a new box, once its contents are written.
amno_value amno_seal_box(amno_box *box);
void amno_free_box(amno_machine *machine, amno_box *box);
void amno_free_spare_boxes(amno_machine *machine);

// An AMNO_STATE is no value, but the working state of an element. It begins so.
typedef struct {
    void (*release)(amno_machine *machine, amno_box *box); // frees what the state holds
} amno_state_head;

// Appends the token of a value.
void amno_put_box(netfmt_buffer *out, const amno_box *box);
// Appends its text, cut short if it holds more than `most_bytes`.
void amno_print_box(netfmt_buffer *out, const amno_box *box, size_t most_bytes);

static inline bool amno_is_box_of(amno_value value, amno_box_kind kind) {
    return amno_is_box(value) && amno_box_of(value)->kind == kind;
}
static inline bool amno_is_string(amno_value value) {
    return amno_is_box_of(value, AMNO_STRING);
}
static inline netfmt_bytes amno_text_of(amno_value string) {
    return (netfmt_bytes){(const uint8_t *)amno_box_of(string)->data, amno_box_of(string)->length};
}

// Makes `number` a view of a big integer or a fraction, which is only to be read.
void amno_view_box(mpq_ptr number, const amno_box *box);

// By their bytes, which for strings is by code point. It notes a step for each word that it may read.
int32_t amno_compare_boxes(amno_machine *machine, const amno_box *left, const amno_box *right);

// For two values that are neither points nor compound.
static inline bool amno_same_atomic(amno_machine *machine, amno_value left, amno_value right) {
    if (left == right) return true;
    if (!amno_is_box(left) || !amno_is_box(right)) return false;
    const amno_box *a = amno_box_of(left), *b = amno_box_of(right);
    return a->hash == b->hash && a->kind == b->kind && amno_compare_boxes(machine, a, b) == 0;
}

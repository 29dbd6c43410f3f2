// The tower of exact numbers. Each has one form: a small integer, a short decimal, or a box with a big integer or a
// fraction.
#pragma once

#include "amno/term/box.h"

static inline bool amno_is_integer(amno_value value) {
    return amno_is_small(value) || amno_is_box_of(value, AMNO_POSITIVE) || amno_is_box_of(value, AMNO_NEGATIVE);
}
static inline bool amno_is_number(amno_value value) {
    return amno_is_decimal(value) || amno_is_integer(value) || amno_is_box_of(value, AMNO_FRACTION);
}

// A small integer or a short decimal.
static inline bool amno_is_short(amno_value value) {
    return amno_is_small(value) || amno_is_decimal(value);
}
static inline netfmt_decimal amno_decimal_of(amno_value value) {
    return amno_is_small(value) ? (netfmt_decimal){amno_number(value), 0} : netfmt_decimal_of(amno_code_in(value));
}

// False if the number needs a box. The scale may be any.
static inline bool amno_make_short(netfmt_decimal decimal, amno_value *value) {
    decimal = netfmt_reduce_decimal(decimal);
    *value = decimal.scale ? amno_decimal(netfmt_decimal_code(decimal)) : amno_small(decimal.mantissa);
    return decimal.scale ? netfmt_is_short_decimal(decimal)
                         : decimal.mantissa >= NETFMT_SMALL_MIN && decimal.mantissa <= NETFMT_SMALL_MAX;
}

// Gives two short numbers one scale. False if a mantissa would overflow.
static inline bool amno_align(netfmt_decimal *a, netfmt_decimal *b) {
    netfmt_decimal *coarser = a->scale < b->scale ? a : b;
    const uint32_t scale = a->scale < b->scale ? b->scale : a->scale, shift = scale - coarser->scale;
    coarser->scale = scale;
    return !__builtin_mul_overflow(coarser->mantissa, netfmt_powers_of_ten[shift], &coarser->mantissa);
}

// Any number as GMP sees it, without a copy.
typedef struct {
    mpq_t number;
    mp_limb_t limbs[2];
} amno_number_view;
mpq_srcptr amno_view_number(amno_number_view *view, amno_value number);

static inline size_t amno_limbs_of(mpq_srcptr number) {
    return mpz_size(mpq_numref(number)) + mpz_size(mpq_denref(number));
}

// These make a box only if they must.
amno_value amno_new_integer(amno_machine *machine, mpz_srcptr integer);
amno_value amno_new_number(amno_machine *machine, mpq_srcptr number);
amno_value amno_successor(amno_machine *machine, amno_value integer);

// Negative, zero or positive. These note a step for each word that they may read.
int32_t amno_compare_rationals(amno_machine *machine, mpq_srcptr left, mpq_srcptr right);
int32_t amno_compare_numbers(amno_machine *machine, amno_value left, amno_value right);

// Two numbers, or two strings by code point.
static inline int32_t amno_compare_atomic(amno_machine *machine, amno_value left, amno_value right) {
    if (amno_is_small(left | right)) return ((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right);
    return amno_is_string(left) ? amno_compare_boxes(machine, amno_box_of(left), amno_box_of(right))
                                : amno_compare_numbers(machine, left, right);
}

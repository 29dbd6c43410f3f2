// The built-ins that round.
#include "amno/builtin/long_arithmetic.h"

#include "netfmt/fraction.h"

#include <stdlib.h>

enum { DIGITS_IN_A_LIMB = 19 }; // at least

static void round_down(mpq_ptr result, mpq_srcptr number, mpq_srcptr unused) {
    (void)unused;
    mpz_fdiv_q(mpq_numref(result), mpq_numref(number), mpq_denref(number));
    mpz_set_ui(mpq_denref(result), 1);
}

static void round_up(mpq_ptr result, mpq_srcptr fraction, mpq_srcptr unused) {
    round_down(result, fraction, unused);
    mpz_add_ui(mpq_numref(result), mpq_numref(result), 1);
}

static amno_outcome to_integer(amno_machine *machine, bool goes_up, amno_value input, amno_value *result) {
    if (amno_is_integer(input)) return amno_give_result(result, input);
    if (amno_is_decimal(input)) {
        const netfmt_decimal decimal = amno_decimal_of(input);
        const int64_t cut = decimal.mantissa / netfmt_powers_of_ten[decimal.scale];
        return amno_give_result(result, amno_small(cut - (decimal.mantissa < 0) + goes_up));
    }
    amno_number_view view;
    const mpq_srcptr number = amno_view_number(&view, input);
    const amno_long_operation operation = {NULL, goes_up ? round_up : round_down, AMNO_LIKE_A_PRODUCT,
                                           amno_limbs_of(number)};
    return amno_operate(machine, operation, number, number, result);
}

amno_outcome amno_builtin_floor(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return to_integer(machine, false, inputs[0], result);
}

amno_outcome amno_builtin_ceiling(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return to_integer(machine, true, inputs[0], result);
}

// Far enough left of its first digit, a number or its root rounds to 0; so places beyond those are cut to them.
static int64_t places_in(mpq_srcptr places, mpq_srcptr number) {
    const int64_t least = -1 - (int64_t)mpz_sizeinbase(mpq_numref(number), 10), most = (int64_t)AMNO_MOST_BITS;
    return mpq_cmp_si(places, least, 1) < 0  ? least
           : mpq_cmp_si(places, most, 1) > 0 ? most
                                             : mpz_get_si(mpq_numref(places));
}

// The number's numerator holds its digits.
static void place_point(mpq_ptr number, int64_t places) {
    mpz_set_ui(mpq_denref(number), 1);
    netfmt_shift_decimally(number, -places);
}

static void round_to(mpq_ptr result, mpq_srcptr number, mpq_srcptr places) {
    const int64_t count = places_in(places, number);
    mpq_set(result, number);
    netfmt_shift_decimally(result, count);
    netfmt_round_half_away(mpq_numref(result), result);
    place_point(result, count);
}

// The root of 4x, cut to an integer, is twice the root of x cut to halves; halving that upwards rounds it.
static void root_to(mpq_ptr result, mpq_srcptr number, mpq_srcptr places) {
    const int64_t count = places_in(places, number);
    mpq_set(result, number);
    netfmt_shift_decimally(result, 2 * count);
    mpz_ptr digits = mpq_numref(result);
    mpz_mul_2exp(digits, digits, 2);
    mpz_fdiv_q(digits, digits, mpq_denref(result));
    mpz_sqrt(digits, digits);
    mpz_cdiv_q_2exp(digits, digits, 1);
    place_point(result, count);
}

static amno_outcome by_gmp(amno_machine *machine, amno_rational_function *function, const amno_value *inputs,
                           amno_value *result) {
    amno_number_view views[2];
    const mpq_srcptr number = amno_view_number(&views[0], inputs[0]), places = amno_view_number(&views[1], inputs[1]);
    const size_t limbs = amno_limbs_of(number) + 2 * (size_t)llabs(places_in(places, number)) / DIGITS_IN_A_LIMB;
    return amno_operate(machine, (amno_long_operation){NULL, function, AMNO_LIKE_A_DIVISOR, limbs}, number, places,
                        result);
}

static bool round_short(netfmt_decimal decimal, int64_t places, amno_value *result) {
    if (places < 0) return false;
    if (places >= decimal.scale) return amno_make_short(decimal, result);
    const int64_t unit = netfmt_powers_of_ten[decimal.scale - places],
                  half = decimal.mantissa < 0 ? -unit / 2 : unit / 2;
    return amno_make_short((netfmt_decimal){(decimal.mantissa + half) / unit, (uint32_t)places}, result);
}

amno_outcome amno_builtin_round(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    if (amno_is_short(inputs[0]) && amno_is_small(inputs[1]) &&
        round_short(amno_decimal_of(inputs[0]), amno_number(inputs[1]), result))
        return AMNO_HOLDS;
    if (amno_is_integer(inputs[0]) && amno_compare_atomic(machine, inputs[1], amno_small(0)) >= 0)
        return amno_give_result(result, inputs[0]);
    return by_gmp(machine, round_to, inputs, result);
}

amno_outcome amno_builtin_sqrt(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    if (amno_compare_atomic(machine, inputs[0], amno_small(0)) < 0) return AMNO_OUTSIDE_DOMAIN;
    return by_gmp(machine, root_to, inputs, result);
}

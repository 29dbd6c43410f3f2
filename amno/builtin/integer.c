// The built-ins on integers alone. Instructions do most of those on small ones themselves.
#include "amno/builtin/long_arithmetic.h"

static amno_outcome by_gmp(amno_machine *machine, amno_integer_function *function, amno_arithmetic_cost cost,
                           const amno_value *inputs, amno_value *result) {
    amno_number_view views[2];
    const mpq_srcptr a = amno_view_number(&views[0], inputs[0]), b = amno_view_number(&views[1], inputs[1]);
    const size_t limbs = amno_limbs_of(a) + amno_limbs_of(b);
    return amno_operate(machine, (amno_long_operation){function, NULL, amno_cost_with(cost, a, b), limbs}, a, b,
                        result);
}

static bool are_small(const amno_value *inputs) {
    return amno_is_small(inputs[0] | inputs[1]);
}

// C's division cuts towards zero, which is one too high just when this holds.
static bool is_cut_upwards(int64_t a, int64_t b) {
    return a % b != 0 && (a < 0) != (b < 0);
}

amno_outcome amno_builtin_divide(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const int64_t a = amno_number(inputs[0]), b = amno_number(inputs[1]);
    if (b == 0) return AMNO_OUTSIDE_DOMAIN;
    if (are_small(inputs) && amno_make_short((netfmt_decimal){a / b - is_cut_upwards(a, b), 0}, result))
        return AMNO_HOLDS;
    return by_gmp(machine, mpz_fdiv_q, AMNO_LIKE_A_PRODUCT, inputs, result);
}

amno_outcome amno_builtin_modulo(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const int64_t a = amno_number(inputs[0]), b = amno_number(inputs[1]);
    if (b == 0) return AMNO_OUTSIDE_DOMAIN;
    if (are_small(inputs)) return amno_give_result(result, amno_small(a % b + (is_cut_upwards(a, b) ? b : 0)));
    return by_gmp(machine, mpz_fdiv_r, AMNO_LIKE_A_PRODUCT, inputs, result);
}

amno_outcome amno_builtin_gcd(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return by_gmp(machine, mpz_gcd, AMNO_LIKE_A_DIVISOR, inputs, result);
}

amno_outcome amno_builtin_bit_and(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return are_small(inputs) ? amno_give_result(result, inputs[0] & inputs[1])
                             : by_gmp(machine, mpz_and, AMNO_LIKE_A_SUM, inputs, result);
}

amno_outcome amno_builtin_bit_or(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return are_small(inputs) ? amno_give_result(result, inputs[0] | inputs[1])
                             : by_gmp(machine, mpz_ior, AMNO_LIKE_A_SUM, inputs, result);
}

amno_outcome amno_builtin_bit_xor(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return are_small(inputs) ? amno_give_result(result, inputs[0] ^ inputs[1])
                             : by_gmp(machine, mpz_xor, AMNO_LIKE_A_SUM, inputs, result);
}

static void shift_left(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    mpz_mul_2exp(result, a, amno_count_in(b));
}

static void shift_right(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    mpz_fdiv_q_2exp(result, a, amno_count_in(b));
}

static amno_outcome shift_by_gmp(amno_machine *machine, amno_integer_function *shift, const amno_value *inputs,
                                 amno_value *result) {
    amno_number_view views[2];
    const mpq_srcptr a = amno_view_number(&views[0], inputs[0]), b = amno_view_number(&views[1], inputs[1]);
    if (mpq_sgn(b) < 0) return AMNO_OUTSIDE_DOMAIN;
    const size_t growth = shift == shift_left && mpq_sgn(a) ? amno_count_in(mpq_numref(b)) / GMP_NUMB_BITS : 0;
    return amno_operate(machine, (amno_long_operation){shift, NULL, AMNO_LIKE_A_SUM, amno_limbs_of(a) + growth}, a, b,
                        result);
}

static bool is_short_shift(const amno_value *inputs) {
    return are_small(inputs) && inputs[1] < amno_small(63);
}

amno_outcome amno_builtin_shift_left(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    int64_t shifted = 0;
    if (is_short_shift(inputs) &&
        !__builtin_mul_overflow((int64_t)inputs[0], INT64_C(1) << amno_number(inputs[1]), &shifted))
        return amno_give_result(result, (amno_value)shifted);
    return shift_by_gmp(machine, shift_left, inputs, result);
}

amno_outcome amno_builtin_shift_right(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    if (is_short_shift(inputs))
        return amno_give_result(result, amno_small(amno_number(inputs[0]) >> amno_number(inputs[1])));
    return shift_by_gmp(machine, shift_right, inputs, result);
}

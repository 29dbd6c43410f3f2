// The built-ins on any numbers. Short ones are done in a word where they can be, and the rest by GMP.
#include "amno/builtin/long_arithmetic.h"

#include "netfmt/fraction.h"

// `on_integers` may be NULL. Fractions pay for their lowest terms, whatever the operation.
static amno_outcome by_gmp(amno_machine *machine, amno_integer_function *on_integers,
                           amno_rational_function *on_rationals, const amno_value *inputs, amno_value *result) {
    amno_number_view views[2];
    const mpq_srcptr a = amno_view_number(&views[0], inputs[0]), b = amno_view_number(&views[1], inputs[1]);
    const size_t left = amno_limbs_of(a), right = amno_limbs_of(b);
    amno_long_operation operation = {on_integers, NULL, AMNO_LIKE_A_SUM, left > right ? left : right};
    if (!on_integers || !netfmt_is_whole(a) || !netfmt_is_whole(b))
        operation = (amno_long_operation){NULL, on_rationals, amno_cost_with(AMNO_LIKE_A_DIVISOR, a, b), left + right};
    else if (on_integers == mpz_mul)
        operation = (amno_long_operation){mpz_mul, NULL, amno_cost_with(AMNO_LIKE_A_PRODUCT, a, b), left + right};
    return amno_operate(machine, operation, a, b, result);
}

static bool are_short(const amno_value *inputs) {
    return amno_is_short(inputs[0]) && amno_is_short(inputs[1]);
}

static inline bool add_short(const amno_value *inputs, int64_t sign, amno_value *result) {
    if (!are_short(inputs)) return false;
    netfmt_decimal a = amno_decimal_of(inputs[0]), b = amno_decimal_of(inputs[1]);
    b.mantissa *= sign;
    return amno_align(&a, &b) && !__builtin_add_overflow(a.mantissa, b.mantissa, &a.mantissa) &&
           amno_make_short(a, result);
}

amno_outcome amno_builtin_add(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return add_short(inputs, 1, result) ? AMNO_HOLDS : by_gmp(machine, mpz_add, mpq_add, inputs, result);
}

amno_outcome amno_builtin_subtract(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return add_short(inputs, -1, result) ? AMNO_HOLDS : by_gmp(machine, mpz_sub, mpq_sub, inputs, result);
}

amno_outcome amno_builtin_negate(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return amno_builtin_subtract(machine, (amno_value[]){amno_small(0), inputs[0]}, result);
}

amno_outcome amno_builtin_abs(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    if (amno_compare_atomic(machine, inputs[0], amno_small(0)) < 0) return amno_builtin_negate(machine, inputs, result);
    return amno_give_result(result, inputs[0]);
}

amno_outcome amno_builtin_min(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return amno_give_result(result, inputs[amno_compare_atomic(machine, inputs[0], inputs[1]) > 0]);
}

amno_outcome amno_builtin_max(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return amno_give_result(result, inputs[amno_compare_atomic(machine, inputs[0], inputs[1]) < 0]);
}

amno_outcome amno_builtin_multiply(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    if (are_short(inputs)) {
        const netfmt_decimal a = amno_decimal_of(inputs[0]), b = amno_decimal_of(inputs[1]);
        netfmt_decimal product = {.scale = a.scale + b.scale};
        if (!__builtin_mul_overflow(a.mantissa, b.mantissa, &product.mantissa) && amno_make_short(product, result))
            return AMNO_HOLDS;
    }
    return by_gmp(machine, mpz_mul, mpq_mul, inputs, result);
}

amno_outcome amno_builtin_ratio(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return inputs[1] == amno_small(0) ? AMNO_OUTSIDE_DOMAIN : by_gmp(machine, NULL, mpq_div, inputs, result);
}

// Of a power of the integer. Those of 0, 1 and -1 stay short.
static size_t power_limbs(mpz_srcptr base, uint64_t count) {
    uint64_t bits = mpz_sizeinbase(base, 2);
    if (bits == 1) return 1;
    return (__builtin_mul_overflow(bits, count, &bits) ? UINT64_MAX : bits) / GMP_NUMB_BITS + mpz_size(base);
}

static void raise_part(mpz_ptr result, mpz_srcptr base, uint64_t count) {
    mpz_pow_ui(result, base, mpz_sizeinbase(base, 2) > 1 || count < 2 ? count : 2 + count % 2);
}

static void raise_to(mpq_ptr result, mpq_srcptr base, mpq_srcptr exponent) {
    const uint64_t count = amno_count_in(mpq_numref(exponent));
    raise_part(mpq_numref(result), mpq_numref(base), count);
    raise_part(mpq_denref(result), mpq_denref(base), count);
}

amno_outcome amno_builtin_pow(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    amno_number_view views[2];
    const mpq_srcptr base = amno_view_number(&views[0], inputs[0]), exponent = amno_view_number(&views[1], inputs[1]);
    if (mpq_sgn(exponent) < 0) return AMNO_OUTSIDE_DOMAIN;
    const uint64_t count = amno_count_in(mpq_numref(exponent));
    const size_t limbs = power_limbs(mpq_numref(base), count) + power_limbs(mpq_denref(base), count);
    return amno_operate(machine, (amno_long_operation){NULL, raise_to, AMNO_LIKE_A_PRODUCT, limbs}, base, exponent,
                        result);
}

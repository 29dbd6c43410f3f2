#include "netfmt/number.h"

#include "netfmt/fraction.h"

netfmt_literal netfmt_pool_add_number(netfmt_pool *pool, const mpq_t number) {
    netfmt_decimal decimal;
    if (netfmt_is_whole(number) && netfmt_is_small_integer(mpq_numref(number)))
        return 2 * mpz_get_si(mpq_numref(number));
    if (netfmt_get_decimal(number, &decimal)) return netfmt_decimal_literal(netfmt_decimal_code(decimal));
    pool->scratch.count = 0;
    if (netfmt_is_whole(number)) {
        NETFMT_PUSH(pool->scratch, mpq_sgn(number) < 0 ? NETFMT_NEGATIVE : NETFMT_POSITIVE);
        netfmt_put_magnitude(&pool->scratch, mpq_numref(number));
    } else {
        NETFMT_PUSH(pool->scratch, NETFMT_FRACTION);
        netfmt_put_fraction_bytes(&pool->scratch, number);
    }
    return netfmt_pool_add_scratch(pool);
}

bool netfmt_pool_add_digits(netfmt_pool *pool, netfmt_bytes digits, int64_t exponent, bool negative,
                            netfmt_literal *literal) {
    if (exponent > NETFMT_EXPONENT_LIMIT || exponent < -NETFMT_EXPONENT_LIMIT - (int64_t)digits.length) return false;
    if (digits.length <= NETFMT_MOST_SCALE && exponent <= 0 && exponent >= -NETFMT_MOST_SCALE) {
        int64_t value = 0;
        for (size_t i = 0; i < digits.length; i++) value = 10 * value + (digits.data[i] - '0');
        if (netfmt_short_literal(negative ? -value : value, (uint32_t)-exponent, literal)) return true;
    }
    pool->scratch.count = 0;
    netfmt_put(&pool->scratch, digits.data, digits.length);
    NETFMT_PUSH(pool->scratch, 0);
    mpq_t number;
    mpq_init(number);
    mpz_set_str(mpq_numref(number), (const char *)pool->scratch.items, 10);
    if (negative) mpq_neg(number, number);
    if (exponent) netfmt_shift_decimally(number, exponent);
    *literal = netfmt_pool_add_number(pool, number);
    mpq_clear(number);
    return true;
}

void netfmt_pool_get_number(const netfmt_pool *pool, netfmt_literal literal, mpq_t number) {
    if (netfmt_literal_is_small(literal))
        mpq_set_si(number, literal / 2, 1);
    else if (netfmt_literal_is_decimal(literal))
        netfmt_set_decimal(number, netfmt_decimal_of(netfmt_code_in(literal)));
    else
        (void)netfmt_import_number(number, netfmt_pool_constant(pool, literal));
}

netfmt_literal netfmt_pool_negate(netfmt_pool *pool, netfmt_literal literal) {
    if (netfmt_literal_is_small(literal) && literal / 2 > NETFMT_SMALL_MIN) return -literal;
    mpq_t number;
    mpq_init(number);
    netfmt_pool_get_number(pool, literal, number);
    mpq_neg(number, number);
    literal = netfmt_pool_add_number(pool, number);
    mpq_clear(number);
    return literal;
}

bool netfmt_pool_is_integer(const netfmt_pool *pool, netfmt_literal literal) {
    if (!netfmt_literal_is_constant(literal)) return netfmt_literal_is_small(literal);
    const netfmt_constant_kind kind = netfmt_pool_constant(pool, literal).kind;
    return kind == NETFMT_POSITIVE || kind == NETFMT_NEGATIVE;
}

// Literals of numbers. A whole number is an integer, however it was written.
#pragma once

#include "netfmt/decimal.h"
#include "netfmt/literals.h"

// The most zeros that an exponent may stand for, so that a few bytes cannot ask for a huge number.
enum { NETFMT_EXPONENT_LIMIT = 1000 };

// The literal of mantissa / 10^scale. False if that needs room in a pool.
static inline bool netfmt_short_literal(int64_t mantissa, uint32_t scale, netfmt_literal *literal) {
    const netfmt_decimal decimal = netfmt_reduce_decimal((netfmt_decimal){mantissa, scale});
    if (decimal.scale ? !netfmt_is_short_decimal(decimal)
                      : decimal.mantissa < NETFMT_SMALL_MIN || decimal.mantissa > NETFMT_SMALL_MAX)
        return false;
    *literal = decimal.scale ? netfmt_decimal_literal(netfmt_decimal_code(decimal)) : 2 * decimal.mantissa;
    return true;
}

// The literal of digits * 10^exponent; `digits` are one or more of 0 to 9. False if the exponent is past the limit.
bool netfmt_pool_add_digits(netfmt_pool *pool, netfmt_bytes digits, int64_t exponent, bool negative,
                            netfmt_literal *literal);
netfmt_literal netfmt_pool_add_number(netfmt_pool *pool, const mpq_t number);

// For these the literal must be no string.
netfmt_literal netfmt_pool_negate(netfmt_pool *pool, netfmt_literal literal);
void netfmt_pool_get_number(const netfmt_pool *pool, netfmt_literal literal, mpq_t number);
bool netfmt_pool_is_integer(const netfmt_pool *pool, netfmt_literal literal);

#include "netfmt/literals.h"

#include "netfmt/answer_string.h"
#include "netfmt/integer.h"

#include <stdlib.h>

enum { SMALL_DIGITS = 18 }; // every number of this many digits is small

static netfmt_literal add_scratch(netfmt_pool *pool) {
    return 2 * (netfmt_literal)netfmt_intern(&pool->constants, pool->scratch.items, pool->scratch.count) + 1;
}

netfmt_literal netfmt_pool_add(netfmt_pool *pool, netfmt_constant constant) {
    pool->scratch.count = 0;
    NETFMT_PUSH(pool->scratch, (uint8_t)constant.kind);
    netfmt_put(&pool->scratch, constant.bytes.data, constant.bytes.length);
    return add_scratch(pool);
}

netfmt_literal netfmt_pool_add_integer(netfmt_pool *pool, const mpz_t integer) {
    if (netfmt_is_small_integer(integer)) return 2 * mpz_get_si(integer);
    pool->scratch.count = 0;
    NETFMT_PUSH(pool->scratch, mpz_sgn(integer) < 0 ? NETFMT_NEGATIVE : NETFMT_POSITIVE);
    netfmt_put_magnitude(&pool->scratch, integer);
    return add_scratch(pool);
}

netfmt_literal netfmt_pool_add_decimal(netfmt_pool *pool, netfmt_bytes digits, bool negative) {
    if (digits.length <= SMALL_DIGITS) {
        int64_t value = 0;
        for (size_t i = 0; i < digits.length; i++) value = 10 * value + (digits.data[i] - '0');
        return 2 * (negative ? -value : value);
    }
    pool->scratch.count = 0;
    netfmt_put(&pool->scratch, digits.data, digits.length);
    NETFMT_PUSH(pool->scratch, 0);
    mpz_t integer;
    mpz_init_set_str(integer, (const char *)pool->scratch.items, 10);
    if (negative) mpz_neg(integer, integer);
    const netfmt_literal literal = netfmt_pool_add_integer(pool, integer);
    mpz_clear(integer);
    return literal;
}

netfmt_constant netfmt_pool_constant(const netfmt_pool *pool, netfmt_literal literal) {
    const netfmt_bytes key = pool->constants.keys.items[literal / 2];
    return (netfmt_constant){key.data[0], {key.data + 1, key.length - 1}};
}

bool netfmt_pool_is_string(const netfmt_pool *pool, netfmt_literal literal) {
    return !netfmt_literal_is_small(literal) && netfmt_pool_constant(pool, literal).kind == NETFMT_STRING;
}

static void import_integer(mpz_t integer, netfmt_constant constant) {
    netfmt_import_integer(integer, constant.kind == NETFMT_NEGATIVE, constant.bytes);
}

void netfmt_pool_get_integer(const netfmt_pool *pool, netfmt_literal literal, mpz_t integer) {
    if (netfmt_literal_is_small(literal))
        mpz_set_si(integer, literal / 2);
    else
        import_integer(integer, netfmt_pool_constant(pool, literal));
}

void netfmt_pool_free(netfmt_pool *pool) {
    netfmt_interner_free(&pool->constants);
    free(pool->scratch.items);
    *pool = (netfmt_pool){0};
}

void netfmt_put_constant(netfmt_buffer *out, netfmt_constant constant) {
    if (constant.kind == NETFMT_STRING) {
        (void)netfmt_put_quoted(out, constant.bytes);
        return;
    }
    mpz_t integer;
    mpz_init(integer);
    import_integer(integer, constant);
    netfmt_put_integer(out, integer);
    mpz_clear(integer);
}

// Makes literals, so that equal values are equal literals.
#pragma once

#include "netfmt/interner.h"

#include <gmp.h>

typedef NETFMT_VECTOR(netfmt_literal) netfmt_cells;

// All zeros is the empty pool. A literal that is not small indexes the pool, as in a grammar it indexes `constants`.
typedef struct {
    netfmt_interner constants; // each key is the kind, in a byte, and then the constant's bytes
    netfmt_buffer scratch;
} netfmt_pool;

static inline bool netfmt_literal_is_small(netfmt_literal literal) {
    return (literal & 1) == 0;
}

netfmt_literal netfmt_pool_add(netfmt_pool *pool, netfmt_constant constant);
netfmt_literal netfmt_pool_add_integer(netfmt_pool *pool, const mpz_t integer);
// `digits` are one or more of 0 to 9.
netfmt_literal netfmt_pool_add_decimal(netfmt_pool *pool, netfmt_bytes digits, bool negative);

// The literal must not be small.
netfmt_constant netfmt_pool_constant(const netfmt_pool *pool, netfmt_literal literal);
bool netfmt_pool_is_string(const netfmt_pool *pool, netfmt_literal literal);
void netfmt_pool_get_integer(const netfmt_pool *pool, netfmt_literal literal, mpz_t integer);
void netfmt_pool_free(netfmt_pool *pool);

// Appends a string or a big integer as S-FLOGOL writes it.
void netfmt_put_constant(netfmt_buffer *out, netfmt_constant constant);

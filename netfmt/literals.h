// Makes literals, so that equal values are equal literals.
#pragma once

#include "netfmt/interner.h"

#include <gmp.h>

typedef NETFMT_VECTOR(netfmt_literal) netfmt_cells;

// All zeros is the empty pool. The literal of a constant indexes the pool, as in a grammar it indexes `constants`.
typedef struct {
    netfmt_interner constants; // each key is the kind, in a byte, and then the constant's bytes
    netfmt_buffer scratch;
} netfmt_pool;

netfmt_literal netfmt_pool_add(netfmt_pool *pool, netfmt_constant constant);
// Adds the key that `scratch` holds.
netfmt_literal netfmt_pool_add_scratch(netfmt_pool *pool);

// The literal must be that of a constant.
netfmt_constant netfmt_pool_constant(const netfmt_pool *pool, netfmt_literal literal);
bool netfmt_pool_is_string(const netfmt_pool *pool, netfmt_literal literal);
// Makes the cells those of another pool, and returns their count.
size_t netfmt_pool_move(const netfmt_pool *from, netfmt_cells *cells, netfmt_pool *to);
void netfmt_pool_free(netfmt_pool *pool);

// These append a value as S-FLOGOL writes it. The second takes a literal that is no constant's.
void netfmt_put_constant(netfmt_buffer *out, netfmt_constant constant);
void netfmt_put_short_literal(netfmt_buffer *out, netfmt_literal literal);

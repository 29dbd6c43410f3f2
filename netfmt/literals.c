#include "netfmt/literals.h"

#include "netfmt/answer_string.h"
#include "netfmt/fraction.h"

#include <inttypes.h>
#include <stdlib.h>

netfmt_literal netfmt_pool_add_scratch(netfmt_pool *pool) {
    return 2 * (netfmt_literal)netfmt_intern(&pool->constants, pool->scratch.items, pool->scratch.count) + 1;
}

netfmt_literal netfmt_pool_add(netfmt_pool *pool, netfmt_constant constant) {
    pool->scratch.count = 0;
    NETFMT_PUSH(pool->scratch, (uint8_t)constant.kind);
    netfmt_put(&pool->scratch, constant.bytes.data, constant.bytes.length);
    return netfmt_pool_add_scratch(pool);
}

netfmt_constant netfmt_pool_constant(const netfmt_pool *pool, netfmt_literal literal) {
    const netfmt_bytes key = pool->constants.keys.items[literal / 2];
    return (netfmt_constant){key.data[0], {key.data + 1, key.length - 1}};
}

bool netfmt_pool_is_string(const netfmt_pool *pool, netfmt_literal literal) {
    return netfmt_literal_is_constant(literal) && netfmt_pool_constant(pool, literal).kind == NETFMT_STRING;
}

size_t netfmt_pool_move(const netfmt_pool *from, netfmt_cells *cells, netfmt_pool *to) {
    for (size_t i = 0; i < cells->count; i++)
        if (netfmt_literal_is_constant(cells->items[i]))
            cells->items[i] = netfmt_pool_add(to, netfmt_pool_constant(from, cells->items[i]));
    return cells->count;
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
    mpq_t number;
    mpq_init(number);
    (void)netfmt_import_number(number, constant);
    netfmt_put_number(out, number, NETFMT_EXACTLY);
    mpq_clear(number);
}

void netfmt_put_short_literal(netfmt_buffer *out, netfmt_literal literal) {
    if (netfmt_literal_is_small(literal))
        netfmt_put_format(out, "%" PRId64, literal / 2);
    else
        netfmt_put_decimal(out, netfmt_decimal_of(netfmt_code_in(literal)));
}

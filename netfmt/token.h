// How a value is stored in answers and packed nets: a token, then those of a constructor's inputs.
//
// A token is one unsigned number, its kind in the low three bits. An answer is its inputs and outputs, and then, to
// the end of its bytes, its difference edges: each is a count of bindings, then for each a point's number and a value.
// Points are numbered from 0 in order of first appearance. Edges are in solved form, sorted by their bytes, and not
// repeated. So two answers have the same bytes exactly when they print as the same line.
#pragma once

#include "netfmt/grammar.h"

typedef enum {
    NETFMT_TOKEN_SMALL,       // the integer, zigzagged; NETFMT_SMALL_MIN to NETFMT_SMALL_MAX
    NETFMT_TOKEN_CONSTRUCTOR, // its index in the grammar
    NETFMT_TOKEN_POINT,       // the number of an unbound point
    NETFMT_TOKEN_CONSTANT,    // a netfmt_constant_kind; the length and bytes of a netfmt_constant follow
    NETFMT_TOKEN_SHARED,      // packed nets only: the number of a value given earlier
    NETFMT_TOKEN_DECIMAL,     // the code of a short decimal, as in netfmt/decimal.h
    NETFMT_TOKEN_CELL,        // packed nets only: see amno/codec/term_block.h
    NETFMT_TOKEN_KEPT,        // packed nets only: 0 before a constant that gets the next number, or that number, from 1
} netfmt_token_kind;

enum { NETFMT_TOKEN_BITS = 3, NETFMT_TOKEN_MASK = 7 };

static inline void netfmt_put_token(netfmt_buffer *out, netfmt_token_kind kind, uint64_t payload) {
    netfmt_put_unsigned(out, payload << NETFMT_TOKEN_BITS | kind);
}

typedef struct {
    netfmt_token_kind kind;
    uint64_t payload;
    netfmt_bytes bytes; // of a constant
} netfmt_token;

// Checks only that the bytes are there, not that the kind and payload make sense.
static inline netfmt_token netfmt_get_token(netfmt_reader *in) {
    const uint64_t code = netfmt_get_unsigned(in);
    const netfmt_token_kind kind = (netfmt_token_kind)(code & NETFMT_TOKEN_MASK);
    return (netfmt_token){kind, code >> NETFMT_TOKEN_BITS,
                          kind == NETFMT_TOKEN_CONSTANT ? netfmt_get_bytes(in) : (netfmt_bytes){0}};
}

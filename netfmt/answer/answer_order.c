// No value's key begins another's, so keys can be joined, and inverting their bytes reverses their order.
//
// A number is its continued fraction. Each term is a length and then its bytes from the highest. A larger term at an
// odd place makes a smaller number, so those are inverted. The fraction ends with a term that is larger than any.
#include "netfmt/answer/answer_order.h"

#include "netfmt/fraction.h"
#include "netfmt/token.h"

#include <stdlib.h>

typedef enum { POINT, NUMBER, STRING, CONSTRUCTOR } value_class;
// The first byte of a term that is not negative.
enum { SHORT_TERM = 0x80, LONG_TERM = 0xFE, ENDLESS_TERM = 0xFF };

struct netfmt_orderer {
    netfmt_signature signature;
    netfmt_places places;
    uint32_t *ranks; // of the constructors
    size_t *ends;    // of each place's key in `keys`, from 1
    netfmt_buffer keys, key;
    mpq_t number;
    mpz_t term;
};

netfmt_orderer *netfmt_orderer_new(netfmt_signature signature, const netfmt_places *places) {
    netfmt_orderer *orderer = netfmt_allocate(1, sizeof *orderer);
    orderer->signature = signature;
    orderer->places = *places;
    orderer->ranks = netfmt_allocate(signature.constructor_count, sizeof *orderer->ranks);
    netfmt_rank_constructors(signature.constructors, signature.constructor_count, orderer->ranks);
    orderer->ends = netfmt_allocate((size_t)signature.inputs + signature.outputs + 1, sizeof *orderer->ends);
    mpq_init(orderer->number);
    mpz_init(orderer->term);
    return orderer;
}

void netfmt_orderer_free(netfmt_orderer *orderer) {
    if (!orderer) return;
    free(orderer->ranks);
    free(orderer->ends);
    free(orderer->keys.items);
    free(orderer->key.items);
    mpq_clear(orderer->number);
    mpz_clear(orderer->term);
    free(orderer);
}

static void invert_from(netfmt_buffer *out, size_t start) {
    for (size_t i = start; i < out->count; i++) out->items[i] = (uint8_t)~out->items[i];
}

static void put_highest_first(netfmt_buffer *out, uint64_t number, size_t length) {
    NETFMT_RESERVE(*out, length);
    while (length--) out->items[out->count++] = (uint8_t)(number >> 8 * length);
}

static void put_term(netfmt_buffer *out, int64_t term, bool is_inverted) {
    const size_t start = out->count;
    const uint64_t magnitude = (uint64_t)(term < 0 ? -term : term);
    const size_t length = magnitude ? (size_t)(71 - __builtin_clzll(magnitude)) / 8 : 0;
    NETFMT_PUSH(*out, (uint8_t)(SHORT_TERM + length));
    put_highest_first(out, magnitude, length);
    if (is_inverted != (term < 0)) invert_from(out, start);
}

static void put_long_term(netfmt_buffer *out, mpz_srcptr term, bool is_inverted) {
    const size_t start = out->count, length = mpz_sgn(term) ? netfmt_magnitude_length(term) : 0;
    const bool is_long = length >= LONG_TERM - SHORT_TERM;
    NETFMT_PUSH(*out, is_long ? LONG_TERM : (uint8_t)(SHORT_TERM + length));
    if (is_long) put_highest_first(out, length, sizeof(uint64_t));
    NETFMT_RESERVE(*out, length);
    mpz_export(out->items + out->count, NULL, 1, 1, 1, 0, term);
    out->count += length;
    if (is_inverted != (mpz_sgn(term) < 0)) invert_from(out, start);
}

static void put_short_number(netfmt_buffer *out, int64_t above, int64_t below) {
    bool is_odd = false;
    for (; below; is_odd = !is_odd) {
        const int64_t term = above / below - (above % below < 0), rest = above - term * below;
        put_term(out, term, is_odd);
        above = below;
        below = rest;
    }
    NETFMT_PUSH(*out, is_odd ? 0 : ENDLESS_TERM);
}

static void put_long_number(netfmt_orderer *orderer, netfmt_constant constant) {
    mpz_ptr above = mpq_numref(orderer->number), below = mpq_denref(orderer->number);
    (void)netfmt_import_number(orderer->number, constant);
    bool is_odd = false;
    for (; mpz_sgn(below); is_odd = !is_odd) {
        mpz_fdiv_qr(orderer->term, above, above, below);
        put_long_term(&orderer->keys, orderer->term, is_odd);
        mpz_swap(above, below);
    }
    mpz_set_ui(below, 1);
    NETFMT_PUSH(orderer->keys, is_odd ? 0 : ENDLESS_TERM);
}

// UTF-8 has no byte 0xFF, so each can move up to leave 0 for the end.
static void put_string(netfmt_buffer *out, netfmt_bytes string) {
    NETFMT_RESERVE(*out, string.length + 1);
    for (size_t i = 0; i < string.length; i++) out->items[out->count++] = (uint8_t)(string.data[i] + 1);
    out->items[out->count++] = 0;
}

// Returns how many inputs follow.
static uint32_t put_token(netfmt_orderer *orderer, netfmt_token token) {
    netfmt_buffer *out = &orderer->keys;
    const bool is_string = token.kind == NETFMT_TOKEN_CONSTANT && token.payload == NETFMT_STRING;
    const value_class class = token.kind == NETFMT_TOKEN_POINT         ? POINT
                              : token.kind == NETFMT_TOKEN_CONSTRUCTOR ? CONSTRUCTOR
                              : is_string                              ? STRING
                                                                       : NUMBER;
    NETFMT_PUSH(*out, (uint8_t) class);
    if (class == CONSTRUCTOR) {
        put_term(out, orderer->ranks[token.payload], false);
        return orderer->signature.constructors[token.payload].inputs;
    }
    if (class == POINT) {
        put_term(out, (int64_t)token.payload, false);
    } else if (class == STRING) {
        put_string(out, token.bytes);
    } else if (token.kind == NETFMT_TOKEN_SMALL) {
        put_term(out, netfmt_unzigzag(token.payload), false);
        NETFMT_PUSH(*out, 0);
    } else if (token.kind == NETFMT_TOKEN_DECIMAL) {
        const netfmt_decimal decimal = netfmt_decimal_of(token.payload);
        put_short_number(out, decimal.mantissa, netfmt_powers_of_ten[decimal.scale]);
    } else {
        put_long_number(orderer, (netfmt_constant){(netfmt_constant_kind)token.payload, token.bytes});
    }
    return 0;
}

static void copy_key(netfmt_orderer *orderer, uint32_t place) {
    const size_t *ends = orderer->ends;
    netfmt_put(&orderer->key, orderer->keys.items + ends[place - 1], ends[place] - ends[place - 1]);
}

static bool is_listed(const netfmt_places *places, uint32_t place) {
    for (uint32_t i = 0; i < places->count; i++)
        if (places->items[i] == place) return true;
    return false;
}

netfmt_bytes netfmt_key_of_answer(netfmt_orderer *orderer, netfmt_bytes answer) {
    const netfmt_places *places = &orderer->places;
    const uint32_t width = orderer->signature.inputs + orderer->signature.outputs;
    netfmt_reader in = netfmt_reader_of(answer);
    orderer->keys.count = orderer->key.count = 0;
    for (uint32_t place = 1; place <= width; orderer->ends[place++] = orderer->keys.count)
        for (uint64_t owed = 1; owed; owed--) owed += put_token(orderer, netfmt_get_token(&in));
    for (uint32_t i = 0; i < places->count; i++) {
        const size_t start = orderer->key.count;
        copy_key(orderer, places->items[i]);
        if (places->descending >> i & 1) invert_from(&orderer->key, start);
    }
    for (uint32_t place = 1; place <= width; place++)
        if (!is_listed(places, place)) copy_key(orderer, place);
    netfmt_put(&orderer->key, in.at, netfmt_remaining(&in));
    return netfmt_bytes_of(&orderer->key);
}

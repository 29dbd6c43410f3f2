// Short decimals: numbers such as 12.5 that fit a word, so that money needs no allocation. Literals, tokens and the
// machine's values all hold the same code.
#pragma once

#include "netfmt/bytes.h"

// The number mantissa / 10^scale.
typedef struct {
    int64_t mantissa;
    uint32_t scale;
} netfmt_decimal;

enum { NETFMT_MOST_SCALE = 18, NETFMT_SCALE_BITS = 5, NETFMT_MANTISSA_BITS = 53 };

extern const int64_t netfmt_powers_of_ten[NETFMT_MOST_SCALE + 1];

// The same number, with the least scale.
static inline netfmt_decimal netfmt_reduce_decimal(netfmt_decimal decimal) {
    for (; decimal.scale && decimal.mantissa % 10 == 0; decimal.scale--) decimal.mantissa /= 10;
    return decimal;
}

// Of a reduced decimal. A whole number is an integer, never a short decimal.
static inline bool netfmt_is_short_decimal(netfmt_decimal decimal) {
    return decimal.scale >= 1 && decimal.scale <= NETFMT_MOST_SCALE &&
           netfmt_zigzag(decimal.mantissa) >> NETFMT_MANTISSA_BITS == 0;
}

// The zigzagged mantissa, then the scale: 58 bits, and equal only for equal numbers.
static inline uint64_t netfmt_decimal_code(netfmt_decimal decimal) {
    return netfmt_zigzag(decimal.mantissa) << NETFMT_SCALE_BITS | decimal.scale;
}

static inline netfmt_decimal netfmt_decimal_of(uint64_t code) {
    return (netfmt_decimal){netfmt_unzigzag(code >> NETFMT_SCALE_BITS), code & ((1U << NETFMT_SCALE_BITS) - 1)};
}

static inline bool netfmt_is_decimal_code(uint64_t code) {
    const netfmt_decimal decimal = netfmt_decimal_of(code);
    return netfmt_is_short_decimal(decimal) && decimal.mantissa % 10 != 0;
}

// As in -0.25. The scale is 1 to NETFMT_MOST_SCALE.
void netfmt_put_decimal(netfmt_buffer *out, netfmt_decimal decimal);

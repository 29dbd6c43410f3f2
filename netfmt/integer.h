// Big integers, between GMP and the formats. Every format has a magnitude's bytes from the lowest to the highest.
#pragma once

#include "netfmt/grammar.h"

#include <gmp.h>

static inline bool netfmt_is_small_integer(mpz_srcptr integer) {
    return mpz_cmp_si(integer, NETFMT_SMALL_MIN) >= 0 && mpz_cmp_si(integer, NETFMT_SMALL_MAX) <= 0;
}

// The integer must not be zero.
static inline size_t netfmt_magnitude_length(mpz_srcptr integer) {
    return (mpz_sizeinbase(integer, 2) + 7) / 8;
}

void netfmt_put_magnitude(netfmt_buffer *out, mpz_srcptr integer);
void netfmt_import_integer(mpz_ptr integer, bool is_negative, netfmt_bytes magnitude);
// In decimal.
void netfmt_put_integer(netfmt_buffer *out, mpz_srcptr integer);

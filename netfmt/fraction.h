// Numbers of any size, between GMP and the formats. Every mpq here is in lowest terms.
#pragma once

#include "netfmt/decimal.h"
#include "netfmt/integer.h"

static inline bool netfmt_is_whole(mpq_srcptr number) {
    return mpz_cmp_ui(mpq_denref(number), 1) == 0;
}

void netfmt_set_decimal(mpq_ptr number, netfmt_decimal decimal);
// False unless the number is a short decimal.
bool netfmt_get_decimal(mpq_srcptr number, netfmt_decimal *decimal);

// Appends the bytes of a NETFMT_FRACTION, of which there are netfmt_fraction_length.
void netfmt_put_fraction_bytes(netfmt_buffer *out, mpq_srcptr fraction);
size_t netfmt_fraction_length(mpq_srcptr fraction);
// The number in a constant that is no string. False unless the bytes are the one way to write it.
bool netfmt_import_number(mpq_ptr number, netfmt_constant constant);
// Whether a constant, which may come from a damaged file, is well formed.
bool netfmt_is_canonical(netfmt_constant constant);

// A number with no finite decimal form is written as Ratio(-1,3), or else rounded to 17 significant digits.
typedef enum { NETFMT_EXACTLY, NETFMT_ROUNDED } netfmt_number_style;
void netfmt_put_number(netfmt_buffer *out, mpq_srcptr number, netfmt_number_style style);

// Multiplies by 10^exponent.
void netfmt_shift_decimally(mpq_ptr number, int64_t exponent);
// The nearest integer; halves go away from zero.
void netfmt_round_half_away(mpz_ptr result, mpq_srcptr number);

#include "netfmt/fraction.h"

#include "netfmt/text.h"

#include <inttypes.h>
#include <stdlib.h>

// Enough to tell any two doubles apart, which is what the readers of CSV and JSON make of them.
enum { SIGNIFICANT_DIGITS = 17, LEAST_PLAIN_EXPONENT = -5 };
// Longer parts are taken to have no common factor, since looking for one could hold up a stop for minutes. GMP is safe
// on them either way, and a file's checksum shows damage.
enum { MOST_CHECKED_LIMBS = 1 << 10 };

void netfmt_set_decimal(mpq_ptr number, netfmt_decimal decimal) {
    mpq_set_si(number, decimal.mantissa, (uint64_t)netfmt_powers_of_ten[decimal.scale]);
    mpq_canonicalize(number);
}

bool netfmt_get_decimal(mpq_srcptr number, netfmt_decimal *decimal) {
    if (!mpz_fits_slong_p(mpq_numref(number)) || !mpz_fits_slong_p(mpq_denref(number))) return false;
    const int64_t denominator = mpz_get_si(mpq_denref(number));
    if (netfmt_powers_of_ten[NETFMT_MOST_SCALE] % denominator) return false;
    decimal->scale = 0;
    while (netfmt_powers_of_ten[decimal->scale] % denominator) decimal->scale++;
    return !__builtin_mul_overflow(mpz_get_si(mpq_numref(number)), netfmt_powers_of_ten[decimal->scale] / denominator,
                                   &decimal->mantissa) &&
           netfmt_is_short_decimal(*decimal);
}

static uint64_t lead_of(mpq_srcptr fraction) {
    return 2 * netfmt_magnitude_length(mpq_numref(fraction)) + (mpq_sgn(fraction) < 0);
}

void netfmt_put_fraction_bytes(netfmt_buffer *out, mpq_srcptr fraction) {
    netfmt_put_unsigned(out, lead_of(fraction));
    netfmt_put_magnitude(out, mpq_numref(fraction));
    netfmt_put_magnitude(out, mpq_denref(fraction));
}

size_t netfmt_fraction_length(mpq_srcptr fraction) {
    size_t length = netfmt_magnitude_length(mpq_numref(fraction)) + netfmt_magnitude_length(mpq_denref(fraction));
    for (uint64_t rest = lead_of(fraction); rest; rest >>= 7) length++;
    return length;
}

static bool import_part(mpz_ptr integer, bool is_negative, netfmt_bytes magnitude) {
    if (magnitude.length == 0 || magnitude.data[magnitude.length - 1] == 0) return false;
    netfmt_import_integer(integer, is_negative, magnitude);
    return true;
}

static bool import_fraction(mpq_ptr number, netfmt_bytes bytes) {
    netfmt_reader reader = netfmt_reader_of(bytes);
    const uint64_t lead = netfmt_get_unsigned(&reader), length = lead / 2;
    if (reader.failed || length > netfmt_remaining(&reader) ||
        !import_part(mpq_numref(number), lead & 1, (netfmt_bytes){reader.at, length}) ||
        !import_part(mpq_denref(number), false, (netfmt_bytes){reader.at + length, netfmt_remaining(&reader) - length}))
        return false;
    if (mpz_size(mpq_numref(number)) > MOST_CHECKED_LIMBS && mpz_size(mpq_denref(number)) > MOST_CHECKED_LIMBS)
        return true;
    mpq_canonicalize(number);
    netfmt_decimal decimal;
    netfmt_buffer again = {0};
    netfmt_put_fraction_bytes(&again, number);
    const bool is_same = netfmt_compare_bytes(netfmt_bytes_of(&again), bytes) == 0;
    free(again.items);
    return is_same && !netfmt_is_whole(number) && !netfmt_get_decimal(number, &decimal);
}

bool netfmt_import_number(mpq_ptr number, netfmt_constant constant) {
    if (constant.kind == NETFMT_FRACTION) return import_fraction(number, constant.bytes);
    mpz_set_ui(mpq_denref(number), 1);
    return (constant.kind == NETFMT_POSITIVE || constant.kind == NETFMT_NEGATIVE) &&
           import_part(mpq_numref(number), constant.kind == NETFMT_NEGATIVE, constant.bytes) &&
           !netfmt_is_small_integer(mpq_numref(number));
}

bool netfmt_is_canonical(netfmt_constant constant) {
    const netfmt_bytes bytes = constant.bytes;
    if (constant.kind == NETFMT_STRING) return netfmt_utf8_prefix(bytes) == bytes.length;
    if ((constant.kind == NETFMT_POSITIVE || constant.kind == NETFMT_NEGATIVE) && bytes.length > sizeof(uint64_t))
        return bytes.data[bytes.length - 1] != 0;
    mpq_t number;
    mpq_init(number);
    const bool is_canonical = netfmt_import_number(number, constant);
    mpq_clear(number);
    return is_canonical;
}

void netfmt_shift_decimally(mpq_ptr number, int64_t exponent) {
    mpq_t power;
    mpq_init(power);
    mpz_ui_pow_ui(mpq_numref(power), 10, (uint64_t)llabs(exponent));
    (exponent < 0 ? mpq_div : mpq_mul)(number, number, power);
    mpq_clear(power);
}

// Twice the number, cut towards zero, is odd exactly when the number is half or more past an integer.
void netfmt_round_half_away(mpz_ptr result, mpq_srcptr number) {
    const bool is_negative = mpq_sgn(number) < 0;
    mpz_t twice;
    mpz_init(twice);
    mpz_mul_2exp(twice, mpq_numref(number), 1);
    mpz_tdiv_q(twice, twice, mpq_denref(number));
    (is_negative ? mpz_fdiv_q_2exp : mpz_cdiv_q_2exp)(result, twice, 1);
    mpz_clear(twice);
}

// Appends digits / 10^scale; `digits` is not negative.
static void put_scaled(netfmt_buffer *out, mpz_srcptr digits, size_t scale) {
    const size_t start = out->count;
    netfmt_put_integer(out, digits);
    if (scale == 0) return;
    const size_t count = out->count - start, zeros = count > scale ? 0 : scale + 1 - count;
    NETFMT_RESERVE(*out, zeros + 1);
    uint8_t *text = out->items + start;
    memmove(text + zeros, text, count);
    memset(text, '0', zeros);
    uint8_t *point = text + zeros + count - scale;
    memmove(point + 1, point, scale);
    *point = '.';
    out->count += zeros + 1;
}

// The number of its decimal places, or -1 if they never end.
static int64_t count_places(mpq_srcptr number) {
    mpz_t rest, five;
    mpz_init(rest);
    mpz_init_set_ui(five, 5);
    const uint64_t twos = mpz_scan1(mpq_denref(number), 0);
    mpz_tdiv_q_2exp(rest, mpq_denref(number), twos);
    const uint64_t fives = mpz_remove(rest, rest, five);
    const bool ends = mpz_cmp_ui(rest, 1) == 0;
    mpz_clears(rest, five, NULL);
    return ends ? (int64_t)(twos > fives ? twos : fives) : -1;
}

// `size` is positive, and is used up. The exponent is written as printf's %g would.
static void put_rounded(netfmt_buffer *out, mpq_ptr size) {
    const int64_t least = netfmt_powers_of_ten[SIGNIFICANT_DIGITS - 1];
    // GMP may count a digit too many in either part, so this is at most three short of the scale.
    int64_t scale = SIGNIFICANT_DIGITS - 2 + (int64_t)mpz_sizeinbase(mpq_denref(size), 10) -
                    (int64_t)mpz_sizeinbase(mpq_numref(size), 10);
    netfmt_shift_decimally(size, scale);
    for (; mpq_cmp_si(size, least, 1) < 0; scale++) netfmt_shift_decimally(size, 1);
    mpz_ptr digits = mpq_numref(size);
    netfmt_round_half_away(digits, size);
    if (mpz_cmp_si(digits, 10 * least) == 0) mpz_set_si(digits, least), scale--;
    const int64_t exponent = SIGNIFICANT_DIGITS - 1 - scale;
    const bool is_plain = exponent > LEAST_PLAIN_EXPONENT && scale >= 0;
    put_scaled(out, digits, is_plain ? (size_t)scale : SIGNIFICANT_DIGITS - 1);
    if (!is_plain) netfmt_put_format(out, "e%+03" PRId64, exponent);
}

void netfmt_put_number(netfmt_buffer *out, mpq_srcptr number, netfmt_number_style style) {
    if (netfmt_is_whole(number)) {
        netfmt_put_integer(out, mpq_numref(number));
        return;
    }
    const int64_t places = count_places(number);
    if (places < 0 && style == NETFMT_EXACTLY) {
        netfmt_put_text(out, "Ratio(");
        netfmt_put_integer(out, mpq_numref(number));
        NETFMT_PUSH(*out, ',');
        netfmt_put_integer(out, mpq_denref(number));
        NETFMT_PUSH(*out, ')');
        return;
    }
    if (mpq_sgn(number) < 0) NETFMT_PUSH(*out, '-');
    mpq_t size;
    mpq_init(size);
    mpq_abs(size, number);
    if (places < 0) {
        put_rounded(out, size);
    } else {
        netfmt_shift_decimally(size, places);
        put_scaled(out, mpq_numref(size), (size_t)places);
    }
    mpq_clear(size);
}

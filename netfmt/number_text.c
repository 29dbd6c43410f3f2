#include "netfmt/number_text.h"

#include "netfmt/fraction.h"
#include "netfmt/number.h"

#include <ctype.h>
#include <stdlib.h>

static bool take(netfmt_reader *in, const char *text) {
    const bool is_there = netfmt_remaining(in) >= strlen(text) && memcmp(in->at, text, strlen(text)) == 0;
    if (is_there) in->at += strlen(text);
    return is_there;
}

static bool take_minus(netfmt_reader *in) {
    return !take(in, "+") && take(in, "-");
}

// Appends one or more, and returns how many.
static int64_t take_digits(netfmt_reader *in, netfmt_buffer *digits) {
    const uint8_t *start = in->at;
    while (in->at != in->end && isdigit(*in->at)) in->at++;
    const int64_t count = in->at - start;
    netfmt_put(digits, start, (size_t)count);
    if (count == 0) netfmt_reader_fail(in);
    return count;
}

// Past the limit, it is only sure to be past it.
static int64_t take_exponent(netfmt_reader *in) {
    if (!take(in, "e") && !take(in, "E")) return 0;
    const bool is_negative = take_minus(in);
    if (in->at == in->end) netfmt_reader_fail(in);
    int64_t exponent = 0;
    for (; in->at != in->end && isdigit(*in->at); in->at++)
        if (exponent <= NETFMT_EXPONENT_LIMIT) exponent = 10 * exponent + (*in->at - '0');
    return is_negative ? -exponent : exponent;
}

static void take_decimal(netfmt_reader *in, bool is_whole, mpq_ptr number, int64_t *exponent) {
    netfmt_buffer digits = {0};
    if (take_minus(in)) NETFMT_PUSH(digits, '-');
    take_digits(in, &digits);
    const int64_t places = !is_whole && take(in, ".") ? take_digits(in, &digits) : 0;
    *exponent = is_whole ? 0 : take_exponent(in);
    NETFMT_PUSH(digits, 0);
    if (!in->failed && llabs(*exponent) <= NETFMT_EXPONENT_LIMIT) {
        mpq_set_str(number, (const char *)digits.items, 10);
        if (*exponent != places) netfmt_shift_decimally(number, *exponent - places);
    }
    free(digits.items);
}

static void take_ratio(netfmt_reader *in, mpq_ptr number) {
    mpq_t divisor;
    mpq_init(divisor);
    int64_t exponent = 0;
    take_decimal(in, true, number, &exponent);
    if (take(in, ",")) take_decimal(in, true, divisor, &exponent);
    if (take(in, ")") && mpq_sgn(divisor))
        mpq_div(number, number, divisor);
    else
        netfmt_reader_fail(in);
    mpq_clear(divisor);
}

netfmt_number_reading netfmt_read_number_text(netfmt_bytes text, mpq_ptr number) {
    netfmt_reader in = netfmt_reader_of(text);
    int64_t exponent = 0;
    if (take(&in, "Ratio("))
        take_ratio(&in, number);
    else
        take_decimal(&in, false, number, &exponent);
    if (in.failed || netfmt_remaining(&in)) return NETFMT_SPELLS_NO_NUMBER;
    return llabs(exponent) > NETFMT_EXPONENT_LIMIT ? NETFMT_PAST_EXPONENT_LIMIT : NETFMT_SPELLS_NUMBER;
}

#include "netfmt/csv/numeral.h"

#include "netfmt/csv/rows.h"
#include "netfmt/number.h"
#include "netfmt/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { SHORT_DIGITS = 18, GROUP = 3, INDIAN_GROUP = 2, HUGE_EXPONENT = 100000000 };
enum {
    FULL_WIDTH_FIRST = 0xFF01,
    FULL_WIDTH_LAST = 0xFF5E,
    MINUS_SIGN = 0x2212,
    EN_DASH = 0x2013,
    APOSTROPHE = 0x2019
};

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

// Spells the cell in ASCII, with `$` for any currency.
static bool make_narrow(netfmt_bytes cell, netfmt_numeral *numeral, netfmt_reader *in, int32_t *currency) {
    size_t length = 0;
    for (int32_t character; (character = netfmt_take_character(&cell)) >= 0;) {
        if (character >= FULL_WIDTH_FIRST && character <= FULL_WIDTH_LAST)
            character += '!' - FULL_WIDTH_FIRST;
        else if (character == MINUS_SIGN || character == EN_DASH)
            character = '-';
        else if (character == APOSTROPHE)
            character = '\'';
        else if (utf8proc_category(character) == UTF8PROC_CATEGORY_ZS)
            character = ' ';
        else if (utf8proc_category(character) == UTF8PROC_CATEGORY_SC)
            *currency = character, character = '$';
        if (character >= 0x80 || length == sizeof numeral->narrow) return false;
        numeral->narrow[length++] = (uint8_t)character;
    }
    *in = netfmt_reader_of((netfmt_bytes){numeral->narrow, length});
    return true;
}

static bool take(netfmt_reader *in, uint8_t byte) {
    if (in->at == in->end || *in->at != byte) return false;
    in->at++;
    return true;
}

static void skip_spaces(netfmt_reader *in) {
    while (take(in, ' ')) {
    }
}

static inline size_t take_digits(netfmt_reader *in, netfmt_numeral *numeral) {
    const uint8_t *at = in->at;
    uint64_t mantissa = numeral->mantissa;
    for (; at < in->end && is_digit(*at); at++) mantissa = 10 * mantissa + (uint64_t)(*at - '0');
    const size_t count = (size_t)(at - in->at);
    in->at = at;
    numeral->mantissa = mantissa;
    numeral->digit_count += count;
    return count;
}

static inline bool is_at_mark(const netfmt_reader *in) {
    if (in->at == in->end) return false;
    return *in->at == '.' || *in->at == ',' ||
           ((*in->at == ' ' || *in->at == '\'') && in->at + 1 < in->end && is_digit(in->at[1]));
}

// Sets the readings: the last mark may be the decimal one, and all others must part thousands.
static void take_body(netfmt_reader *in, netfmt_numeral *numeral) {
    const uint8_t *start = in->at;
    const size_t first_group = take_digits(in, numeral);
    const bool starts_with_zero = first_group && *start == '0';
    bool may_group = first_group && first_group <= GROUP && !starts_with_zero;
    uint8_t first_mark = 0;
    numeral->is_plain = !starts_with_zero || first_group == 1;
    uint32_t readings = first_group ? NETFMT_BY_EITHER : 0;
    for (bool is_whole = true; is_at_mark(in);) {
        const uint8_t mark = numeral->last_mark = *in->at++;
        const size_t group = numeral->last_group = take_digits(in, numeral);
        const bool may_be_decimal = is_whole && mark != first_mark && (group || (mark == '.' && first_group));
        if (first_mark) numeral->is_plain = false;
        if (!first_mark) first_mark = mark;
        may_group &= mark == first_mark && (group == GROUP || (group == INDIAN_GROUP && mark == ','));
        is_whole = may_group && group == GROUP;
        const uint32_t own = mark == '.' ? NETFMT_BY_POINT : mark == ',' ? NETFMT_BY_COMMA : 0;
        readings = (may_be_decimal ? own : 0) | (is_whole ? NETFMT_BY_EITHER & ~own : 0);
        numeral->is_plain &= own && group && first_group;
    }
    numeral->readings = readings;
    numeral->is_code = starts_with_zero && first_group > 1;
    numeral->body = (netfmt_bytes){start, (size_t)(in->at - start)};
}

static bool take_exponent(netfmt_reader *in, netfmt_numeral *numeral) {
    if (!take(in, 'e') && !take(in, 'E')) return true;
    const bool is_negative = !take(in, '+') && take(in, '-');
    const uint8_t *start = in->at;
    for (; in->at < in->end && is_digit(*in->at); in->at++)
        if (numeral->exponent < HUGE_EXPONENT) numeral->exponent = 10 * numeral->exponent + (*in->at - '0');
    if (is_negative) numeral->exponent = -numeral->exponent;
    // Nobody parts thousands before an exponent.
    if (numeral->last_mark == '.') numeral->readings &= NETFMT_BY_POINT;
    if (numeral->last_mark == ',') numeral->readings &= NETFMT_BY_COMMA;
    return in->at > start;
}

static inline void start_numeral(netfmt_numeral *numeral) {
    memset(numeral, 0, offsetof(netfmt_numeral, narrow));
}

static bool take_sign(netfmt_reader *in, netfmt_numeral *numeral) {
    if (take(in, '-')) return numeral->is_negative = true;
    return take(in, '+');
}

// Accountants write a negative number as (5) or 5-, and the currency on either side of the sign.
__attribute__((noinline)) static bool scan_dressed(netfmt_bytes cell, netfmt_numeral *numeral) {
    netfmt_reader in = netfmt_reader_of(cell);
    int32_t currency = '$';
    size_t ascii = 0;
    while (ascii < cell.length && cell.data[ascii] < 0x80) ascii++;
    if (ascii < cell.length && !make_narrow(cell, numeral, &in, &currency)) return false;
    start_numeral(numeral);
    bool has_currency = take(&in, '$');
    skip_spaces(&in);
    const bool is_bracketed = numeral->is_negative = take(&in, '(');
    bool has_sign = is_bracketed || take_sign(&in, numeral);
    if (!has_currency && (has_currency = take(&in, '$'))) skip_spaces(&in);
    take_body(&in, numeral);
    const size_t dress = cell.length - numeral->body.length;
    numeral->is_plain &= dress == 0 || (dress == 1 && cell.data[0] == '-' && numeral->mantissa);
    if (!take_exponent(&in, numeral)) return false;
    if (!has_sign && take(&in, '-')) has_sign = numeral->is_negative = true;
    skip_spaces(&in);
    if (has_currency || take(&in, '$'))
        numeral->unit = currency;
    else if (take(&in, '%'))
        numeral->unit = '%', numeral->exponent -= 2;
    numeral->is_code &= !has_sign && !numeral->unit;
    return numeral->readings && (!is_bracketed || take(&in, ')')) && in.at == in.end;
}

// Most cells are like -12 or 12.50. Three digits after a mark may be thousands, so they are left to take_body.
static inline bool scan_common(netfmt_bytes cell, netfmt_numeral *numeral) {
    netfmt_reader in = {.at = cell.data, .end = cell.data + cell.length};
    start_numeral(numeral);
    numeral->is_negative = take(&in, '-');
    const uint8_t *start = in.at;
    const size_t whole = take_digits(&in, numeral);
    if (whole == 0 || (*start == '0' && whole > 1)) return false;
    numeral->readings = NETFMT_BY_EITHER;
    if (in.at < in.end) {
        numeral->last_mark = *in.at++;
        numeral->last_group = take_digits(&in, numeral);
        numeral->readings = numeral->last_mark == '.'   ? NETFMT_BY_POINT
                            : numeral->last_mark == ',' ? NETFMT_BY_COMMA
                                                        : 0;
        if (!numeral->readings || in.at < in.end || numeral->last_group == 0 || numeral->last_group == GROUP)
            return false;
    }
    numeral->is_plain = !numeral->is_negative || numeral->mantissa;
    numeral->body = (netfmt_bytes){start, (size_t)(in.at - start)};
    return true;
}

// Gives the rest of a cell that has a currency's name at one end, and a number for that name; or 0.
static int32_t strip_currency(netfmt_bytes *cell) {
    static const char *const names[] = {"AUD", "BRL", "CAD", "CHF", "CNY", "CZK", "DKK", "EUR", "GBP", "HKD", "HUF",
                                        "INR", "JPY", "KRW", "MXN", "NOK", "NZD", "PLN", "RUB", "SEK", "SGD", "TRY",
                                        "UAH", "USD", "ZAR", "R$",  "US$", "kr",  "kr.", "zł",  "Kč",  "руб", "руб."};
    const bool is_before = !is_digit(cell->data[0]) && cell->data[0] != '-' && cell->data[0] != '+';
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const size_t length = strlen(names[i]);
        if (cell->length <= length + 1) continue;
        const netfmt_bytes rest = {cell->data + (is_before ? length : 0), cell->length - length};
        const netfmt_bytes amount = netfmt_trim(rest);
        // Without a blank, USD100 may as well be a code.
        if (amount.length == 0 || (amount.length == rest.length && names[i][length - 1] != '$') ||
            memcmp(is_before ? cell->data : cell->data + rest.length, names[i], length) != 0)
            continue;
        *cell = amount;
        return -1 - (int32_t)i;
    }
    return 0;
}

__attribute__((noinline)) static bool scan_with_currency(netfmt_bytes cell, netfmt_numeral *numeral) {
    const int32_t currency = strip_currency(&cell);
    if (!currency || !scan_dressed(cell, numeral) || numeral->unit) return false;
    numeral->unit = currency;
    numeral->is_code = numeral->is_plain = false;
    return true;
}

bool netfmt_scan_numeral(netfmt_bytes cell, netfmt_numeral *numeral) {
    if (cell.length == 0) return false;
    if (cell.data[0] > '9' && cell.data[0] < 0x80)
        return cell.length > strlen("kr ") && is_digit(cell.data[cell.length - 1]) &&
               (cell.data[1] == '$' || !isalnum(cell.data[2]) || !isalnum(cell.data[3])) &&
               scan_with_currency(cell, numeral);
    return scan_common(cell, numeral) || scan_dressed(cell, numeral) ||
           (!is_digit(cell.data[cell.length - 1]) && scan_with_currency(cell, numeral));
}

bool netfmt_numeral_value(const netfmt_numeral *numeral, uint32_t reading, netfmt_pool *pool, netfmt_literal *value) {
    const int64_t scale = (int64_t)netfmt_decimal_places(numeral, reading) - numeral->exponent;
    if (numeral->digit_count <= SHORT_DIGITS && scale >= 0 && scale <= SHORT_DIGITS) {
        const int64_t mantissa = (int64_t)numeral->mantissa;
        if (netfmt_short_literal(numeral->is_negative ? -mantissa : mantissa, (uint32_t)scale, value)) return true;
    }
    netfmt_buffer digits = {0};
    for (size_t i = 0; i < numeral->body.length; i++)
        if (is_digit(numeral->body.data[i])) NETFMT_PUSH(digits, numeral->body.data[i]);
    const bool fits = netfmt_pool_add_digits(pool, netfmt_bytes_of(&digits), -scale, numeral->is_negative, value);
    free(digits.items);
    return fits;
}

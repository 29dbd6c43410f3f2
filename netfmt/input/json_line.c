#include "netfmt/input/json_line.h"

#include "netfmt/answer_string.h"
#include "netfmt/number.h"

#include <stdlib.h>

enum { SHORT_INTEGER = 18, HUGE_EXPONENT = 1 << 30, INDEX_DIGITS = 20 };

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static const uint8_t *skip_digits(const uint8_t *at, const uint8_t *end) {
    while (at < end && is_digit(*at)) at++;
    return at;
}

bool netfmt_is_json_numeral(netfmt_bytes text) {
    if (text.length == 0) return false;
    const uint8_t *end = text.data + text.length, *start = text.data + (text.data[0] == '-');
    const uint8_t *at = skip_digits(start, end);
    if (at == start || (*start == '0' && at > start + 1)) return false;
    if (at < end && *at == '.') {
        start = at + 1;
        at = skip_digits(start, end);
    }
    if (at > start && at < end && (*at | ' ') == 'e') {
        start = at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-'));
        at = skip_digits(start, end);
    }
    return at > start && at == end;
}

bool netfmt_json_number(netfmt_json_line *line, netfmt_bytes numeral, netfmt_pool *pool, netfmt_literal *value) {
    const bool is_negative = numeral.data[0] == '-';
    const uint8_t *end = numeral.data + numeral.length, *at = numeral.data + is_negative;
    int64_t places = 0, exponent = 0;
    line->scratch.count = 0;
    for (bool is_fraction = false; at < end && (*at | ' ') != 'e'; at++) {
        places += is_fraction;
        is_fraction |= *at == '.';
        if (*at != '.') NETFMT_PUSH(line->scratch, *at);
    }
    const bool shrinks = at < end && at[1] == '-';
    for (; at < end && exponent < HUGE_EXPONENT; at++)
        if (is_digit(*at)) exponent = 10 * exponent + (*at - '0');
    return netfmt_pool_add_digits(pool, netfmt_bytes_of(&line->scratch), (shrinks ? -exponent : exponent) - places,
                                  is_negative, value);
}

static const uint8_t *skip_string(const uint8_t *at, const uint8_t *end) {
    for (at++; at < end && *at != '"'; at++) at += *at == '\\' && at + 1 < end;
    return at + (at < end);
}

static void put_stand_in(netfmt_buffer *out, size_t index) {
    uint8_t digits[INDEX_DIGITS], *first = digits + sizeof digits;
    do *--first = (uint8_t)('0' + index % 10);
    while (index /= 10);
    netfmt_put(out, first, (size_t)(digits + sizeof digits - first));
    netfmt_put_text(out, ".0");
}

// A malformed number stays, for Jansson to refuse.
static netfmt_bytes mask_numbers(netfmt_json_line *line, netfmt_bytes text) {
    line->numerals.count = line->masked.count = 0;
    const uint8_t *copied = text.data, *end = text.data + text.length;
    for (const uint8_t *at = text.data; at < end;) {
        if (*at != '-' && !is_digit(*at)) {
            at = *at == '"' ? skip_string(at, end) : at + 1;
            continue;
        }
        const uint8_t *start = at, *whole_end = at = skip_digits(at + 1, end);
        while (at < end && (is_digit(*at) || *at == '.' || *at == '+' || *at == '-' || (*at | ' ') == 'e')) at++;
        const netfmt_bytes numeral = {start, (size_t)(at - start)};
        if ((at == whole_end && numeral.length <= SHORT_INTEGER) || !netfmt_is_json_numeral(numeral)) continue;
        netfmt_put(&line->masked, copied, (size_t)(start - copied));
        put_stand_in(&line->masked, line->numerals.count);
        NETFMT_PUSH(line->numerals, (netfmt_json_numeral){numeral, line->masked.count});
        copied = at;
    }
    if (line->numerals.count == 0) return text;
    netfmt_put(&line->masked, copied, (size_t)(end - copied));
    return netfmt_bytes_of(&line->masked);
}

bool netfmt_json_line_parse(netfmt_json_line *line, netfmt_bytes text, json_error_t *error) {
    json_decref(line->value);
    const netfmt_bytes masked = mask_numbers(line, text);
    line->value = json_loadb((const char *)masked.data, masked.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, error);
    if (line->value) return true;
    if (!error->text[0] || json_error_code(error) == json_error_out_of_memory) netfmt_out_of_memory();
    for (size_t i = line->numerals.count; i-- > 0;) {
        const netfmt_json_numeral *numeral = &line->numerals.items[i];
        if (numeral->end_in_masked > (size_t)error->position) continue;
        error->position += (int)(numeral->text.data + numeral->text.length - text.data) - (int)numeral->end_in_masked;
        break;
    }
    // The token that Jansson quotes may be a stand-in.
    char *quotation = strstr(error->text, " near '");
    if (quotation) *quotation = '\0';
    return false;
}

void netfmt_json_line_free(netfmt_json_line *line) {
    json_decref(line->value);
    free(line->numerals.items);
    free(line->masked.items);
    free(line->scratch.items);
}

static void put_object(const netfmt_json_line *line, json_t *object, netfmt_buffer *out) {
    NETFMT_PUSH(*out, '{');
    for (void *member = json_object_iter(object); member;) {
        const char *key = json_object_iter_key(member);
        (void)netfmt_put_json_string(out, (netfmt_bytes){(const uint8_t *)key, strlen(key)});
        NETFMT_PUSH(*out, ':');
        netfmt_put_json(line, json_object_iter_value(member), out);
        member = json_object_iter_next(object, member);
        if (member) NETFMT_PUSH(*out, ',');
    }
    NETFMT_PUSH(*out, '}');
}

// Jansson limits the depth.
void netfmt_put_json(const netfmt_json_line *line, json_t *value, netfmt_buffer *out) {
    switch (json_typeof(value)) {
    case JSON_OBJECT: put_object(line, value, out); break;
    case JSON_ARRAY:
        NETFMT_PUSH(*out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (i) NETFMT_PUSH(*out, ',');
            netfmt_put_json(line, json_array_get(value, i), out);
        }
        NETFMT_PUSH(*out, ']');
        break;
    case JSON_STRING:
        (void)netfmt_put_json_string(
            out, (netfmt_bytes){(const uint8_t *)json_string_value(value), json_string_length(value)});
        break;
    case JSON_INTEGER: netfmt_put_format(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value)); break;
    case JSON_REAL:
        netfmt_put(out, netfmt_json_numeral_of(line, value).data, netfmt_json_numeral_of(line, value).length);
        break;
    case JSON_TRUE: netfmt_put_text(out, "true"); break;
    case JSON_FALSE: netfmt_put_text(out, "false"); break;
    case JSON_NULL: netfmt_put_text(out, "null"); break;
    }
}

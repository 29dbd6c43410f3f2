// A cell as a number. Which mark is the decimal one is left open, for the column to settle.
#pragma once

#include "netfmt/literals.h"

// The ways to read a numeral, as a set: `1,234` has both.
enum { NETFMT_BY_POINT = 1, NETFMT_BY_COMMA = 2, NETFMT_BY_EITHER = 3 };

enum { NETFMT_WIDE_NUMERAL_LIMIT = 96 }; // characters, of a numeral with any outside ASCII

typedef struct {
    uint32_t readings;
    int32_t unit; // '%', the character of a currency, a negative number for its name, or 0
    bool is_negative;
    bool is_code;      // it has a leading zero and no sign, as 01067 has
    bool is_plain;     // digits, with at most a minus before them and one mark between them
    uint8_t last_mark; // or 0
    size_t digit_count, last_group;
    uint64_t mantissa; // all the digits, if they are few
    int64_t exponent;
    netfmt_bytes body;                         // the digits and marks
    uint8_t narrow[NETFMT_WIDE_NUMERAL_LIMIT]; // the cell in ASCII, if it was not
} netfmt_numeral;

// False if the cell is no number by either mark.
bool netfmt_scan_numeral(netfmt_bytes cell, netfmt_numeral *numeral);

// Whether its value depends on the reading.
static inline bool netfmt_is_two_numbers(const netfmt_numeral *numeral) {
    return numeral->readings == NETFMT_BY_EITHER && (numeral->last_mark == '.' || numeral->last_mark == ',');
}

static inline size_t netfmt_decimal_places(const netfmt_numeral *numeral, uint32_t reading) {
    return numeral->last_mark == (reading == NETFMT_BY_POINT ? '.' : ',') ? numeral->last_group : 0;
}

// `reading` is one of the numeral's. False if the exponent is past the limit.
bool netfmt_numeral_value(const netfmt_numeral *numeral, uint32_t reading, netfmt_pool *pool, netfmt_literal *value);

// One line of JSON, with its numbers exact. Jansson has only doubles and 64-bit integers, so before it sees the line,
// each number that is no short integer is set aside, and a real that holds its index stands in for it.
#pragma once

#include "netfmt/literals.h"

#include <jansson.h>

typedef struct {
    netfmt_bytes text;
    size_t end_in_masked; // of its stand-in
} netfmt_json_numeral;

// All zeros is ready for use.
typedef struct {
    json_t *value;
    NETFMT_VECTOR(netfmt_json_numeral) numerals;
    netfmt_buffer masked, scratch;
} netfmt_json_line;

// Replaces `value`. False if the text is not one JSON value; `error->position` is then an offset into it.
bool netfmt_json_line_parse(netfmt_json_line *line, netfmt_bytes text, json_error_t *error);
void netfmt_json_line_free(netfmt_json_line *line);

// A real of the line, as it was written.
static inline netfmt_bytes netfmt_json_numeral_of(const netfmt_json_line *line, const json_t *real) {
    return line->numerals.items[(size_t)json_real_value(real)].text;
}
// Appends a value of the line as JSON without blanks.
void netfmt_put_json(const netfmt_json_line *line, json_t *value, netfmt_buffer *out);

bool netfmt_is_json_numeral(netfmt_bytes text);
// Of such a numeral. False if its exponent is past the limit.
bool netfmt_json_number(netfmt_json_line *line, netfmt_bytes numeral, netfmt_pool *pool, netfmt_literal *value);

// Elements and the summary of a bundle, as bytes.
//
// An element is its amno_packed_kind; for a relation or system relation, its number in the grammar; the source, line
// and column; the first and the last plus one of the rules or rows that remain, both 0 if it is not begun; and its
// points. Nothing names compiled code.
#pragma once

#include "amno/core/program.h"

typedef enum {
    AMNO_PACKED_RELATION,
    AMNO_PACKED_SYSTEM,
    AMNO_PACKED_DIFFERENCE,
    AMNO_PACKED_EQUALITY,
    AMNO_PACKED_EACH,
    AMNO_PACKED_VISITED_SET, // its first point is written as visited_set.h says
    AMNO_PACKED_LABEL,
    AMNO_PACKED_FETCH,
    AMNO_PACKED_KIND_COUNT,
} amno_packed_kind;
_Static_assert(AMNO_PACKED_FETCH - AMNO_PACKED_DIFFERENCE == AMNO_FETCH - AMNO_DIFFERENCE, "in the same order");

typedef struct {
    uint32_t operation;
    amno_value position, span;
} amno_element_head;

void amno_put_packed_position(netfmt_buffer *out, amno_value packed);
amno_value amno_get_packed_position(const amno_program *program, netfmt_reader *reader);

void amno_put_element_head(netfmt_buffer *out, amno_element_head head);
// A malformed one fails the reader, and still has an operation of the program.
amno_element_head amno_get_element_head(const amno_program *program, netfmt_reader *reader);

typedef struct {
    uint64_t nets;
    uint64_t turns; // the length of their derivation, in turns of a fair search
    // The elements of the newest net, with those of the rule that it tries next and the rules after it. Zero for a
    // share or a letter, which others wait for.
    uint64_t size;
} amno_bundle_summary;

static inline amno_bundle_summary amno_read_summary(netfmt_reader *reader) {
    const uint64_t nets = netfmt_get_unsigned(reader), turns = netfmt_get_unsigned(reader);
    return (amno_bundle_summary){nets, turns, netfmt_get_unsigned(reader)};
}

static inline amno_bundle_summary amno_summarize(netfmt_bytes bundle) {
    netfmt_reader reader = netfmt_reader_of(bundle);
    return amno_read_summary(&reader);
}

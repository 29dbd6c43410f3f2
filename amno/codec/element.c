#include "amno/codec/element.h"

void amno_put_packed_position(netfmt_buffer *out, amno_value packed) {
    const netfmt_position position = amno_unpack_position(packed);
    netfmt_put_unsigned(out, position.source);
    netfmt_put_unsigned(out, position.line);
    netfmt_put_unsigned(out, position.column);
}

amno_value amno_get_packed_position(const amno_program *program, netfmt_reader *reader) {
    netfmt_position position = {.source = (uint32_t)netfmt_get_below(reader, program->grammar->sources.count)};
    position.line = (uint32_t)netfmt_get_below(reader, UINT32_MAX);
    position.column = (uint32_t)netfmt_get_below(reader, UINT32_MAX);
    return amno_pack_position(position);
}

void amno_put_element_head(netfmt_buffer *out, amno_element_head head) {
    const uint32_t operation = head.operation;
    if (operation >= AMNO_FIRST_RELATION) {
        netfmt_put_unsigned(out, AMNO_PACKED_RELATION);
        netfmt_put_unsigned(out, operation - AMNO_FIRST_RELATION);
    } else if (operation < NETFMT_SYSTEM_COUNT) {
        netfmt_put_unsigned(out, AMNO_PACKED_SYSTEM);
        netfmt_put_unsigned(out, operation);
    } else {
        netfmt_put_unsigned(out, AMNO_PACKED_DIFFERENCE + (operation - AMNO_DIFFERENCE));
    }
    amno_put_packed_position(out, head.position);
    netfmt_put_unsigned(out, amno_span_from(head.span));
    netfmt_put_unsigned(out, amno_span_to(head.span));
}

static uint32_t get_operation(const netfmt_grammar *grammar, netfmt_reader *reader) {
    const amno_packed_kind kind = (amno_packed_kind)netfmt_get_below(reader, AMNO_PACKED_KIND_COUNT);
    if (kind == AMNO_PACKED_RELATION)
        return AMNO_FIRST_RELATION + (uint32_t)netfmt_get_below(reader, grammar->relations.count);
    if (kind == AMNO_PACKED_SYSTEM) return (uint32_t)netfmt_get_below(reader, NETFMT_SYSTEM_COUNT);
    return AMNO_DIFFERENCE + (kind - AMNO_PACKED_DIFFERENCE);
}

amno_element_head amno_get_element_head(const amno_program *program, netfmt_reader *reader) {
    const uint32_t operation = get_operation(program->grammar, reader);
    const amno_relation *relation = &program->relations[operation];
    const amno_value position = amno_get_packed_position(program, reader);
    const bool has_rules = relation->kind == AMNO_RULES || relation->kind == AMNO_TABLE;
    const uint64_t bound = 1 + (uint64_t)(has_rules ? relation->source->rule_count : 0);
    const uint32_t from = (uint32_t)netfmt_get_below(reader, bound), to = (uint32_t)netfmt_get_below(reader, bound);
    return (amno_element_head){operation, position, amno_span(from, to)};
}

#include "amno/memo/row_codec.h"

#include "amno/codec/coder.h"
#include "amno/memo/evaluation.h"
#include "amno/memo/intern.h"
#include "amno/term/heap.h"

enum { HAS_PATTERN = 1, LACKS_DEFAULTS = 2, STAYS_WHOLE = 4, FLAGS_END = 8 };

void amno_put_cell_slowly(amno_machine *machine, amno_value value, netfmt_buffer *out) {
    amno_encoder encoder = {.shares = true, .known_only = true, .most_bytes = SIZE_MAX};
    const size_t before = out->count;
    amno_encode(machine, &encoder, value, out);
    amno_clear_encoder(&encoder);
    amno_note_steps(machine, out->count - before);
}

amno_value amno_get_cell_slowly(amno_machine *machine, netfmt_reader *reader) {
    const uint8_t *start = reader->at;
    amno_skip_value(machine->program, reader);
    if (reader->failed) return AMNO_NIL;
    amno_decoder decoder = {.reader = {start, reader->at, false}, .shares = true};
    amno_reserve(machine, AMNO_CELLS_FOR_A_BYTE * netfmt_remaining(&decoder.reader));
    amno_value *top = machine->top;
    const amno_value value = amno_decode(machine, &decoder);
    const amno_value interned = decoder.reader.failed ? AMNO_ABSENT : amno_intern(machine, value);
    machine->top = top;
    amno_clear_decoder(&decoder);
    if (interned != AMNO_ABSENT) return interned;
    netfmt_reader_fail(reader);
    return AMNO_NIL;
}

void amno_put_table(const amno_memo_table *table, netfmt_buffer *out) {
    netfmt_put_unsigned(out, table->operation - AMNO_FIRST_RELATION);
    netfmt_put_unsigned(out, (table->has_pattern ? HAS_PATTERN : 0U) | (table->lacks_defaults ? LACKS_DEFAULTS : 0U) |
                                 (table->stays_whole ? STAYS_WHOLE : 0U));
    for (uint32_t i = 0; i < table->span; i++) netfmt_put_unsigned(out, table->is_key[i]);
}

amno_memo_table *amno_get_table(amno_machine *machine, netfmt_reader *reader) {
    amno_program *program = machine->program;
    const uint32_t operation =
        AMNO_FIRST_RELATION + (uint32_t)netfmt_get_below(reader, program->grammar->relations.count);
    const netfmt_relation_kind kind = program->relations[operation].source->kind;
    if (kind != NETFMT_MEMO && !netfmt_has_groups(program->relations[operation].source)) netfmt_reader_fail(reader);
    if (reader->failed) return NULL;
    const uint64_t flags = netfmt_get_below(reader, FLAGS_END);
    bool *is_key = amno_evaluation_of(machine)->is_key;
    for (uint32_t i = 0; i < amno_span_of_keys(&program->relations[operation]); i++)
        is_key[i] = netfmt_get_below(reader, 2);
    if (reader->failed) return NULL;
    amno_memo_table *table = amno_table_for(program, operation, is_key, flags & HAS_PATTERN);
    if (flags & LACKS_DEFAULTS) table->lacks_defaults = true;
    if (flags & STAYS_WHOLE) table->stays_whole = true;
    return table;
}

// What a rank has to tell others besides answers. Notes may be joined end to end.
#pragma once

#include "netfmt/grammar.h"

typedef enum {
    ENGINE_WARNING,
    ENGINE_UNDECIDED,
    ENGINE_NO_MEMORY,
    ENGINE_ERROR,
    ENGINE_BOUND, // `content` is a better answer, and goes to all ranks; the others are messages, for rank 0
} engine_note_kind;

typedef struct {
    engine_note_kind kind;
    netfmt_position position; // its source is NETFMT_NONE if the program is not the cause
    netfmt_bytes content;
} engine_note;

static inline engine_note engine_plain_note(engine_note_kind kind, const char *message) {
    return (engine_note){kind, {.source = NETFMT_NONE}, {(const uint8_t *)message, strlen(message)}};
}

static inline void engine_put_note(netfmt_buffer *out, const engine_note *note) {
    netfmt_put_unsigned(out, note->kind);
    netfmt_put_unsigned(out, note->position.source);
    netfmt_put_unsigned(out, note->position.line);
    netfmt_put_unsigned(out, note->position.column);
    netfmt_put_bytes(out, note->content);
}

static inline bool engine_is_warning(const engine_note *note) {
    return note->kind == ENGINE_WARNING || note->kind == ENGINE_UNDECIDED;
}

// Appends a message as the user sees it.
void engine_put_note_text(netfmt_buffer *out, const netfmt_grammar *grammar, const engine_note *note,
                          bool quotes_source);

#define ENGINE_UNDECIDED_MESSAGE "amno: some nets stayed undecided, so there may be more answers\n"

static inline engine_note engine_get_note(netfmt_reader *reader) {
    engine_note note = {.kind = (engine_note_kind)netfmt_get_unsigned(reader)};
    note.position.source = (uint32_t)netfmt_get_unsigned(reader);
    note.position.line = (uint32_t)netfmt_get_unsigned(reader);
    note.position.column = (uint32_t)netfmt_get_unsigned(reader);
    note.content = netfmt_get_bytes(reader);
    return note;
}

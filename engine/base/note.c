#include "engine/base/note.h"

#include <stdlib.h>

void engine_put_note_text(netfmt_buffer *out, const netfmt_grammar *grammar, const engine_note *note,
                          bool quotes_source) {
    netfmt_buffer message = {0};
    netfmt_put(&message, note->content.data, note->content.length);
    NETFMT_PUSH(message, '\0');
    const char *severity = engine_is_warning(note) ? "warning" : "error";
    if (note->position.source < grammar->sources.count) {
        netfmt_source source = grammar->sources.items[note->position.source];
        if (!quotes_source) source.text.length = 0;
        netfmt_put_diagnostic_in(out, &source, note->position.line, note->position.column, severity,
                                 (const char *)message.items);
    } else {
        netfmt_put_format(out, "amno: %s: %s\n", severity, (const char *)message.items);
    }
    free(message.items);
}

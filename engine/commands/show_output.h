// The standard output of `show`: answers in any of its formats, or plain lines.
#pragma once

#include "engine/commands/show_recode.h"
#include "netfmt/answer/answer_text.h"

typedef struct engine_show_output engine_show_output;

// The output borrows the recoder, the constructors and `error`, where its first failure leaves a message. When the
// reader of a pipe has gone, calls fail with no message.
engine_show_output *engine_show_output_new(engine_format format, netfmt_signature signature, engine_recoder *recoder,
                                           netfmt_buffer *error);

// `line` is the answer as engine_line_format says that it prints, with its line feed. The formats of a run do not
// look at `answer`.
bool engine_show_output_add(engine_show_output *output, netfmt_bytes answer, netfmt_bytes line);
// Completes the document and frees the output. False if any call has failed.
bool engine_show_output_close(engine_show_output *output);

// Has Graphviz draw a graph in its DOT language on standard output, as SVG.
bool engine_write_picture(netfmt_bytes graph, netfmt_buffer *error);

static inline netfmt_answer_format engine_line_format(engine_format format) {
    return format <= ENGINE_TEXT ? (netfmt_answer_format)format : NETFMT_FORMAT_FLG;
}

// Answers as networks, in Graphviz's DOT language: one graph, with a frame for each answer.
#pragma once

#include "netfmt/answer/answer_text.h"

typedef struct netfmt_drawing netfmt_drawing;

// Appends the opening of the graph. The constructors must outlive the drawing.
netfmt_drawing *netfmt_drawing_begin(netfmt_signature signature, uint64_t most_nodes, netfmt_buffer *out);
// The answer must be well formed; `title` is UTF-8. False, with nothing appended, if the graph would then have more
// than `most_nodes` nodes; the drawing can then only be ended.
bool netfmt_drawing_add(netfmt_drawing *drawing, netfmt_bytes answer, netfmt_bytes title, netfmt_buffer *out);
// Appends the closing of the graph and frees the drawing.
void netfmt_drawing_end(netfmt_drawing *drawing, netfmt_buffer *out);

// Appends a `label` attribute that shows UTF-8 text as it is, cut short if it is long.
void netfmt_put_dot_label(netfmt_bytes text, netfmt_buffer *out);

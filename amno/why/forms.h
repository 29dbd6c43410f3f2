// Appends an explanation in each of its forms. The last is Graphviz's DOT language.
#pragma once

#include "amno/why/why.h"

void amno_put_why_text(const netfmt_grammar *grammar, const amno_explanation *explanation, netfmt_buffer *out);
void amno_put_why_json(const netfmt_grammar *grammar, const amno_explanation *explanation, netfmt_buffer *out);
void amno_put_why_graph(const netfmt_grammar *grammar, const amno_explanation *explanation, netfmt_buffer *out);
// Appends the messages that go with it. False if they say that it is not whole.
bool amno_put_why_remarks(const amno_explanation *explanation, netfmt_buffer *out);

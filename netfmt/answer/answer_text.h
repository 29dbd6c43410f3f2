// Answers as text. They arrive in the encoding of netfmt/token.h; docs/output.md says how each value prints.
#pragma once

#include "netfmt/grammar.h"

// All that is needed to read an answer. It borrows the constructors, of which Nil and LCons come first.
typedef struct {
    const netfmt_constructor *constructors;
    size_t constructor_count;
    uint32_t inputs, outputs;
} netfmt_signature;

static inline netfmt_signature netfmt_signature_of(const netfmt_grammar *grammar) {
    const netfmt_relation *query = &grammar->relations.items[grammar->query];
    return (netfmt_signature){grammar->constructors.items, grammar->constructors.count, query->inputs, query->outputs};
}

// Checkpoints hold these by number.
typedef enum { NETFMT_FORMAT_FLG, NETFMT_FORMAT_JSONL, NETFMT_FORMAT_CSV, NETFMT_FORMAT_TEXT } netfmt_answer_format;

// Keeps scratch space from one answer to the next, so it belongs to one thread at a time.
typedef struct netfmt_printer netfmt_printer;

// The constructors must outlive the printer.
netfmt_printer *netfmt_printer_new(netfmt_signature signature, netfmt_answer_format format);
void netfmt_printer_free(netfmt_printer *printer);

// Names the places, as netfmt_complete_names does; the names must be UTF-8. They become the fields of JSON Lines.
void netfmt_name_places(netfmt_printer *printer, const char *const *given);
// Appends the line of those names, if the format has one.
void netfmt_put_header(const netfmt_printer *printer, netfmt_buffer *out);

// Appends the answer and a line feed. A CSV row may have more line feeds inside quotes, so sort answers, not lines.
// False, with nothing appended, if the bytes are malformed.
bool netfmt_put_answer(netfmt_printer *printer, netfmt_bytes answer, netfmt_buffer *out);

// Reads one value and appends it as S-FLOGOL, whatever the printer's format. Point n prints as x(n+1), in any order.
// False, with nothing appended, if the bytes are malformed.
bool netfmt_put_value(netfmt_printer *printer, netfmt_reader *value, netfmt_buffer *out);
// The same as JSON.
bool netfmt_put_json_value(netfmt_printer *printer, netfmt_reader *value, netfmt_buffer *out);

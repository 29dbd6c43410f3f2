#include "amno/why/forms.h"

#include "amno/why/wording.h"
#include "netfmt/answer/answer_drawing.h"
#include "netfmt/answer/answer_text.h"
#include "netfmt/answer_string.h"

#include <stdlib.h>

// Past this, a line says its level. Blanks would grow with the square of a chain.
enum { DEEPEST_INDENT = 32 };

static void put_line(const amno_why_line *line, netfmt_buffer *out) {
    netfmt_put(out, line->text.items, line->text.count);
    if (line->file) netfmt_put_format(out, "  (%s:%u)", line->file, line->line);
    if (line->step->is_folded) netfmt_put_text(out, " [+]");
}

void amno_put_why_text(const netfmt_grammar *grammar, const amno_explanation *explanation, netfmt_buffer *out) {
    amno_why_lines lines = amno_word_explanation(grammar, explanation);
    for (const amno_why_line *line = lines.items; line < lines.items + lines.count; line++) {
        netfmt_put_format(out, "%*s", 2 * (int)(line->level < DEEPEST_INDENT ? line->level : DEEPEST_INDENT), "");
        if (line->level >= DEEPEST_INDENT) netfmt_put_format(out, "%u: ", line->level);
        put_line(line, out);
        netfmt_put_text(out, "\n");
    }
    amno_why_lines_free(&lines);
}

static void put_field(const char *name, netfmt_bytes text, netfmt_buffer *out) {
    netfmt_put_format(out, ",\"%s\":", name);
    if (!netfmt_put_json_string(out, text)) netfmt_put_text(out, "null");
}

static netfmt_bytes bytes_of_text(const char *text) {
    return (netfmt_bytes){(const uint8_t *)text, strlen(text)};
}

static void put_json_values(netfmt_printer *printer, const char *name, uint32_t count, netfmt_reader *in,
                            netfmt_buffer *out) {
    netfmt_put_format(out, ",\"%s\":[", name);
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0) netfmt_put_text(out, ",");
        if (!netfmt_remaining(in) || !netfmt_put_json_value(printer, in, out)) netfmt_put_text(out, "null");
    }
    netfmt_put_text(out, "]");
}

// It leaves the list of children open.
static void open_node(const netfmt_grammar *grammar, netfmt_printer *printer, const amno_why_line *line,
                      netfmt_buffer *out) {
    static const char *const kinds[] = {"holds", "fails", "excluded", "endless", "try", "misfit"};
    const amno_why_step *step = line->step;
    netfmt_put_format(out, "\n{\"kind\":\"%s\"", kinds[step->kind]);
    put_field("text", netfmt_bytes_of(&line->text), out);
    put_field("relation", bytes_of_text(amno_name_of_step(grammar, step)), out);
    netfmt_reader in = netfmt_reader_of(netfmt_bytes_of(&step->values));
    put_json_values(printer, "inputs", step->inputs, &in, out);
    put_json_values(printer, "outputs", step->outputs, &in, out);
    if (line->file) put_field("file", bytes_of_text(line->file), out);
    if (line->file) netfmt_put_format(out, ",\"line\":%u", line->line);
    if (step->is_folded) netfmt_put_text(out, ",\"folded\":true");
    if (step->is_repeat) netfmt_put_text(out, ",\"repeat\":true");
    netfmt_put_text(out, ",\"children\":[");
}

void amno_put_why_json(const netfmt_grammar *grammar, const amno_explanation *explanation, netfmt_buffer *out) {
    amno_why_lines lines = amno_word_explanation(grammar, explanation);
    netfmt_printer *printer = netfmt_printer_new(netfmt_signature_of(grammar), NETFMT_FORMAT_FLG);
    const bool holds = lines.count && lines.items[0].step->kind == AMNO_WHY_HOLDS;
    netfmt_put_format(out, "{\"holds\":%s,\"smallest\":%s,\"tree\":",
                      holds         ? "true"
                      : lines.count ? "false"
                                    : "null",
                      holds && explanation->is_smallest ? "true" : "false");
    if (lines.count == 0) netfmt_put_text(out, "null");
    for (size_t i = 0; i < lines.count; i++) {
        open_node(grammar, printer, &lines.items[i], out);
        const uint32_t level = lines.items[i].level, next = i + 1 < lines.count ? lines.items[i + 1].level : 0;
        for (uint32_t closed = next; closed <= level; closed++) netfmt_put_text(out, "]}");
        if (next > 0 && next <= level) netfmt_put_text(out, ",");
    }
    netfmt_put_text(out, "}\n");
    netfmt_printer_free(printer);
    amno_why_lines_free(&lines);
}

void amno_put_why_graph(const netfmt_grammar *grammar, const amno_explanation *explanation, netfmt_buffer *out) {
    amno_why_lines lines = amno_word_explanation(grammar, explanation);
    size_t *ancestors = netfmt_allocate(lines.count, sizeof *ancestors); // at each level
    netfmt_buffer label = {0};
    netfmt_put_text(out,
                    "digraph why {\n  rankdir=LR;\n  ordering=out;\n  node [shape=box, fontname=\"monospace\"];\n");
    for (size_t i = 0; i < lines.count; i++) {
        const amno_why_line *line = &lines.items[i];
        const amno_why_kind kind = line->step->kind;
        netfmt_put_format(out, "  n%zu [", i);
        netfmt_put_dot_label(netfmt_bytes_of(&line->text), out);
        label.count = 0;
        if (line->file) netfmt_put_format(&label, "%s:%u", line->file, line->line);
        netfmt_put_format(out, ", color=%s, style=%s];\n",
                          kind == AMNO_WHY_HOLDS ? "black"
                          : kind >= AMNO_WHY_TRY ? "gray50"
                                                 : "red3",
                          line->step->is_folded ? "dashed" : "solid");
        if (line->level == 0) netfmt_put_format(out, "  start [shape=point];\n  start -> n%zu [", i);
        if (line->level > 0) netfmt_put_format(out, "  n%zu -> n%zu [", ancestors[line->level - 1], i);
        netfmt_put_dot_label(netfmt_bytes_of(&label), out);
        netfmt_put_text(out, ", fontsize=10];\n");
        ancestors[line->level] = i;
    }
    netfmt_put_text(out, "}\n");
    free(label.items);
    free(ancestors);
    amno_why_lines_free(&lines);
}

bool amno_put_why_remarks(const amno_explanation *explanation, netfmt_buffer *out) {
    netfmt_put(out, explanation->diagnostics.items, explanation->diagnostics.count);
    if (explanation->is_cut_short)
        netfmt_put_text(out, "amno: stopped before the explanation was whole\n");
    else if (explanation->is_undecided)
        netfmt_put_text(out, "amno: some nets stayed undecided, so it is not known whether there is an answer\n");
    return !explanation->is_cut_short && !explanation->is_undecided;
}

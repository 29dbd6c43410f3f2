#include "netfmt/answer/answer_drawing.h"

#include "netfmt/text.h"
#include "netfmt/token.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_LABEL = 60 };

#define NODE "n%" PRIu64
#define DIFFERENCE_STYLE "style=dashed color=red fontcolor=red dir=none"

// A constructor whose inputs are still being read.
typedef struct {
    uint64_t node;
    uint32_t inputs, inputs_read;
} open_element;

struct netfmt_drawing {
    netfmt_signature signature;
    netfmt_printer *printer;
    uint64_t nodes, most_nodes, answers;
    NETFMT_VECTOR(uint64_t) unbound; // the node of each unbound point of this answer
    NETFMT_VECTOR(open_element) open;
    netfmt_buffer label;
};

netfmt_drawing *netfmt_drawing_begin(netfmt_signature signature, uint64_t most_nodes, netfmt_buffer *out) {
    netfmt_drawing *drawing = netfmt_allocate(1, sizeof *drawing);
    drawing->signature = signature;
    drawing->most_nodes = most_nodes;
    drawing->printer = netfmt_printer_new(signature, NETFMT_FORMAT_FLG);
    netfmt_put_text(out, "digraph answers {\n"
                         "  graph [nodesep=0.2 ranksep=0.25 fontname=Helvetica color=gray]\n"
                         "  node [shape=box width=0.3 height=0.3 fontname=Helvetica fontsize=12]\n"
                         "  edge [arrowsize=0.6 fontname=Helvetica fontsize=9]\n");
    return drawing;
}

// Graphviz gives meanings to backslashes and to HTML entities, and copies into SVG two characters that XML forbids.
void netfmt_put_dot_label(netfmt_bytes text, netfmt_buffer *out) {
    netfmt_put_text(out, "label=\"");
    for (size_t count = 0; text.length && count < LONGEST_LABEL; count++) {
        const uint8_t *start = text.data;
        const int32_t character = netfmt_take_character(&text);
        if (character == '"' || character == '\\') NETFMT_PUSH(*out, '\\');
        if (character == 0xFFFE || character == 0xFFFF)
            netfmt_put_format(out, "\\\\u{%X}", (unsigned)character);
        else
            netfmt_put(out, start, (size_t)(text.data - start));
        if (character == '&') netfmt_put_text(out, "amp;");
    }
    netfmt_put_text(out, text.length ? "…\"" : "\"");
}

static uint64_t unbound_point(netfmt_drawing *drawing, uint64_t number, netfmt_buffer *out) {
    if (number == drawing->unbound.count) {
        netfmt_put_format(out, "    " NODE " [shape=circle margin=0 label=x%" PRIu64 "]\n", drawing->nodes, number + 1);
        NETFMT_PUSH(drawing->unbound, drawing->nodes++);
    }
    return drawing->unbound.items[number];
}

// Draws what one token stands for, and returns the node of its point.
static uint64_t draw_token(netfmt_drawing *drawing, netfmt_reader *in, netfmt_buffer *out) {
    netfmt_reader start = *in;
    const netfmt_token token = netfmt_get_token(in);
    if (token.kind == NETFMT_TOKEN_POINT) return unbound_point(drawing, token.payload, out);
    const uint64_t element = drawing->nodes++;
    const uint64_t point = drawing->nodes++;
    const bool is_constructor = token.kind == NETFMT_TOKEN_CONSTRUCTOR;
    drawing->label.count = 0;
    if (is_constructor) {
        const netfmt_constructor constructor = drawing->signature.constructors[token.payload];
        netfmt_put_text(&drawing->label, constructor.name);
        if (constructor.inputs) NETFMT_PUSH(drawing->open, (open_element){element, constructor.inputs, 0});
    } else {
        (void)netfmt_put_value(drawing->printer, &start, &drawing->label);
    }
    netfmt_put_format(out, "    " NODE " [%s", element, is_constructor ? "" : "style=rounded ");
    netfmt_put_dot_label(netfmt_bytes_of(&drawing->label), out);
    netfmt_put_format(out, "]; " NODE " [shape=point width=0.08 height=0.08]; " NODE " -> " NODE "\n", point, element,
                      point);
    return point;
}

static bool has_room(const netfmt_drawing *drawing) {
    return drawing->nodes <= drawing->most_nodes;
}

static uint64_t draw_value(netfmt_drawing *drawing, netfmt_reader *in, netfmt_buffer *out) {
    const uint64_t root = draw_token(drawing, in, out);
    while (drawing->open.count && has_room(drawing)) {
        open_element *top = &drawing->open.items[drawing->open.count - 1];
        const uint64_t element = top->node;
        const uint32_t place = ++top->inputs_read;
        if (place == top->inputs) drawing->open.count--;
        const uint64_t point = draw_token(drawing, in, out);
        netfmt_put_format(out, "    " NODE " -> " NODE " [label=%" PRIu32 "]\n", point, element, place);
    }
    return root;
}

static void draw_side(netfmt_drawing *drawing, bool inputs, netfmt_reader *in, netfmt_buffer *out) {
    for (uint32_t i = 0; i < (inputs ? drawing->signature.inputs : drawing->signature.outputs) && has_room(drawing);
         i++) {
        const uint64_t point = draw_value(drawing, in, out);
        const uint64_t port = drawing->nodes++;
        netfmt_put_format(out, "    " NODE " [shape=plaintext fontcolor=blue label=\"%s %" PRIu32 "\"]; ", port,
                          inputs ? "in" : "out", i + 1);
        netfmt_put_format(out, NODE " -> " NODE " [color=blue]\n", inputs ? port : point, inputs ? point : port);
    }
}

// An edge between tuples holds if any pair differs, so its pairs meet at one node.
static void draw_difference(netfmt_drawing *drawing, netfmt_reader *in, netfmt_buffer *out) {
    const uint64_t pairs = netfmt_get_unsigned(in);
    const uint64_t junction = drawing->nodes;
    if (pairs > 1)
        netfmt_put_format(out, "    " NODE " [shape=diamond color=red fontcolor=red label=\"≠\"]\n", drawing->nodes++);
    for (uint64_t pair = 1; pair <= pairs && has_room(drawing); pair++) {
        const uint64_t left = unbound_point(drawing, netfmt_get_unsigned(in), out);
        const uint64_t right = draw_value(drawing, in, out);
        if (pairs == 1)
            netfmt_put_format(out, "    " NODE " -> " NODE " [" DIFFERENCE_STYLE " label=\"≠\"]\n", right, left);
        else
            netfmt_put_format(out, "    " NODE " -> " NODE " -> " NODE " [" DIFFERENCE_STYLE " label=%" PRIu64 "]\n",
                              right, junction, left, pair);
    }
}

bool netfmt_drawing_add(netfmt_drawing *drawing, netfmt_bytes answer, netfmt_bytes title, netfmt_buffer *out) {
    const size_t before = out->count;
    const uint64_t first = drawing->nodes;
    netfmt_reader in = netfmt_reader_of(answer);
    drawing->unbound.count = 0;
    netfmt_put_format(out, "  subgraph cluster_%" PRIu64 " {\n    ", ++drawing->answers);
    netfmt_put_dot_label(title, out);
    NETFMT_PUSH(*out, '\n');
    draw_side(drawing, true, &in, out);
    draw_side(drawing, false, &in, out);
    while (netfmt_remaining(&in) && has_room(drawing)) draw_difference(drawing, &in, out);
    // Graphviz leaves out an empty frame.
    if (drawing->nodes == first) netfmt_put_format(out, "    " NODE " [style=invis]\n", drawing->nodes++);
    netfmt_put_text(out, "  }\n");
    if (!has_room(drawing)) out->count = before;
    return has_room(drawing);
}

void netfmt_drawing_end(netfmt_drawing *drawing, netfmt_buffer *out) {
    netfmt_put_text(out, "}\n");
    netfmt_printer_free(drawing->printer);
    free(drawing->unbound.items);
    free(drawing->open.items);
    free(drawing->label.items);
    free(drawing);
}

// A frame for the rule, with a row for each of its earliest tiers.
#include "engine/commands/analyze_sheet.h"
#include "netfmt/answer/answer_drawing.h"

#include <inttypes.h>
#include <stdlib.h>

#define OPERATOR "r%" PRIu64 "o%u"
#define TIER "r%" PRIu64 "t%zu"

static void put_operator(engine_sheet *sheet, uint32_t number) {
    const amno_label *label = &sheet->survey.labels.items[number];
    netfmt_buffer text = {0};
    netfmt_put_format(&text, "%u: %s", number + 1, label->text);
    netfmt_put_format(&sheet->out, "      " OPERATOR " [", sheet->sheets_before, number + 1);
    netfmt_put_dot_label(netfmt_bytes_of(&text), &sheet->out);
    if (sheet->survey.graph.operators.items[number].end > number + 1) netfmt_put_text(&sheet->out, " shape=hexagon");
    if (label->verdict == AMNO_FORKS) netfmt_put_text(&sheet->out, " style=filled fillcolor=palegreen");
    netfmt_put_text(&sheet->out, "]\n");
    free(text.items);
}

static void put_arcs_to(engine_sheet *sheet, uint32_t to) {
    amno_graph *graph = &sheet->survey.graph;
    const amno_operators sources = amno_neighbours(graph, AMNO_BEFORE, to);
    for (size_t i = 0; i < sources.count; i++) {
        netfmt_put_format(&sheet->out, "    " OPERATOR " -> " OPERATOR, sheet->sheets_before, sources.items[i] + 1,
                          sheet->sheets_before, to + 1);
        if (amno_is_logical_arc(graph, sources.items[i], to))
            netfmt_put_format(&sheet->out, " [style=dashed headlabel=%u]",
                              graph->alternatives.items[graph->operators.items[to].alternative].place + 1);
        netfmt_put_text(&sheet->out, "\n");
    }
}

void engine_put_dot_sheet(engine_sheet *sheet) {
    const amno_tiers *form = &sheet->forms[AMNO_BEFORE];
    const uint64_t frame = sheet->sheets_before;
    netfmt_buffer *out = &sheet->out, title = {0};
    if (form->ends.count == 0) return;
    netfmt_put_format(&title, "rule %u of ", sheet->rule + 1);
    netfmt_put(&title, sheet->direction.items, sheet->direction.count);
    netfmt_put_format(out, "  subgraph cluster_%" PRIu64 " {\n    ", frame);
    netfmt_put_dot_label(netfmt_bytes_of(&title), out);
    netfmt_put_text(out, "\n");
    free(title.items);
    for (size_t tier = 1; tier <= form->ends.count; tier++) {
        const amno_operators members = amno_tier(form, tier - 1);
        netfmt_put_format(out,
                          "    {\n      rank=same\n      " TIER " [shape=plain fontcolor=gray40 label=\"tier %zu\"]\n",
                          frame, tier, tier);
        for (size_t i = 0; i < members.count; i++) put_operator(sheet, members.items[i]);
        netfmt_put_text(out, "    }\n");
        if (tier > 1) netfmt_put_format(out, "    " TIER " -> " TIER " [style=invis]\n", frame, tier - 1, frame, tier);
    }
    for (uint32_t number = 0; number < form->members.count; number++) put_arcs_to(sheet, number);
    netfmt_put_text(out, "  }\n");
}

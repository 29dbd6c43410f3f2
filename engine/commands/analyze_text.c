#include "engine/commands/analyze_sheet.h"
#include "netfmt/text.h"

// Past MOST_IN_MATRICES, rows would not fit a screen.
enum { MOST_IN_MATRICES = 48, WIDEST_COLUMN = 48, GAP = 2 };

typedef enum { NUMBER, OPERATOR, POSITION, UNDER, NEEDS, FORKS, COLUMN_COUNT } column;

static void put_needs(amno_graph *graph, uint32_t number, netfmt_buffer *out) {
    const amno_operators sources = amno_neighbours(graph, AMNO_BEFORE, number);
    for (size_t i = 0, start = out->count; i < sources.count; i++)
        if (!amno_is_logical_arc(graph, sources.items[i], number))
            netfmt_put_format(out, "%s%u", out->count > start ? " " : "", sources.items[i] + 1);
}

// NETFMT_NONE gives the heading.
static void put_cell(engine_sheet *sheet, uint32_t number, column which) {
    static const char *const headings[] = {"", "Operator", "At", "Under", "Needs", "Forks"};
#define X(name, word, text) text,
    static const char *const verdicts[] = {AMNO_FORK_VERDICTS(X)};
#undef X
    amno_graph *graph = &sheet->survey.graph;
    netfmt_buffer *out = &sheet->out;
    if (number == NETFMT_NONE) {
        netfmt_put_text(out, headings[which]);
        return;
    }
    const amno_label *label = &sheet->survey.labels.items[number];
    const uint32_t under = graph->operators.items[number].alternative;
    if (which == NUMBER) netfmt_put_format(out, "  %u", number + 1);
    if (which == OPERATOR) netfmt_put_text(out, label->text);
    if (which == POSITION) netfmt_put_format(out, "%u:%u", label->position.line, label->position.column);
    if (which == UNDER && under != NETFMT_NONE)
        netfmt_put_format(out, "%u.%u", graph->alternatives.items[under].choice + 1,
                          graph->alternatives.items[under].place + 1);
    if (which == NEEDS) put_needs(graph, number, out);
    if (which == FORKS) netfmt_put_text(out, verdicts[label->verdict]);
}

// Returns its width.
static int put_measured_cell(engine_sheet *sheet, uint32_t number, column which) {
    NETFMT_RESERVE(sheet->out, 1);
    const size_t start = sheet->out.count;
    put_cell(sheet, number, which);
    return (int)netfmt_count_characters(sheet->out.items + start, sheet->out.items + sheet->out.count);
}

static void put_operator_table(engine_sheet *sheet) {
    const uint32_t count = amno_operator_count(&sheet->survey.graph);
    const size_t start = sheet->out.count;
    int widths[COLUMN_COUNT] = {0};
    for (uint32_t line = 0; line <= count; line++) {
        for (column which = NUMBER; which < FORKS; which++, sheet->out.count = start) {
            const int width = put_measured_cell(sheet, line ? line - 1 : NETFMT_NONE, which);
            if (width > widths[which] && width <= WIDEST_COLUMN) widths[which] = width;
        }
    }
    for (uint32_t line = 0; line <= count && engine_pass_sheet_on(sheet); line++) {
        for (column which = NUMBER; which < COLUMN_COUNT; which++) {
            if (which == UNDER && sheet->survey.graph.alternatives.count == 0) continue;
            const int spare = widths[which] - put_measured_cell(sheet, line ? line - 1 : NETFMT_NONE, which);
            if (which != FORKS) netfmt_put_format(&sheet->out, "%*s", GAP + (spare > 0 ? spare : 0), "");
        }
        netfmt_put_text(&sheet->out, "\n");
    }
}

static void put_logical_arcs(amno_graph *graph, netfmt_buffer *out) {
    const size_t start = out->count;
    for (uint32_t from = 0; from < graph->operators.count; from++) {
        const amno_operators next = amno_neighbours(graph, AMNO_AFTER, from);
        for (size_t i = 0; i < next.count && amno_is_logical_arc(graph, from, next.items[i]); i++)
            netfmt_put_format(out, "%s %u->%u", out->count > start ? "" : "  Logical arcs:", from + 1,
                              next.items[i] + 1);
    }
    if (out->count > start) netfmt_put_text(out, "\n");
}

static void put_form(engine_sheet *sheet, amno_side side) {
    const amno_tiers *form = &sheet->forms[side];
    const amno_label *labels = sheet->survey.labels.items;
    netfmt_put_format(&sheet->out, "  %s tiers, of width %u:\n", side == AMNO_BEFORE ? "Earliest" : "Latest",
                      amno_width_of(&sheet->survey.graph, form));
    for (size_t tier = 0; tier < form->ends.count; tier++) {
        const amno_operators members = amno_tier(form, tier);
        netfmt_put_format(&sheet->out, "  %4zu:", tier + 1);
        for (size_t i = 0; i < members.count; i++) {
            const char *name = labels[members.items[i]].name;
            if (i == 0 || strcmp(name, labels[members.items[i - 1]].name) != 0)
                netfmt_put_format(&sheet->out, "%s %s", i ? "," : "", name);
            netfmt_put_format(&sheet->out, " %u", members.items[i] + 1);
        }
        netfmt_put_text(&sheet->out, "\n");
    }
}

static void put_matrices(engine_sheet *sheet) {
    static const amno_matrix shown[] = {AMNO_FOLLOWS, AMNO_EXCLUDES, AMNO_CLASHES};
    const uint32_t count = amno_operator_count(&sheet->survey.graph);
    netfmt_put_format(&sheet->out, "\n%8s%-*s%-*sM\n", "", (int)count + GAP, "S", (int)count + GAP, "L");
    for (uint32_t line = 0; line <= count; line++) {
        netfmt_put_format(&sheet->out, "  %4.0u", line);
        for (size_t i = 0; i < sizeof shown / sizeof *shown; i++) {
            netfmt_put_format(&sheet->out, "%*s", GAP, "");
            for (uint32_t place = 1; line == 0 && place <= count; place++)
                netfmt_put_format(&sheet->out, "%u", place % 10);
            if (line) engine_put_matrix_row(sheet, shown[i], line - 1, ".1");
        }
        netfmt_put_text(&sheet->out, "\n");
    }
}

static void put_reaches(engine_sheet *sheet, amno_side side) {
    netfmt_put_format(&sheet->out, "  %s, tier by tier:\n", side == AMNO_BEFORE ? "Preimages" : "Images");
    for (uint32_t number = 0; number < sheet->survey.graph.operators.count; number++) {
        amno_tiers reach = amno_reach_of(&sheet->survey.graph, side, number);
        netfmt_put_format(&sheet->out, "  %4u: %s", number + 1, reach.ends.count ? "" : "none");
        for (size_t tier = 0; tier < reach.ends.count; tier++) {
            if (tier) netfmt_put_text(&sheet->out, "; ");
            engine_put_operators(amno_tier(&reach, tier), ' ', &sheet->out);
        }
        netfmt_put_text(&sheet->out, "\n");
        amno_free_tiers(&reach);
    }
}

void engine_put_text_sheet(engine_sheet *sheet) {
    const netfmt_position at = sheet->relation->rules[sheet->rule].position;
    const uint32_t count = amno_operator_count(&sheet->survey.graph);
    netfmt_buffer *out = &sheet->out;
    if (sheet->sheets_before) netfmt_put_text(out, "\n");
    netfmt_put(out, sheet->direction.items, sheet->direction.count);
    netfmt_put_format(out, ", rule %u, at %s:%u:%u%s\n", sheet->rule + 1, sheet->grammar->sources.items[at.source].name,
                      at.line, at.column, count ? "" : ": no operators");
    if (count) put_operator_table(sheet);
    if (count <= 1) return;
    netfmt_put_text(out, "\n");
    put_logical_arcs(&sheet->survey.graph, out);
    put_form(sheet, AMNO_BEFORE);
    put_form(sheet, AMNO_AFTER);
    netfmt_put_format(out, "  Critical path, of length %zu: ", sheet->critical_path.members.count);
    engine_put_operators(amno_tier(&sheet->critical_path, 0), ' ', out);
    netfmt_put_text(out, "\n");
    if (count > MOST_IN_MATRICES) {
        netfmt_put_format(out, "  Past %d operators, matrices and images are given only by --format json.\n",
                          MOST_IN_MATRICES);
        return;
    }
    put_matrices(sheet);
    put_reaches(sheet, AMNO_AFTER);
    put_reaches(sheet, AMNO_BEFORE);
}

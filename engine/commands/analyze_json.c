#include "engine/commands/analyze_sheet.h"
#include "netfmt/answer_string.h"

// Only a file's name can fail to be UTF-8.
static void put_string(const char *before, netfmt_bytes text, netfmt_buffer *out) {
    netfmt_put_text(out, before);
    if (!netfmt_put_json_string(out, text)) netfmt_put_text(out, "null");
}

static netfmt_bytes bytes_of(const char *text) {
    return (netfmt_bytes){(const uint8_t *)text, strlen(text)};
}

static void put_tiers(const char *before, const amno_tiers *tiers, netfmt_buffer *out) {
    netfmt_put_format(out, "%s[", before);
    for (size_t tier = 0; tier < tiers->ends.count; tier++) {
        netfmt_put_text(out, tier ? ",[" : "[");
        engine_put_operators(amno_tier(tiers, tier), ',', out);
        netfmt_put_text(out, "]");
    }
    netfmt_put_text(out, "]");
}

static void put_operator(engine_sheet *sheet, uint32_t number) {
#define X(name, word, text) word,
    static const char *const verdicts[] = {AMNO_FORK_VERDICTS(X)};
#undef X
    amno_graph *graph = &sheet->survey.graph;
    const amno_label *label = &sheet->survey.labels.items[number];
    const uint32_t under = graph->operators.items[number].alternative;
    netfmt_buffer *out = &sheet->out;
    netfmt_put_format(out, "%s\n{\"number\":%u", number ? "," : "", number + 1);
    put_string(",\"name\":", bytes_of(label->name), out);
    put_string(",\"text\":", bytes_of(label->text), out);
    netfmt_put_format(out, ",\"line\":%u,\"column\":%u", label->position.line, label->position.column);
    if (under != NETFMT_NONE)
        netfmt_put_format(out, ",\"choice\":%u,\"alternative\":%u", graph->alternatives.items[under].choice + 1,
                          graph->alternatives.items[under].place + 1);
    if (label->verdict == AMNO_FORKS)
        netfmt_put_text(out, ",\"forks\":true");
    else
        netfmt_put_format(out, ",\"forks\":false,\"reason\":\"%s\"", verdicts[label->verdict]);
    for (amno_side side = AMNO_BEFORE; side < AMNO_SIDE_COUNT; side++) {
        amno_tiers reach = amno_reach_of(graph, side, number);
        put_tiers(side == AMNO_BEFORE ? ",\"preimage\":" : ",\"image\":", &reach, out);
        amno_free_tiers(&reach);
    }
    netfmt_put_text(out, "}");
}

static void put_arcs(engine_sheet *sheet, bool logical) {
    amno_graph *graph = &sheet->survey.graph;
    const char *separator = "";
    netfmt_put_format(&sheet->out, ",\n\"%s_arcs\":[", logical ? "logical" : "information");
    for (uint32_t from = 0; from < graph->operators.count && engine_pass_sheet_on(sheet); from++) {
        const amno_operators next = amno_neighbours(graph, AMNO_AFTER, from);
        for (size_t i = 0; i < next.count; i++) {
            if (amno_is_logical_arc(graph, from, next.items[i]) != logical) continue;
            netfmt_put_format(&sheet->out, "%s[%u,%u]", separator, from + 1, next.items[i] + 1);
            separator = ",";
        }
    }
    netfmt_put_text(&sheet->out, "]");
}

static void put_matrix(engine_sheet *sheet, const char *name, amno_matrix matrix) {
    netfmt_put_format(&sheet->out, ",\n\"%s\":[", name);
    for (uint32_t number = 0; number < sheet->survey.graph.operators.count && engine_pass_sheet_on(sheet); number++) {
        netfmt_put_text(&sheet->out, number ? ",\n\"" : "\n\"");
        engine_put_matrix_row(sheet, matrix, number, "01");
        netfmt_put_text(&sheet->out, "\"");
    }
    netfmt_put_text(&sheet->out, "]");
}

void engine_put_json_sheet(engine_sheet *sheet) {
    const netfmt_position at = sheet->relation->rules[sheet->rule].position;
    const amno_graph *graph = &sheet->survey.graph;
    netfmt_buffer *out = &sheet->out;
    put_string(sheet->sheets_before ? ",\n{\"relation\":" : "\n{\"relation\":", bytes_of(sheet->relation->name), out);
    put_string(",\"direction\":", netfmt_bytes_of(&sheet->direction), out);
    put_string(",\"file\":", bytes_of(sheet->grammar->sources.items[at.source].name), out);
    netfmt_put_format(out, ",\"line\":%u,\"column\":%u,\"rule\":%u,\"operators\":[", at.line, at.column,
                      sheet->rule + 1);
    for (uint32_t number = 0; number < graph->operators.count && engine_pass_sheet_on(sheet); number++)
        put_operator(sheet, number);
    netfmt_put_text(out, "]");
    put_arcs(sheet, false);
    put_arcs(sheet, true);
    for (amno_side side = AMNO_BEFORE; side < AMNO_SIDE_COUNT; side++) {
        netfmt_put_format(out, ",\n\"%s\":{\"width\":%u", side == AMNO_BEFORE ? "earliest" : "latest",
                          amno_width_of(graph, &sheet->forms[side]));
        put_tiers(",\"tiers\":", &sheet->forms[side], out);
        netfmt_put_text(out, "}");
    }
    netfmt_put_text(out, ",\n\"critical_path\":[");
    engine_put_operators(amno_tier(&sheet->critical_path, 0), ',', out);
    netfmt_put_text(out, "]");
    put_matrix(sheet, "S", AMNO_FOLLOWS);
    put_matrix(sheet, "L", AMNO_EXCLUDES);
    put_matrix(sheet, "M", AMNO_CLASHES);
    netfmt_put_text(out, "}");
}

#include "engine/commands/analyze.h"

#include "engine/base/console.h"
#include "engine/commands/analyze_sheet.h"
#include "engine/commands/show_output.h"

#include <stdlib.h>

// Of operators and arcs together; Graphviz's time grows faster than the graph.
enum { LARGEST_PICTURE = 2000 };

typedef struct {
    const char *opening, *closing;
    void (*put)(engine_sheet *sheet);
} layout;

typedef struct {
    netfmt_grammar *grammar; // NULL after an error
    amno_program *program;
    amno_uses uses;
    netfmt_buffer diagnostics;
    bool is_sound;
} subject;

static layout layout_of(engine_format format) {
    if (format == ENGINE_JSON) return (layout){"{\"rules\":[", "\n]}\n", engine_put_json_sheet};
    if (format != ENGINE_DOT && format != ENGINE_SVG) return (layout){"", "", engine_put_text_sheet};
    return (layout){"digraph rules {\n"
                    "  graph [nodesep=0.2 ranksep=0.35 fontname=Helvetica color=gray]\n"
                    "  node [shape=box width=0.3 height=0.3 fontname=Helvetica fontsize=12]\n"
                    "  edge [arrowsize=0.6 fontname=Helvetica fontsize=9]\n",
                    "}\n", engine_put_dot_sheet};
}

// With a `relation`, that stands for the query, and runs forward.
static subject load(const engine_options *options, const char *relation) {
    netfmt_flogol_request request = engine_request_of(options);
    if (relation) request.query = relation;
    subject loaded = {0};
    loaded.grammar = netfmt_flogol_load(&request, &loaded.diagnostics);
    if (!loaded.grammar) return loaded;
    loaded.program = amno_program_new(loaded.grammar, &(amno_options){0});
    loaded.is_sound = amno_find_uses(loaded.program, relation != NULL, &loaded.uses, &loaded.diagnostics);
    return loaded;
}

static void unload(subject *loaded) {
    free(loaded->uses.items);
    free(loaded->diagnostics.items);
    amno_program_free(loaded->program);
    netfmt_grammar_free(loaded->grammar);
}

// `Map` also names `Map[Succ]`.
static void keep_named(subject *loaded, const char *name) {
    const size_t length = strlen(name);
    size_t kept = 0;
    for (size_t i = 0; i < loaded->uses.count; i++) {
        const char *own = loaded->grammar->relations.items[loaded->uses.items[i].relation].name;
        if (strncmp(own, name, length) == 0 && (own[length] == '\0' || own[length] == '['))
            loaded->uses.items[kept++] = loaded->uses.items[i];
    }
    loaded->uses.count = kept;
}

// A query that only calls a relation stands for that one, however its name was spelled.
static void keep_query(subject *loaded) {
    const netfmt_relation *query = &loaded->grammar->relations.items[loaded->grammar->query];
    const bool is_call = query->kind == NETFMT_RULES && query->rule_count == 1 && query->rules->element_count == 1 &&
                         query->rules->elements->kind == NETFMT_CALL;
    const uint32_t callee = is_call ? query->rules->elements->id : NETFMT_NONE;
    const bool is_wrapper = is_call && loaded->grammar->relations.items[callee].parent == NETFMT_NONE;
    for (size_t i = 0; i < loaded->uses.count; i++) {
        if (loaded->uses.items[i].relation != (is_wrapper ? callee : loaded->grammar->query)) continue;
        loaded->uses.items[0] = loaded->uses.items[i];
        loaded->uses.count = 1;
        return;
    }
    loaded->uses.count = 0;
}

static subject load_wanted(const engine_options *options) {
    subject loaded = load(options, NULL);
    if (!options->relation) return loaded;
    if (loaded.is_sound) keep_named(&loaded, options->relation);
    if (loaded.is_sound ? loaded.uses.count > 0 : options->query != NULL) return loaded;
    unload(&loaded);
    loaded = load(options, options->relation);
    if (loaded.is_sound) keep_query(&loaded);
    return loaded;
}

// Returns its operators and arcs.
static size_t put_rule(const subject *loaded, amno_use use, layout format, engine_sheet *sheet) {
    sheet->survey = amno_survey_rule(loaded->program, use, sheet->rule);
    amno_graph *graph = &sheet->survey.graph;
    const size_t size = graph->operators.count + graph->sides[AMNO_BEFORE].neighbours.count;
    for (amno_side side = AMNO_BEFORE; side < AMNO_SIDE_COUNT; side++) sheet->forms[side] = amno_form_of(graph, side);
    sheet->critical_path = amno_critical_path_of(graph);
    format.put(sheet);
    sheet->sheets_before++;
    for (amno_side side = AMNO_BEFORE; side < AMNO_SIDE_COUNT; side++) amno_free_tiers(&sheet->forms[side]);
    amno_free_tiers(&sheet->critical_path);
    amno_free_survey(&sheet->survey);
    return size;
}

static bool fits_picture(size_t size, engine_sheet *sheet) {
    if (size <= LARGEST_PICTURE) return true;
    netfmt_put_format(&sheet->error, "a picture may have %d operators and arcs: name one relation, or use --format dot",
                      LARGEST_PICTURE);
    return false;
}

static bool put_rules(const subject *loaded, engine_format format, engine_sheet *sheet) {
    size_t size = 0;
    for (size_t i = 0; i < loaded->uses.count; i++) {
        const amno_use use = loaded->uses.items[i];
        sheet->relation = &loaded->grammar->relations.items[use.relation];
        sheet->direction.count = 0;
        amno_put_use(loaded->program, use, &sheet->direction);
        for (sheet->rule = 0; sheet->rule < sheet->relation->rule_count; sheet->rule++) {
            size += put_rule(loaded, use, layout_of(format), sheet);
            if (!(format == ENGINE_SVG ? fits_picture(size, sheet) : engine_pass_sheet_on(sheet))) return false;
        }
    }
    return true;
}

static engine_status report(const subject *loaded, engine_format format) {
    engine_sheet sheet = {.grammar = loaded->grammar};
    netfmt_put_text(&sheet.out, layout_of(format).opening);
    const bool is_whole = put_rules(loaded, format, &sheet);
    netfmt_put_text(&sheet.out, layout_of(format).closing);
    free(sheet.direction.items);
    if (is_whole && format != ENGINE_SVG) return engine_output(&sheet.out);
    if (is_whole) (void)engine_write_picture(netfmt_bytes_of(&sheet.out), &sheet.error);
    free(sheet.out.items);
    return sheet.error.count ? engine_fail_with(ENGINE_FAILURE, &sheet.error) : ENGINE_SUCCESS;
}

engine_status engine_analyze(const engine_options *options) {
    subject loaded = load_wanted(options);
    engine_report(&loaded.diagnostics);
    loaded.diagnostics = (netfmt_buffer){0};
    engine_status status = ENGINE_FAILURE;
    if (loaded.is_sound && loaded.uses.count)
        status = report(&loaded, (engine_format)options->format);
    else if (loaded.is_sound)
        engine_fail(ENGINE_FAILURE, "%s is a table or an inner search, and has no rules to analyze",
                    options->relation ? options->relation : "the query");
    unload(&loaded);
    return status;
}

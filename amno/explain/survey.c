#include "amno/explain/survey.h"

#include "amno/compile/flow.h"
#include "amno/compile/rule_net.h"
#include "amno/term/trace.h"

#include <ctype.h>
#include <stdlib.h>

// A term is cut short after this many bytes, which also bounds the depth of the recursion over it.
enum { LONGEST_TERM = 60 };

typedef struct {
    amno_program *program;
    amno_survey *survey;
    bool in_search;
    uint32_t unnamed; // points so far
    uint64_t gatherings;
} surveyor;

// A point of a choice, as its alternatives see it.
typedef struct {
    const char *text;
    amno_numbers sources, results; // the operators that put it out before the choice, and after it
} choice_port;

// The rule itself, or an alternative. These nest as deep as the source may.
typedef struct {
    surveyor *work;
    uint32_t alternative;
    choice_port *ports; // NULL for the rule itself
    const char **names; // for each point
    amno_flow flow;
    uint32_t *operators;     // for each turn
    choice_port **own_ports; // for each turn of a choice
} scope;

// Many facts may be a table that has a parent too.
static bool is_choice(const amno_relation *relation) {
    return relation->kind == AMNO_RULES && relation->source->parent != NETFMT_NONE;
}

static const char *keep_text(const surveyor *work, netfmt_buffer *text) {
    NETFMT_PUSH(*text, 0);
    const char *kept = netfmt_arena_duplicate(&work->survey->arena, text->items, text->count, 1);
    free(text->items);
    return kept;
}

static const char *name_of(const scope *within, uint32_t point) {
    if (within->names[point]) return within->names[point];
    netfmt_buffer name = {0};
    netfmt_put_format(&name, "_%u", ++within->work->unnamed);
    return within->names[point] = keep_text(within->work, &name);
}

static bool is_list_cell(const amno_point *shape) {
    return shape->kind == AMNO_COMPOUND && shape->word == AMNO_LIST_HEADER;
}

static void put_point(const scope *within, uint32_t point, size_t end, netfmt_buffer *out) {
    const amno_point *shapes = within->flow.rule->points, *shape = &shapes[point];
    const amno_program *program = within->work->program;
    if (out->count >= end) {
        netfmt_put_text(out, "…");
    } else if (shape->kind == AMNO_FREE) {
        netfmt_put_text(out, name_of(within, point));
    } else if (shape->kind == AMNO_CONSTANT) {
        amno_put_term(program, NULL, shape->word, out);
    } else if (is_list_cell(shape)) {
        for (const char *before = "["; is_list_cell(shape) && out->count < end; before = ",") {
            netfmt_put_text(out, before);
            put_point(within, shape->children[0], end, out);
            shape = &shapes[shape->children[1]];
        }
        if (shape->kind != AMNO_CONSTANT || shape->word != AMNO_NIL) {
            netfmt_put_text(out, "|");
            put_point(within, (uint32_t)(shape - shapes), end, out);
        }
        netfmt_put_text(out, "]");
    } else {
        netfmt_put_text(out, program->grammar->constructors.items[amno_header_id(shape->word)].name);
        for (uint32_t i = 0; i < shape->child_count; i++) {
            netfmt_put_text(out, i ? "," : "(");
            put_point(within, shape->children[i], end, out);
        }
        netfmt_put_text(out, ")");
    }
}

static void put_points(const scope *within, const char *before, const uint32_t *points, uint32_t count,
                       netfmt_buffer *out) {
    for (uint32_t i = 0; i < count; i++) {
        netfmt_put_text(out, i ? "," : before);
        put_point(within, points[i], out->count + LONGEST_TERM, out);
    }
}

static amno_label label_of(const scope *within, const amno_turn *turn) {
    const amno_element *element = &within->flow.rule->elements[turn->element];
    const amno_relation *relation = &within->work->program->relations[element->operation];
    netfmt_buffer spelling = {0}, text = {0};
    amno_put_operation(within->work->program, element->operation, &spelling);
    const char *name = keep_text(within->work, &spelling);
    if (!relation->source && ispunct((unsigned char)*name)) {
        put_points(within, "", element->points, relation->inputs - 1, &text);
        put_points(within, name, element->points + relation->inputs - 1, 1, &text);
    } else {
        netfmt_put_text(&text, name);
        const uint32_t written = relation->inputs - (relation->source ? relation->source->captured : 0);
        put_points(within, "(", element->points, written, &text);
        if (written) netfmt_put_text(&text, ")");
    }
    put_points(within, "=", element->points + relation->inputs, relation->count - relation->inputs, &text);
    return (amno_label){.name = name,
                        .text = keep_text(within->work, &text),
                        .position = amno_unpack_position(element->position),
                        .verdict =
                            within->work->in_search && amno_is_long(relation) ? AMNO_IS_IN_SEARCH : turn->verdict};
}

static amno_operators sources_of(const scope *within, amno_port port) {
    const amno_numbers *list = NULL;
    if (port.turn != NETFMT_NONE && !within->own_ports[port.turn])
        return (amno_operators){&within->operators[port.turn], 1};
    if (port.turn != NETFMT_NONE)
        list = &within->own_ports[port.turn][port.place].results;
    else if (within->ports)
        list = &within->ports[port.place].sources;
    return list ? (amno_operators){list->items, list->count} : (amno_operators){0};
}

// Appends those that the present gathering has not met.
static void gather(const surveyor *work, amno_operators operators, amno_numbers *list) {
    for (size_t i = 0; i < operators.count; i++) {
        amno_label *label = &work->survey->labels.items[operators.items[i]];
        if (label->gathered_in != work->gatherings) NETFMT_PUSH(*list, operators.items[i]);
        label->gathered_in = work->gatherings;
    }
}

static void add_rule(surveyor *work, const amno_direction *direction, uint32_t rule, uint32_t alternative,
                     choice_port *ports);

static void open_choice(const scope *within, uint32_t turn_number) {
    const amno_turn *turn = &within->flow.turns.items[turn_number];
    const amno_element *element = &within->flow.rule->elements[turn->element];
    const amno_need *needs = within->flow.needs.items;
    surveyor *work = within->work;
    choice_port *ports = within->own_ports[turn_number] = netfmt_allocate(element->count, sizeof *ports);
    size_t need = turn->first_need;
    for (uint32_t place = 0; place < element->count; place++) {
        netfmt_buffer text = {0};
        put_points(within, "", element->points + place, 1, &text);
        ports[place].text = keep_text(work, &text);
        for (work->gatherings++; need < turn->end_need && needs[need].place == place; need++)
            gather(work, sources_of(within, needs[need].source), &ports[place].sources);
    }
    for (uint32_t rule = 0; rule < work->program->relations[element->operation].source->rule_count; rule++)
        add_rule(work, turn->callee, rule,
                 amno_add_alternative(&work->survey->graph, within->operators[turn_number], rule), ports);
}

static void add_operator(const scope *within, uint32_t turn_number) {
    const amno_turn *turn = &within->flow.turns.items[turn_number];
    amno_survey *survey = within->work->survey;
    const amno_label label = label_of(within, turn);
    NETFMT_PUSH(survey->labels, label);
    within->operators[turn_number] = amno_add_operator(&survey->graph, within->alternative);
    bool follows_sibling = false;
    for (size_t need = turn->first_need; need < turn->end_need; need++) {
        const amno_port source = within->flow.needs.items[need].source;
        const amno_operators sources = sources_of(within, source);
        for (size_t i = 0; i < sources.count; i++) amno_add_arc(&survey->graph, sources.items[i]);
        follows_sibling |= source.turn != NETFMT_NONE;
    }
    if (within->ports && !follows_sibling)
        amno_add_arc(&survey->graph, survey->graph.alternatives.items[within->alternative].choice);
    if (turn->callee && is_choice(&within->work->program->relations[turn->callee->operation]))
        open_choice(within, turn_number);
}

// What no operator of the alternative puts out is there as soon as the choice is made.
static void add_results(scope *within) {
    surveyor *work = within->work;
    const uint32_t choice = work->survey->graph.alternatives.items[within->alternative].choice;
    const amno_turn results = amno_flow_results(&within->flow);
    const amno_need *needs = within->flow.needs.items;
    size_t need = results.first_need;
    for (uint32_t place = 0; place < within->flow.rule->head_count; place++) {
        amno_numbers *list = &within->ports[place].results;
        const size_t before = list->count;
        for (work->gatherings++; need < results.end_need && needs[need].place == place; need++)
            if (needs[need].source.turn != NETFMT_NONE) gather(work, sources_of(within, needs[need].source), list);
        if (list->count == before) NETFMT_PUSH(*list, choice);
    }
}

// Where there is code, its order and its inlining decide. Recursive elements are never inlined, so they pair up.
static void adopt_compiled_verdicts(amno_flow *flow, const uint8_t *compiled) {
    uint8_t *verdicts = netfmt_allocate(flow->rule->element_count, sizeof *verdicts);
    for (uint32_t i = 0; i < flow->rule->element_count; i++)
        verdicts[i] =
            amno_is_long(&flow->program->relations[flow->rule->elements[i].operation]) ? *compiled++ : AMNO_NO_VERDICT;
    for (size_t i = 0; i < flow->turns.count; i++)
        if (verdicts[flow->turns.items[i].element] != AMNO_NO_VERDICT)
            flow->turns.items[i].verdict = verdicts[flow->turns.items[i].element];
    free(verdicts);
}

static void free_scope(scope *within) {
    for (size_t turn = 0; turn < within->flow.turns.count; turn++) {
        choice_port *ports = within->own_ports[turn];
        for (uint32_t i = 0; ports && i < within->flow.rule->elements[within->flow.turns.items[turn].element].count;
             i++) {
            free(ports[i].sources.items);
            free(ports[i].results.items);
        }
        free(ports);
    }
    free(within->own_ports);
    free(within->operators);
    amno_free_flow(&within->flow);
}

static void add_rule(surveyor *work, const amno_direction *direction, uint32_t rule, uint32_t alternative,
                     choice_port *ports) {
    const amno_relation *relation = &work->program->relations[direction->operation];
    scope within = {.work = work, .alternative = alternative, .ports = ports};
    const amno_net *net = amno_written_rule(work->program, relation, rule, &within.names);
    if (!net) return;
    for (uint32_t place = 0; ports && place < net->head_count; place++)
        if (!within.names[net->head[place]]) within.names[net->head[place]] = ports[place].text;
    within.flow = amno_new_flow(work->program, net, direction->modes);
    within.operators = netfmt_allocate(net->element_count, sizeof *within.operators);
    within.own_ports = netfmt_allocate(net->element_count, sizeof *within.own_ports);
    amno_take_all_turns(&within.flow);
    amno_judge_forks(&within.flow);
    if (direction->verdicts && direction->verdicts[rule])
        adopt_compiled_verdicts(&within.flow, direction->verdicts[rule]);
    for (uint32_t turn = 0; turn < net->element_count; turn++) add_operator(&within, turn);
    if (ports) add_results(&within);
    free_scope(&within);
}

amno_survey amno_survey_rule(amno_program *program, amno_use use, uint32_t rule) {
    amno_survey survey = {0};
    add_rule(&(surveyor){.program = program, .survey = &survey, .in_search = use.in_search}, use.direction, rule,
             NETFMT_NONE, NULL);
    return survey;
}

void amno_free_survey(amno_survey *survey) {
    amno_free_graph(&survey->graph);
    free(survey->labels.items);
    netfmt_arena_free(&survey->arena);
}

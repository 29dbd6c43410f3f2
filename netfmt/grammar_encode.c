// A grammar as bytes. All numbers are unsigned LEB128; grammar_decode.c reads them back.
//
//   grammar  = sources, constructors, constants, relations (each a count and its items), query
//   relation = name, kind, inputs, outputs, position, parent + 1, [parent rule], then by its kind:
//              a count and the rules; a count of rows and their cells; or the relation searched.
//              NETFMT_WHEN_KNOWN then has its other relation, and its places.
//              A table from a file has NETFMT_HAS_ORIGIN in its kind, and its origin after the cells.
//              With NETFMT_HAS_CAPTURES in its kind, a count and the names of captured variables follow `outputs`.
//              With NETFMT_IS_GROUPED in its kind, `grouped` comes before the position
//   origin   = file, a label and a kind for each column, a count of runs, a row and a line for each
//   rule     = position, points, elements, head, the elements, 0 or 1 for names, [a name for each point]
//   element  = kind, its id or literal, inputs, outputs, points, position
#include "netfmt/grammar.h"

static void put_name(netfmt_buffer *out, const char *name) {
    netfmt_put_bytes(out, (netfmt_bytes){(const uint8_t *)name, name ? strlen(name) : 0});
}

static void put_position(netfmt_buffer *out, netfmt_position position) {
    netfmt_put_unsigned(out, position.source);
    netfmt_put_unsigned(out, position.line);
    netfmt_put_unsigned(out, position.column);
}

static void put_points(netfmt_buffer *out, const uint32_t *points, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) netfmt_put_unsigned(out, points[i]);
}

static void put_element(netfmt_buffer *out, const netfmt_element *element) {
    netfmt_put_unsigned(out, element->kind);
    netfmt_put_unsigned(out, element->kind == NETFMT_LITERAL ? netfmt_zigzag(element->literal) : element->id);
    netfmt_put_unsigned(out, element->inputs);
    netfmt_put_unsigned(out, element->outputs);
    put_points(out, element->points, element->inputs + element->outputs);
    put_position(out, element->position);
}

static void put_rule(netfmt_buffer *out, const netfmt_rule *rule, uint32_t width) {
    put_position(out, rule->position);
    netfmt_put_unsigned(out, rule->point_count);
    netfmt_put_unsigned(out, rule->element_count);
    put_points(out, rule->head, width);
    for (uint32_t i = 0; i < rule->element_count; i++) put_element(out, &rule->elements[i]);
    netfmt_put_unsigned(out, rule->point_names != NULL);
    for (uint32_t i = 0; rule->point_names && i < rule->point_count; i++) put_name(out, rule->point_names[i]);
}

static void put_origin(netfmt_buffer *out, const netfmt_table_origin *origin, uint32_t width) {
    put_name(out, origin->file);
    for (uint32_t i = 0; i < width; i++) {
        put_name(out, origin->columns[i].label);
        netfmt_put_unsigned(out, origin->columns[i].kind);
    }
    netfmt_put_unsigned(out, origin->run_count);
    for (uint32_t i = 0; i < origin->run_count; i++) {
        netfmt_put_unsigned(out, origin->runs[i].row);
        netfmt_put_unsigned(out, origin->runs[i].line);
    }
}

static void put_relation(netfmt_buffer *out, const netfmt_relation *relation, bool with_data) {
    const uint32_t width = relation->inputs + relation->outputs;
    put_name(out, relation->name);
    netfmt_put_unsigned(out, relation->kind | (relation->origin ? NETFMT_HAS_ORIGIN : 0) |
                                 (relation->captured ? NETFMT_HAS_CAPTURES : 0) |
                                 (relation->grouped ? NETFMT_IS_GROUPED : 0));
    netfmt_put_unsigned(out, relation->inputs);
    netfmt_put_unsigned(out, relation->outputs);
    if (relation->captured) netfmt_put_unsigned(out, relation->captured);
    for (uint32_t i = 0; i < relation->captured; i++) put_name(out, relation->captured_names[i]);
    if (relation->grouped) netfmt_put_unsigned(out, relation->grouped);
    put_position(out, relation->position);
    netfmt_put_unsigned(out, relation->parent == NETFMT_NONE ? 0 : relation->parent + 1);
    if (relation->parent != NETFMT_NONE) netfmt_put_unsigned(out, relation->parent_rule);
    if (relation->kind == NETFMT_RULES) {
        netfmt_put_unsigned(out, relation->rule_count);
        for (uint32_t i = 0; i < relation->rule_count; i++) put_rule(out, &relation->rules[i], width);
    } else if (relation->kind == NETFMT_TABLE) {
        netfmt_put_unsigned(out, relation->rule_count);
        const size_t cells = with_data ? (size_t)relation->rule_count * width : 0;
        for (size_t i = 0; i < cells; i++) netfmt_put_unsigned(out, netfmt_zigzag(relation->cells[i]));
        if (relation->origin) put_origin(out, relation->origin, width);
    } else {
        netfmt_put_unsigned(out, relation->searched);
    }
    if (relation->kind != NETFMT_WHEN_KNOWN) return;
    netfmt_put_unsigned(out, relation->otherwise);
    netfmt_put_unsigned(out, relation->known_places);
}

static void encode(const netfmt_grammar *grammar, bool with_data, netfmt_buffer *out) {
    netfmt_put_unsigned(out, grammar->sources.count);
    for (size_t i = 0; i < grammar->sources.count; i++) {
        put_name(out, grammar->sources.items[i].name);
        netfmt_put_bytes(out, grammar->sources.items[i].text);
    }
    netfmt_put_unsigned(out, grammar->constructors.count);
    for (size_t i = 0; i < grammar->constructors.count; i++) {
        put_name(out, grammar->constructors.items[i].name);
        netfmt_put_unsigned(out, grammar->constructors.items[i].inputs);
    }
    netfmt_put_unsigned(out, grammar->constants.count);
    for (size_t i = 0; with_data && i < grammar->constants.count; i++) {
        netfmt_put_unsigned(out, grammar->constants.items[i].kind);
        netfmt_put_bytes(out, grammar->constants.items[i].bytes);
    }
    netfmt_put_unsigned(out, grammar->relations.count);
    for (size_t i = 0; i < grammar->relations.count; i++) put_relation(out, &grammar->relations.items[i], with_data);
    netfmt_put_unsigned(out, grammar->query);
}

void netfmt_grammar_encode(const netfmt_grammar *grammar, netfmt_buffer *out) {
    encode(grammar, true, out);
}

void netfmt_grammar_encode_rules(const netfmt_grammar *grammar, netfmt_buffer *out) {
    encode(grammar, false, out);
}

#include "tests/support/net_text.h"

#include "netfmt/literals.h"

#include <ctype.h>
#include <inttypes.h>

static void put_relation_name(netfmt_buffer *out, const netfmt_grammar *grammar, uint32_t relation) {
    const netfmt_relation *named = &grammar->relations.items[relation];
    if (named->parent == NETFMT_NONE)
        netfmt_put_text(out, named->name);
    else
        netfmt_put_format(out, "%s_%u", strcmp(named->name, "IF") == 0 ? "If" : "Or", relation);
}

static void put_literal(netfmt_buffer *out, const netfmt_grammar *grammar, netfmt_literal literal) {
    if (!netfmt_literal_is_constant(literal))
        netfmt_put_short_literal(out, literal);
    else
        netfmt_put_constant(out, grammar->constants.items[literal / 2]);
}

static void put_points(netfmt_buffer *out, const netfmt_rule *rule, const uint32_t *points, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *name = rule && rule->point_names ? rule->point_names[points[i]] : NULL;
        if (i) netfmt_put_text(out, ",");
        if (name)
            netfmt_put_text(out, name);
        else
            netfmt_put_format(out, "_%u", points[i]);
    }
}

// Operators stand between the two halves of the inputs, or before a single one.
static void put_operation(netfmt_buffer *out, const netfmt_rule *rule, const netfmt_element *element,
                          const char *spelling) {
    const uint32_t left = element->inputs / 2;
    put_points(out, rule, element->points, left);
    netfmt_put_text(out, spelling);
    put_points(out, rule, element->points + left, element->inputs - left);
}

static void put_arguments(netfmt_buffer *out, const netfmt_rule *rule, const netfmt_element *element) {
    if (element->inputs == 0) return;
    netfmt_put_text(out, "(");
    put_points(out, rule, element->points, element->inputs);
    netfmt_put_text(out, ")");
}

static void put_element(netfmt_buffer *out, const netfmt_grammar *grammar, const netfmt_rule *rule,
                        const netfmt_element *element) {
    switch (element->kind) {
    case NETFMT_LITERAL: put_literal(out, grammar, element->literal); break;
    case NETFMT_DIFFERENCE: put_operation(out, rule, element, "<>"); break;
    case NETFMT_CONSTRUCTOR:
        netfmt_put_text(out, grammar->constructors.items[element->id].name);
        put_arguments(out, rule, element);
        break;
    case NETFMT_CALL:
        put_relation_name(out, grammar, element->id);
        put_arguments(out, rule, element);
        break;
    case NETFMT_SYSTEM: {
        const char *spelling = netfmt_system_relations[element->id].spelling;
        if (isalpha((unsigned char)spelling[0])) {
            netfmt_put_text(out, spelling);
            put_arguments(out, rule, element);
        } else {
            put_operation(out, rule, element, spelling);
        }
        break;
    }
    }
    if (element->outputs == 0) return;
    netfmt_put_text(out, "=");
    put_points(out, rule, element->points + element->inputs, element->outputs);
}

static void put_row(netfmt_buffer *out, const netfmt_grammar *grammar, const netfmt_relation *table, uint32_t row) {
    const uint32_t width = table->inputs + table->outputs;
    netfmt_put_text(out, "{");
    for (uint32_t i = 0; i < width; i++) {
        netfmt_put_text(out, i == table->inputs ? ":" : i ? "," : "");
        put_literal(out, grammar, table->cells[(size_t)row * width + i]);
    }
    netfmt_put_text(out, table->outputs ? "}" : ":}");
}

static void put_rule(netfmt_buffer *out, const netfmt_grammar *grammar, uint32_t relation, uint32_t rule) {
    const netfmt_relation *owner = &grammar->relations.items[relation];
    if (owner->kind == NETFMT_TABLE) {
        put_row(out, grammar, owner, rule);
        return;
    }
    const netfmt_rule *net = &owner->rules[rule];
    netfmt_put_text(out, "{");
    put_points(out, net, net->head, owner->inputs);
    netfmt_put_text(out, owner->inputs ? " :" : ":");
    if (owner->outputs) {
        netfmt_put_text(out, " ");
        put_points(out, net, net->head + owner->inputs, owner->outputs);
    }
    for (uint32_t i = 0; i < net->element_count; i++) {
        netfmt_put_text(out, i ? " & " : " ? ");
        put_element(out, grammar, net, &net->elements[i]);
    }
    netfmt_put_text(out, "}");
}

void put_grammar_text(netfmt_buffer *out, const netfmt_grammar *grammar) {
    for (uint32_t id = 0; id < grammar->relations.count; id++) {
        const netfmt_relation *relation = &grammar->relations.items[id];
        if (relation->kind != NETFMT_RULES && relation->kind != NETFMT_TABLE) {
            netfmt_put_format(out, "// (%u:%u) %s searches ", relation->inputs, relation->outputs, relation->name);
            put_relation_name(out, grammar, relation->searched);
            netfmt_put_text(out, "\n");
            continue;
        }
        for (uint32_t rule = 0; rule < relation->rule_count; rule++) {
            put_relation_name(out, grammar, id);
            netfmt_put_text(out, " = ");
            put_rule(out, grammar, id, rule);
            netfmt_put_text(out, ";\n");
        }
    }
}

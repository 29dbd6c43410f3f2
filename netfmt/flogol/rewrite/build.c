#include "netfmt/flogol/rewrite/build.h"

#include "netfmt/flogol/check/instances.h"
#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/parse/symbols.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/stages.h"

#include <stdarg.h>
#include <stdio.h>

enum { NAME_SIZE = 200 }; // the names of instances are cut well before this

static flogol_node *copy_of(flogol_compiler *compiler, const flogol_node *node) {
    flogol_node *copy = netfmt_arena_duplicate(&compiler->arena, node, 1, sizeof *node);
    copy->next = NULL;
    return copy;
}

void flogol_append(flogol_compiler *compiler, flogol_children *children, const flogol_node *node) {
    flogol_node *copy = copy_of(compiler, node);
    *(children->last ? &children->last->next : &children->first) = copy;
    children->last = copy;
    children->width += node->outputs;
}

flogol_node *flogol_parent(flogol_compiler *compiler, flogol_node_kind kind, netfmt_position position,
                           flogol_children children) {
    flogol_node *node = flogol_new_node(compiler, kind, position);
    node->first = children.first;
    node->outputs = children.width;
    return node;
}

flogol_node *flogol_term(flogol_compiler *compiler, flogol_node_kind kind, netfmt_position position, uint32_t width,
                         const flogol_node *const *parts) {
    flogol_children children = {0};
    for (; *parts; parts++) flogol_append(compiler, &children, *parts);
    children.width = width;
    return flogol_parent(compiler, kind, position, children);
}

flogol_node *flogol_new_variables(flogol_compiler *compiler, netfmt_position position, uint32_t count) {
    flogol_children variables = {0};
    flogol_spend_expansion(compiler, position, count);
    for (; count; count--)
        flogol_append(compiler, &variables,
                      &(flogol_node){.kind = NODE_VARIABLE,
                                     .position = position,
                                     .outputs = 1,
                                     .variable = {NETFMT_NONE, compiler->variable_count++}});
    return flogol_parent(compiler, NODE_TUPLE, position, variables);
}

flogol_node *flogol_graph(flogol_compiler *compiler, const flogol_node *inputs, const flogol_node *outputs) {
    const flogol_node nothing = {.kind = NODE_TUPLE, .position = outputs->position};
    flogol_node *graph =
        FLOGOL_TERM(compiler, NODE_GRAPH, outputs->position, outputs->outputs, inputs, &nothing, outputs);
    graph->inputs = inputs->outputs;
    return graph;
}

static flogol_node *node_of(flogol_compiler *compiler, flogol_instance *instance, netfmt_position position) {
    flogol_node *node = flogol_new_node(compiler, NODE_INSTANCE, position);
    node->instance = instance;
    node->inputs = instance->inputs;
    node->outputs = instance->outputs;
    return node;
}

static void define(flogol_compiler *compiler, flogol_instance *instance, flogol_node *body, uint32_t outputs) {
    instance->bodies = body;
    instance->inputs = body->inputs;
    instance->outputs = outputs;
    flogol_use_instance(compiler, instance);
}

flogol_node *flogol_relation_with(flogol_compiler *compiler, flogol_node *body, const char *format, ...) {
    char name[NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    flogol_instance *instance = flogol_anonymous_instance(
        compiler, body, &(flogol_scope){0}, netfmt_arena_duplicate(&compiler->arena, name, strlen(name) + 1, 1));
    define(compiler, instance, body, body->outputs);
    return node_of(compiler, instance, body->position);
}

flogol_node *flogol_test_of(flogol_compiler *compiler, netfmt_relation_kind kind, const flogol_node *relation) {
    if (relation->kind == NODE_INVERSE)
        relation = flogol_relation_with(compiler, copy_of(compiler, relation), "~%s",
                                        flogol_name_of(compiler, flogol_meaning_of(relation->first)));
    const char *name = kind == NETFMT_NOT ? "Not" : "Any";
    flogol_symbol *symbol =
        flogol_find_symbol(compiler, compiler->system, flogol_word_of(compiler, name, strlen(name)));
    const flogol_meaning searched = flogol_meaning_of(relation);
    flogol_instance *search = flogol_instance_of(compiler, symbol, &searched, 1, relation->position);
    if (!search->is_used) define(compiler, search, copy_of(compiler, relation), 0);
    return node_of(compiler, search, relation->position);
}

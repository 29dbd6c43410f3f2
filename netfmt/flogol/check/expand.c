// Copies each used instance's definitions, with names replaced by their meanings and folds written out.
#include "netfmt/flogol/check/instances.h"
#include "netfmt/flogol/check/meaning.h"
#include "netfmt/flogol/check/variables.h"
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/stages.h"
#include "netfmt/number.h"

#include <assert.h>

void flogol_use_instance(flogol_compiler *compiler, flogol_instance *instance) {
    if (instance->is_used) return;
    instance->is_used = true;
    NETFMT_PUSH(compiler->used, instance);
}

static flogol_node *node_of_meaning(flogol_compiler *compiler, flogol_meaning meaning, netfmt_position position) {
    flogol_node *node = flogol_new_node(compiler, NODE_ERROR, position);
    if (meaning.kind == MEANS_LITERAL) {
        node->kind = NODE_LITERAL;
        node->literal = meaning.literal;
    } else if (meaning.kind == MEANS_CONSTRUCTOR || meaning.kind == MEANS_SYSTEM) {
        node->kind = meaning.kind == MEANS_SYSTEM ? NODE_SYSTEM : NODE_CONSTRUCTOR;
        node->id = meaning.id;
    } else if (meaning.kind == MEANS_INSTANCE) {
        node->kind = NODE_INSTANCE;
        node->instance = meaning.instance;
        flogol_use_instance(compiler, meaning.instance);
    }
    return node;
}

static flogol_node *expand(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope);

// How many members the fold has, from `counter` on. 0 after an error.
static uint32_t fold_range(flogol_compiler *compiler, const flogol_node *fold, const flogol_scope *scope,
                           mpq_t counter) {
    netfmt_literal from = 0, to = 0;
    const bool has_start = flogol_evaluate_integer(compiler, fold->first, scope, &from);
    if (!flogol_evaluate_integer(compiler, fold->first->next, scope, &to) || !has_start) return 0;
    mpq_t span;
    mpq_init(span);
    netfmt_pool_get_number(&compiler->pool, from, counter);
    netfmt_pool_get_number(&compiler->pool, to, span);
    mpq_sub(span, span, counter);
    uint32_t count = 0;
    if (mpq_sgn(span) < 0)
        flogol_error(compiler, fold->position, "the range of this fold, %s..%s, is empty",
                     flogol_name_of(compiler, (flogol_meaning){.kind = MEANS_LITERAL, .literal = from}),
                     flogol_name_of(compiler, (flogol_meaning){.kind = MEANS_LITERAL, .literal = to}));
    else if (mpq_cmp_ui(span, FLOGOL_FOLD_LIMIT, 1) >= 0)
        flogol_error(compiler, fold->position,
                     "this fold has more than %d members, which is the limit; in a graph, a range a..b has no limit",
                     FLOGOL_FOLD_LIMIT);
    else
        count = (uint32_t)mpz_get_ui(mpq_numref(span)) + 1;
    mpq_clear(span);
    return count;
}

static flogol_node *expand_fold(flogol_compiler *compiler, const flogol_node *fold, const flogol_scope *scope) {
    const uint32_t joiner = fold->fold.joiner;
    flogol_node *chain = flogol_new_node(compiler,
                                         joiner == TOKEN_BAR         ? NODE_UNION
                                         : joiner == TOKEN_AMPERSAND ? NODE_MEET
                                         : joiner == TOKEN_SEQUENCE  ? NODE_SEQUENCE
                                                                     : NODE_SIDES,
                                         fold->position);
    mpq_t counter;
    mpq_init(counter);
    flogol_node **link = &chain->first;
    for (uint32_t left = fold_range(compiler, fold, scope, counter); left && !compiler->is_halted; left--) {
        if (chain->kind == NODE_SIDES && chain->first) {
            *link = flogol_new_node(compiler, NODE_OPERATOR, fold->position);
            (*link)->id = joiner;
            link = &(*link)->next;
        }
        // An argument inside the body keeps its scope, so the binding outlives this loop.
        flogol_binding *binding = FLOGOL_NEW(compiler, flogol_binding);
        *binding = (flogol_binding){fold->fold.name, netfmt_pool_add_number(&compiler->pool, counter), scope->folds};
        flogol_spend_expansion(compiler, fold->position, mpz_size(mpq_numref(counter)));
        flogol_scope inside = *scope;
        inside.folds = binding;
        *link = expand(compiler, fold->first->next->next, &inside);
        link = &(*link)->next;
        mpz_add_ui(mpq_numref(counter), mpq_numref(counter), 1);
    }
    mpq_clear(counter);
    if (!chain->first) chain->kind = NODE_ERROR;
    return chain;
}

// An argument inside the graph keeps its scope, so the frame outlives the graph's expansion.
static flogol_scope enter_graph(flogol_compiler *compiler, flogol_node *graph, const flogol_scope *scope) {
    if (!graph->graph.first_number) flogol_number_variables(compiler, graph);
    flogol_frame *frame = FLOGOL_NEW(compiler, flogol_frame);
    *frame = (flogol_frame){graph, compiler->variable_count, scope->graphs};
    compiler->variable_count += graph->graph.variable_count;
    flogol_scope inside = *scope;
    inside.graphs = frame;
    return inside;
}

static uint32_t number_in_program(flogol_compiler *compiler, const flogol_node *variable, const flogol_frame *frame) {
    for (;; frame = frame->outer) {
        assert(frame);
        const uint32_t place = variable->variable.number - frame->graph->graph.first_number;
        if (place < frame->graph->graph.variable_count) return frame->first_variable + place;
        compiler->may_capture = true;
    }
}

static void expand_all(flogol_compiler *compiler, flogol_node *first, const flogol_scope *scope, flogol_node **link) {
    for (flogol_node *node = first; node; node = node->next, link = &(*link)->next)
        *link = expand(compiler, node, scope);
}

static flogol_node *expand(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope) {
    const flogol_meaning meaning = flogol_evaluate(compiler, node, scope);
    if (meaning.kind != MEANS_COMPOUND) return node_of_meaning(compiler, meaning, node->position);
    node = meaning.node;
    if (node->kind == NODE_FOLD) return expand_fold(compiler, node, scope);
    flogol_scope inside;
    if (node->kind == NODE_GRAPH) {
        inside = enter_graph(compiler, node, scope);
        scope = &inside;
    }
    flogol_node *copy = netfmt_arena_duplicate(&compiler->arena, node, 1, sizeof *node);
    copy->next = NULL;
    if (copy->kind == NODE_VARIABLE) copy->variable.number = number_in_program(compiler, node, scope->graphs);
    if (copy->kind == NODE_IF) expand_all(compiler, node->owned, scope, &copy->owned);
    expand_all(compiler, node->first, scope, &copy->first);
    return copy;
}

static void expand_instance(flogol_compiler *compiler, flogol_instance *instance) {
    compiler->context = instance;
    instance->first_variable = compiler->variable_count;
    if (instance->anonymous)
        instance->bodies = expand(compiler, instance->anonymous, &instance->scope);
    else if (flogol_is_search(instance))
        instance->bodies = node_of_meaning(compiler, instance->arguments[0], instance->created_at);
    flogol_node **link = &instance->bodies;
    for (uint32_t i = 0; i < instance->definition_count; i++, link = &(*link)->next) {
        const flogol_scope scope = flogol_scope_of(instance, i);
        *link = expand(compiler, scope.definition->body, &scope);
    }
    instance->variable_count = compiler->variable_count - instance->first_variable;
    compiler->context = NULL;
}

void flogol_expand(flogol_compiler *compiler) {
    for (size_t i = 0; i < compiler->used.count && !compiler->is_halted; i++)
        expand_instance(compiler, compiler->used.items[i]);
}

// Says in simpler terms what needs nothing new of a machine: an IF on any formula, blanks in the arguments of a Not,
// and a Set or Bag of several outputs. It follows the check, so messages are about what was written.
#include "netfmt/flogol/check/instances.h"
#include "netfmt/flogol/rewrite/build.h"
#include "netfmt/flogol/rewrite/conditional.h"
#include "netfmt/flogol/stages.h"

#include <assert.h>

// A blank in the arguments of any other call is that call's own.
static bool has_blank(const flogol_node *term) {
    assert(term && (term->kind != NODE_CALL || term->first));
    if (term->kind == NODE_VARIABLE) return term->variable.name == NETFMT_NONE;
    const bool is_data = term->kind == NODE_TUPLE || term->kind == NODE_LIST ||
                         (term->kind == NODE_CALL && term->first->kind == NODE_CONSTRUCTOR);
    const flogol_node *part = is_data ? term->first : NULL;
    while (part && !has_blank(part)) part = part->next;
    return part;
}

// Puts new variables, the `inputs`, in the places of the parts that have no blank. Those are the `arguments`.
static void make_pattern(flogol_compiler *compiler, flogol_node *term, flogol_children *inputs,
                         flogol_children *arguments) {
    if (term->kind == NODE_OPERATOR || term->kind == NODE_CONSTRUCTOR) return;
    if (has_blank(term)) {
        for (flogol_node *part = term->first; part; part = part->next) make_pattern(compiler, part, inputs, arguments);
        return;
    }
    flogol_append(compiler, arguments, term);
    flogol_node *variables = flogol_new_variables(compiler, term->position, term->outputs);
    flogol_append(compiler, inputs, variables);
    variables->next = term->next;
    *term = *variables;
}

// `Not[R](a,_)` is `Not[{x : R(x,_)}](a)`.
static void move_blanks_inside(flogol_compiler *compiler, flogol_node *call) {
    const flogol_instance *negation = call->first->instance;
    const netfmt_position at = call->position;
    flogol_children inputs = {0}, arguments = {0};
    flogol_node *pattern = call->first->next;
    make_pattern(compiler, pattern, &inputs, &arguments);
    flogol_node searched = *negation->bodies;
    searched.position = at;
    flogol_node *graph = flogol_graph(compiler, flogol_parent(compiler, NODE_TUPLE, at, inputs),
                                      FLOGOL_TERM(compiler, NODE_CALL, at, searched.outputs, &searched, pattern));
    const char *name = flogol_name_of(compiler, negation->arguments[0]);
    call->first = flogol_test_of(compiler, NETFMT_NOT, flogol_relation_with(compiler, graph, "%s with blanks", name));
    call->first->next = flogol_parent(compiler, NODE_TUPLE, at, arguments);
}

// `Set[R]` is `Set[R >> {x,y : [x,y]}]`.
static void list_outputs(flogol_compiler *compiler, flogol_instance *search) {
    const flogol_node *searched = search->bodies;
    const netfmt_position at = searched->position;
    const flogol_node *outputs = flogol_new_variables(compiler, at, searched->outputs);
    flogol_node *rows = FLOGOL_TERM(compiler, NODE_SEQUENCE, at, 1, searched,
                                    flogol_graph(compiler, outputs, FLOGOL_TERM(compiler, NODE_LIST, at, 1, outputs)));
    rows->inputs = searched->inputs;
    search->bodies = flogol_relation_with(compiler, rows, "%s as rows", flogol_name_of(compiler, search->arguments[0]));
}

static void rewrite(flogol_compiler *compiler, flogol_node *node) {
    assert(node->kind != NODE_CALL || node->first);
    for (flogol_node *child = node->first; child && !compiler->is_halted; child = child->next) rewrite(compiler, child);
    if (compiler->is_halted) return;
    if (node->kind == NODE_IF)
        flogol_rewrite_conditional(compiler, node);
    else if (node->kind == NODE_CALL && flogol_is_search_of_kind(node->first, NETFMT_NOT) &&
             has_blank(node->first->next))
        move_blanks_inside(compiler, node);
}

void flogol_rewrite(flogol_compiler *compiler) {
    for (size_t i = 0, written = compiler->used.count; i < written && !compiler->is_halted; i++) {
        flogol_instance *instance = compiler->context = compiler->used.items[i];
        assert(instance->bodies);
        for (flogol_node *body = instance->bodies; body; body = body->next) rewrite(compiler, body);
        const bool collects =
            flogol_is_search(instance) && (instance->symbol->id == NETFMT_SET || instance->symbol->id == NETFMT_BAG);
        if (collects && instance->bodies->outputs > 1) list_outputs(compiler, instance);
    }
    compiler->context = NULL;
}

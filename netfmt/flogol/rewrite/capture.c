// Lambda lifting. An instance captures the variables that it uses and those that its callees capture, unless they are
// its own. An instance cannot be a result, so no scope sees one variable with two values, and a set of them is enough.
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/stages.h"

#include <stdlib.h>

typedef struct {
    flogol_instance *instance;
    const flogol_node *variable;
} capture;

typedef struct {
    flogol_instance *caller;
    size_t next; // of the same callee, plus one
} call;

typedef struct {
    flogol_compiler *compiler;
    NETFMT_VECTOR(capture) captures;
    netfmt_interner settled; // an instance, and a variable that it captures or that belongs to a test in it
    NETFMT_VECTOR(call) calls;
    size_t *newest_call; // for each instance, plus one
} lifting;

// False if there was nothing to settle.
static bool settle(lifting *self, const flogol_instance *instance, const flogol_node *variable) {
    const uint32_t number = variable->variable.number, key[] = {instance->id, number};
    if (variable->variable.name == NETFMT_NONE || number - instance->first_variable < instance->variable_count)
        return false;
    return netfmt_intern_is_new(&self->settled, key, sizeof key);
}

static void use(lifting *self, flogol_instance *instance, const flogol_node *variable) {
    if (settle(self, instance, variable)) NETFMT_PUSH(self->captures, (capture){instance, variable});
}

static void own(lifting *self, const flogol_instance *instance, const flogol_node *variables) {
    for (; variables; variables = variables->next) (void)settle(self, instance, variables);
}

static void walk(lifting *self, flogol_instance *instance, const flogol_node *node) {
    if (node->kind == NODE_VARIABLE) use(self, instance, node);
    if (node->kind == NODE_IF) own(self, instance, node->owned);
    if (node->kind == NODE_INSTANCE) {
        size_t *newest = &self->newest_call[node->instance->id];
        if (*newest && self->calls.items[*newest - 1].caller == instance) return;
        NETFMT_PUSH(self->calls, (call){instance, *newest});
        *newest = self->calls.count;
    }
    for (const flogol_node *child = node->first; child; child = child->next) walk(self, instance, child);
}

static void pass_to_callers(lifting *self) {
    for (size_t i = 0; i < self->captures.count && !self->compiler->is_halted; i++) {
        const capture passed = self->captures.items[i];
        for (size_t at = self->newest_call[passed.instance->id]; at; at = self->calls.items[at - 1].next) {
            flogol_spend_expansion(self->compiler, passed.variable->position, 2);
            use(self, self->calls.items[at - 1].caller, passed.variable);
        }
    }
}

static int by_falling_number(const void *first, const void *second) {
    const uint32_t a = ((const capture *)first)->variable->variable.number;
    const uint32_t b = ((const capture *)second)->variable->variable.number;
    return (a < b) - (a > b);
}

// All lists have one order, so an inner search passes its inputs on as they are.
static void list_captures(lifting *self) {
    if (self->captures.count) qsort(self->captures.items, self->captures.count, sizeof(capture), by_falling_number);
    for (size_t i = 0; i < self->captures.count; i++) {
        const capture found = self->captures.items[i];
        flogol_node *variable = flogol_new_node(self->compiler, NODE_VARIABLE, found.variable->position);
        variable->variable = found.variable->variable;
        variable->next = found.instance->captured.first;
        found.instance->captured = (flogol_captured){variable, found.instance->captured.count + 1};
    }
}

static void lift(flogol_compiler *compiler) {
    lifting self = {.compiler = compiler, .newest_call = netfmt_allocate(compiler->instances.count, sizeof(size_t))};
    NETFMT_RESERVE(self.calls, 1);
    for (size_t i = 0; i < compiler->used.count; i++) {
        flogol_instance *instance = compiler->used.items[i];
        own(&self, instance, instance->owned);
        for (const flogol_node *body = instance->bodies; body; body = body->next) walk(&self, instance, body);
    }
    pass_to_callers(&self);
    if (!compiler->is_halted) list_captures(&self);
    free(self.captures.items);
    free(self.calls.items);
    free(self.newest_call);
    netfmt_interner_free(&self.settled);
}

void flogol_find_captures(flogol_compiler *compiler) {
    if (compiler->may_capture) lift(compiler);
    for (size_t i = 0; i < compiler->used.count; i++) {
        const flogol_instance *instance = compiler->used.items[i];
        if (instance->inputs + instance->captured.count > NETFMT_ARITY_LIMIT)
            flogol_error(compiler, instance->bodies->position,
                         "this needs more than %d inputs and outer variables, which is the limit", NETFMT_ARITY_LIMIT);
    }
}

// Arity inference, as the flow of widths through a circuit, in time linear in the program.
//
// A *cell* waits for some number of deliveries and then passes their sum along its wires. One that waits for a single
// delivery takes the first of however many may come, which is how "any alternative" is expressed. Cells 2i and 2i+1
// are the inputs and outputs of instance i.
#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/stages.h"

#include <stdlib.h>

typedef enum { INPUTS, OUTPUTS } side;

typedef struct {
    uint32_t sum, awaited;
    uint32_t wires; // the first of a list
} cell;

typedef struct {
    uint32_t target, next;
    uint32_t owner;  // the instance in whose definition it is
    bool is_counted; // otherwise it delivers 0, and only makes the target wait
} wire;

typedef struct {
    flogol_compiler *compiler;
    NETFMT_VECTOR(cell) cells;
    NETFMT_VECTOR(wire) wires;
    NETFMT_VECTOR(uint32_t) complete; // cells whose sums have yet to be passed on
    uint32_t owner;
} circuit;

static uint32_t cell_of(const flogol_instance *instance, side wanted) {
    return 2 * instance->id + wanted;
}

static uint32_t new_cell(circuit *self, uint32_t awaited) {
    NETFMT_PUSH(self->cells, (cell){.awaited = awaited, .wires = NETFMT_NONE});
    return (uint32_t)self->cells.count - 1;
}

// Sums stop just past the limit; check.c reports that.
static void deliver(circuit *self, uint32_t target, uint32_t width) {
    cell *receiver = &self->cells.items[target];
    if (receiver->awaited == 0) return;
    receiver->sum = receiver->sum + width > NETFMT_ARITY_LIMIT ? NETFMT_ARITY_LIMIT + 1 : receiver->sum + width;
    if (--receiver->awaited == 0 && receiver->wires != NETFMT_NONE) NETFMT_PUSH(self->complete, target);
}

static void connect(circuit *self, uint32_t source, uint32_t target, bool is_counted) {
    cell *sender = &self->cells.items[source];
    if (sender->awaited == 0) {
        deliver(self, target, is_counted ? sender->sum : 0);
        return;
    }
    NETFMT_PUSH(self->wires, (wire){target, sender->wires, self->owner, is_counted});
    sender->wires = (uint32_t)self->wires.count - 1;
}

static void propagate(circuit *self) {
    while (self->complete.count) {
        const cell sender = self->cells.items[self->complete.items[--self->complete.count]];
        for (uint32_t at = sender.wires; at != NETFMT_NONE; at = self->wires.items[at].next)
            deliver(self, self->wires.items[at].target, self->wires.items[at].is_counted ? sender.sum : 0);
    }
}

// Arranges one delivery to `target`: the width of one side of a relation, or with OUTPUTS that of a term.
static void feed(circuit *self, const flogol_node *node, side wanted, uint32_t target);

static void feed_any(circuit *self, const flogol_node *first, side wanted, uint32_t target) {
    const uint32_t any = new_cell(self, 1);
    for (; first && self->cells.items[any].awaited; first = first->next) feed(self, first, wanted, any);
    connect(self, any, target, true);
}

static void feed_sum(circuit *self, const flogol_node *first, uint32_t target) {
    uint32_t count = 0;
    for (const flogol_node *part = first; part; part = flogol_next_operand(part)) count++;
    const uint32_t sum = new_cell(self, count);
    for (const flogol_node *part = first; part; part = flogol_next_operand(part)) feed(self, part, OUTPUTS, sum);
    connect(self, sum, target, true);
}

// `#` adds the inputs of its right side to those so far; `**` shares them, so either side may tell.
static void feed_inputs_of_sides(circuit *self, const flogol_node *first, uint32_t target) {
    uint32_t so_far = new_cell(self, 1);
    feed(self, first, INPUTS, so_far);
    for (const flogol_node *sign = first->next; sign; sign = sign->next->next) {
        const uint32_t joined = new_cell(self, sign->id == TOKEN_BESIDE ? 2 : 1);
        connect(self, so_far, joined, true);
        feed(self, sign->next, INPUTS, joined);
        so_far = joined;
    }
    connect(self, so_far, target, true);
}

static const flogol_node *last_child(const flogol_node *node) {
    const flogol_node *last = node->first;
    while (last->next) last = last->next;
    return last;
}

static void feed(circuit *self, const flogol_node *node, side wanted, uint32_t target) {
    uint32_t inputs = 0, outputs = 1;
    switch (node->kind) {
    case NODE_ERROR: return;
    case NODE_INSTANCE: connect(self, cell_of(node->instance, wanted), target, true); return;
    case NODE_UNION:
    case NODE_MEET:
    case NODE_CHOICE: feed_any(self, node->first, wanted, target); return;
    case NODE_IF: feed_any(self, node->first->next, wanted, target); return;
    case NODE_CONDITION: feed_any(self, wanted == INPUTS ? node->first : last_child(node), wanted, target); return;
    case NODE_SEQUENCE: feed(self, wanted == INPUTS ? node->first : last_child(node), wanted, target); return;
    case NODE_INVERSE: feed(self, node->first, wanted == INPUTS ? OUTPUTS : INPUTS, target); return;
    case NODE_GRAPH: feed(self, wanted == INPUTS ? node->first : last_child(node), OUTPUTS, target); return;
    case NODE_GUARDED: feed(self, last_child(node), OUTPUTS, target); return;
    case NODE_CALL: feed(self, node->first, OUTPUTS, target); return;
    case NODE_SIDES:
    case NODE_TUPLE:
        if (wanted == INPUTS)
            feed_inputs_of_sides(self, node->first, target);
        else
            feed_sum(self, node->first, target);
        return;
    case NODE_COMPARISON: outputs = 0; break;
    case NODE_FACTS: inputs = node->facts->inputs, outputs = node->facts->outputs; break;
    case NODE_TABLE: inputs = node->table->inputs, outputs = node->table->outputs; break;
    case NODE_CONSTRUCTOR: inputs = self->compiler->grammar->constructors.items[node->id].inputs; break;
    case NODE_SYSTEM:
        inputs = netfmt_system_relations[node->id].inputs, outputs = netfmt_system_relations[node->id].outputs;
        break;
    default: break;
    }
    deliver(self, target, wanted == INPUTS ? inputs : outputs);
}

// An alternative tells the arity only once both its sides are known.
static void wire_alternative(circuit *self, const flogol_instance *instance, const flogol_node *node) {
    if (self->cells.items[cell_of(instance, INPUTS)].awaited == 0) return;
    if (node->kind == NODE_UNION) {
        for (const flogol_node *child = node->first; child; child = child->next)
            wire_alternative(self, instance, child);
        return;
    }
    const uint32_t widths[] = {new_cell(self, 1), new_cell(self, 1)};
    feed(self, node, INPUTS, widths[INPUTS]);
    feed(self, node, OUTPUTS, widths[OUTPUTS]);
    for (side wanted = INPUTS; wanted <= OUTPUTS; wanted++) {
        const uint32_t gate = new_cell(self, 2);
        connect(self, widths[INPUTS], gate, wanted == INPUTS);
        connect(self, widths[OUTPUTS], gate, wanted == OUTPUTS);
        connect(self, gate, cell_of(instance, wanted), true);
    }
}

static void wire_search(circuit *self, const flogol_instance *instance) {
    const netfmt_relation_kind kind = instance->symbol->id;
    const uint32_t outputs = cell_of(instance, OUTPUTS);
    feed(self, instance->bodies, INPUTS, cell_of(instance, INPUTS));
    if (kind == NETFMT_DISTANCE) self->cells.items[outputs].awaited++;
    const bool has_same_outputs = kind == NETFMT_CLOSURE || kind == NETFMT_ANY || netfmt_keeps_answers(kind);
    if (has_same_outputs || kind == NETFMT_DISTANCE) feed(self, instance->bodies, OUTPUTS, outputs);
    if (!has_same_outputs) deliver(self, outputs, kind != NETFMT_NOT);
}

static void wire_instance(circuit *self, const flogol_instance *instance) {
    self->owner = instance->id;
    if (flogol_is_search(instance)) {
        wire_search(self, instance);
        return;
    }
    for (uint32_t i = 0; i < instance->definition_count; i++) {
        if (instance->definitions[i]->inputs == FLOGOL_UNKNOWN) continue;
        deliver(self, cell_of(instance, INPUTS), instance->definitions[i]->inputs);
        deliver(self, cell_of(instance, OUTPUTS), instance->definitions[i]->outputs);
    }
    for (const flogol_node *body = instance->bodies; body; body = body->next) wire_alternative(self, instance, body);
}

static bool lacks_arity(const flogol_instance *instance) {
    return instance->inputs == FLOGOL_UNKNOWN || instance->outputs == FLOGOL_UNKNOWN;
}

// Each instance without an arity waits for another. Those to blame are on the cycles that the waiting runs into.
static void report_cycles(const circuit *self) {
    flogol_compiler *compiler = self->compiler;
    const size_t count = compiler->instances.count;
    uint32_t *awaits = netfmt_allocate(count, sizeof *awaits), *walks = netfmt_allocate(count, sizeof *walks);
    for (uint32_t id = 0; id < 2 * count; id++)
        for (uint32_t at = self->cells.items[id].wires; self->cells.items[id].awaited && at != NETFMT_NONE;
             at = self->wires.items[at].next)
            awaits[self->wires.items[at].owner] = id / 2;
    for (uint32_t walk = 1; walk <= compiler->used.count; walk++) {
        uint32_t id = compiler->used.items[walk - 1]->id;
        if (!lacks_arity(compiler->instances.items[id])) continue;
        for (; !walks[id]; id = awaits[id]) walks[id] = walk;
        if (walks[id] != walk) continue;
        // A cycle passes through a name, as nothing else can be referred to from inside itself.
        while (!compiler->instances.items[id]->definition_count) id = awaits[id];
        flogol_instance *blamed = compiler->context = compiler->instances.items[id];
        flogol_error(
            compiler, blamed->definitions[0]->position,
            "the arity of %s cannot be inferred, as every alternative needs it; write it, as in (1:1) %s = ...",
            blamed->name, flogol_spelling(compiler, blamed->symbol->name));
    }
    compiler->context = NULL;
    free(awaits);
    free(walks);
}

void flogol_infer_arities(flogol_compiler *compiler) {
    circuit self = {.compiler = compiler};
    for (size_t i = 0; i < 2 * compiler->instances.count; i++) (void)new_cell(&self, 1);
    if (!self.cells.count) return;
    for (size_t i = 0; i < compiler->used.count; i++) wire_instance(&self, compiler->used.items[i]);
    propagate(&self);
    for (size_t i = 0; i < compiler->used.count; i++) {
        flogol_instance *instance = compiler->used.items[i];
        const cell *widths = &self.cells.items[cell_of(instance, INPUTS)];
        if (!widths[INPUTS].awaited) instance->inputs = widths[INPUTS].sum;
        if (!widths[OUTPUTS].awaited) instance->outputs = widths[OUTPUTS].sum;
    }
    // After an error, or before a name is defined, an arity may be missing for that reason alone.
    if (compiler->error_count == 0 && compiler->request->task != NETFMT_CHECK_SO_FAR) report_cycles(&self);
    free(self.cells.items);
    free(self.wires.items);
    free(self.complete.items);
}

// Instances to relations: which alternatives become rules, and which the rows of a table.
#include "netfmt/flogol/lower/lower.h"

#include "netfmt/flogol/check/instances.h"
#include "netfmt/flogol/lower/tables.h"
#include "netfmt/flogol/lower/text_order.h"
#include "netfmt/flogol/report.h"

#include <stdlib.h>

// A few facts run faster as code than as data. Among other rules a table also costs a call, so it takes more of them.
enum { FACTS_AS_RULES = 8, FACTS_AS_RULES_AMONG_OTHERS = 64 };

typedef NETFMT_VECTOR(const flogol_node *) node_list;

static netfmt_relation *relation_at(const flogol_lowering *lowering, uint32_t relation) {
    return &lowering->compiler->grammar->relations.items[relation];
}

uint32_t flogol_add_relation(flogol_lowering *lowering, const char *name, const flogol_node *node,
                             const flogol_builder *parent) {
    netfmt_grammar *grammar = lowering->compiler->grammar;
    const netfmt_relation relation = {.name = netfmt_arena_duplicate(&grammar->arena, name, strlen(name) + 1, 1),
                                      .inputs = node->inputs,
                                      .outputs = node->outputs,
                                      .searched = NETFMT_NONE,
                                      .parent = parent ? parent->relation : NETFMT_NONE,
                                      .parent_rule = parent ? parent->rule : NETFMT_NONE,
                                      .position = node->position};
    NETFMT_PUSH(grammar->relations, relation);
    return (uint32_t)grammar->relations.count - 1;
}

static void add_captured(flogol_lowering *lowering, uint32_t id, flogol_captured captured) {
    if (!captured.count) return;
    netfmt_arena *arena = &lowering->compiler->grammar->arena;
    netfmt_relation *relation = relation_at(lowering, id);
    const char **names = netfmt_arena_allocate(arena, captured.count, sizeof *names);
    relation->inputs += captured.count;
    relation->captured = captured.count;
    relation->captured_names = names;
    for (const flogol_node *variable = captured.first; variable; variable = variable->next)
        *names++ = flogol_kept_spelling(lowering->compiler, variable->variable.name);
}

uint32_t flogol_relation_of(flogol_lowering *lowering, flogol_instance *instance) {
    if (instance->relation != NETFMT_NONE) return instance->relation;
    instance->relation = flogol_add_relation(lowering, instance->name, instance->bodies, NULL);
    netfmt_relation *relation = relation_at(lowering, instance->relation);
    relation->outputs = instance->outputs;
    add_captured(lowering, instance->relation, instance->captured);
    if (instance->definition_count) relation->position = instance->definitions[0]->position;
    NETFMT_PUSH(lowering->reached, instance);
    return instance->relation;
}

netfmt_literal flogol_export_literal(flogol_lowering *lowering, netfmt_literal literal) {
    if (!netfmt_literal_is_constant(literal)) return literal;
    const size_t index = (size_t)literal / 2;
    while (lowering->constants.count <= index) NETFMT_PUSH(lowering->constants, 0);
    if (!lowering->constants.items[index]) {
        netfmt_grammar *grammar = lowering->compiler->grammar;
        netfmt_constant constant = netfmt_pool_constant(&lowering->compiler->pool, literal);
        constant.bytes.data =
            netfmt_arena_duplicate(&grammar->arena, constant.bytes.data, constant.bytes.length + 1, 1);
        NETFMT_PUSH(grammar->constants, constant);
        lowering->constants.items[index] = (uint32_t)grammar->constants.count;
    }
    return 2 * (netfmt_literal)lowering->constants.items[index] - 1;
}

static void collect_alternatives(flogol_compiler *compiler, const flogol_node *node, node_list *alternatives) {
    if (node->kind == NODE_UNION || node->kind == NODE_CHOICE) {
        for (const flogol_node *child = node->first; child; child = child->next)
            collect_alternatives(compiler, child, alternatives);
        return;
    }
    if (node->kind == NODE_TABLE) flogol_read_table(compiler, node);
    NETFMT_PUSH(*alternatives, node);
}

static bool holds_rows(const flogol_node *node) {
    return node->kind == NODE_LITERAL || node->kind == NODE_FACTS || node->kind == NODE_TABLE;
}

static const netfmt_literal *cells_of(const flogol_node *node, size_t *count) {
    if (node->kind == NODE_LITERAL) {
        *count = 1;
        return &node->literal;
    }
    const netfmt_cells *cells = node->kind == NODE_FACTS ? &node->facts->cells : &node->table->contents.cells;
    *count = cells->count;
    return cells->items;
}

// Alternatives that hold rows, one after another. The rows of a file are a run by themselves, as they have an origin.
typedef struct {
    const flogol_node *const *nodes;
    size_t count, rows;
    bool has_file;
} row_run;

static row_run run_from(const node_list *alternatives, size_t start) {
    row_run run = {.nodes = alternatives->items + start};
    for (; start + run.count < alternatives->count && holds_rows(run.nodes[run.count]); run.count++) {
        const flogol_node *node = run.nodes[run.count];
        if (run.has_file || (run.count && node->kind == NODE_TABLE)) break;
        size_t cells = 0;
        (void)cells_of(node, &cells);
        run.rows += cells / (node->inputs + node->outputs);
        run.has_file = node->kind == NODE_TABLE;
    }
    return run;
}

// The first copy of some data is as big as its source. Further copies, made by instances or folds, count as growth.
static void pay_for_copy(flogol_compiler *compiler, const flogol_node *node) {
    if (node->kind == NODE_LITERAL) return;
    bool *was_copied = node->kind == NODE_FACTS ? &node->facts->was_copied : &node->table->was_copied;
    size_t cells = 0;
    (void)cells_of(node, &cells);
    if (*was_copied) flogol_spend_connections(compiler, node->position, cells);
    *was_copied = true;
}

static void fill_table(flogol_lowering *lowering, uint32_t relation, row_run run) {
    netfmt_relation *table = relation_at(lowering, relation);
    netfmt_literal *cell = netfmt_arena_allocate(&lowering->compiler->grammar->arena,
                                                 run.rows * (table->inputs + table->outputs), sizeof *cell);
    table->kind = NETFMT_TABLE;
    table->rule_count = (uint32_t)run.rows;
    table->cells = cell;
    if (run.has_file) table->origin = run.nodes[0]->table->origin;
    for (size_t i = 0; i < run.count; i++) {
        size_t count = 0;
        const netfmt_literal *cells = cells_of(run.nodes[i], &count);
        for (size_t j = 0; j < count; j++) *cell++ = flogol_export_literal(lowering, cells[j]);
    }
}

// The rules of one relation, as they are made.
typedef struct {
    flogol_lowering *lowering;
    uint32_t relation, inputs, width; // captured variables count in both
    flogol_captured captured;
    NETFMT_VECTOR(netfmt_rule) rules;
} rule_list;

static flogol_builder begin(const rule_list *list) {
    flogol_builder builder =
        flogol_begin_rule(list->lowering, list->relation, (uint32_t)list->rules.count, list->width);
    builder.captured = list->captured;
    builder.first_captured = list->inputs - list->captured.count;
    flogol_bind_captured(&builder);
    return builder;
}

static void end(rule_list *list, flogol_builder *builder, netfmt_position position) {
    uint32_t *head = netfmt_arena_allocate(&list->lowering->compiler->grammar->arena, list->width, sizeof *head);
    const netfmt_rule rule = flogol_end_rule(builder, position, head, list->width, NULL);
    NETFMT_PUSH(list->rules, rule);
}

static void add_rules(rule_list *list, const flogol_node *node) {
    if (node->kind != NODE_FACTS) {
        flogol_builder builder = begin(list);
        flogol_lower_relation(&builder, node, 0, list->inputs, false);
        end(list, &builder, node->position);
        return;
    }
    for (size_t row = 0; row < node->facts->positions.count; row++) {
        const netfmt_position position = node->facts->positions.items[row];
        flogol_builder builder = begin(list);
        const netfmt_literal *cells = node->facts->cells.items + row * (node->inputs + node->outputs);
        flogol_lower_row(&builder, cells, node->inputs, 0, position);
        flogol_lower_row(&builder, cells + node->inputs, node->outputs, list->inputs, position);
        end(list, &builder, position);
    }
}

static void add_rule_that_calls_table(rule_list *list, row_run run) {
    const flogol_node *first = run.nodes[0];
    flogol_builder builder = begin(list);
    const netfmt_element call = {.kind = NETFMT_CALL,
                                 .id = flogol_add_relation(list->lowering, "|", first, &builder),
                                 .inputs = first->inputs,
                                 .outputs = first->outputs,
                                 .position = first->position};
    fill_table(list->lowering, call.id, run);
    flogol_add_element(&builder.net, call, builder.stack.items, builder.stack.items + list->inputs, false);
    end(list, &builder, first->position);
}

static void fill_rules(flogol_lowering *lowering, uint32_t relation, const node_list *alternatives,
                       flogol_captured captured) {
    const flogol_node *first = alternatives->items[0];
    const uint32_t inputs = first->inputs + captured.count;
    rule_list list = {lowering, relation, inputs, inputs + first->outputs, captured, {0}};
    for (size_t at = 0; at < alternatives->count && !lowering->compiler->is_halted;) {
        const row_run run = run_from(alternatives, at);
        const size_t next = at + (run.count ? run.count : 1);
        if (run.has_file || run.rows > FACTS_AS_RULES_AMONG_OTHERS)
            add_rule_that_calls_table(&list, run);
        else
            for (; at < next; at++) add_rules(&list, alternatives->items[at]);
        at = next;
    }
    netfmt_relation *filled = relation_at(lowering, relation);
    filled->rule_count = (uint32_t)list.rules.count;
    filled->rules = netfmt_arena_duplicate(&lowering->compiler->grammar->arena, list.rules.items, list.rules.count,
                                           sizeof *list.rules.items);
    free(list.rules.items);
}

// From `first` and its siblings, up to but not including `stop`.
static void fill_relation(flogol_lowering *lowering, uint32_t relation, const flogol_node *first,
                          const flogol_node *stop, flogol_captured captured) {
    flogol_compiler *compiler = lowering->compiler;
    node_list alternatives = {0};
    for (const flogol_node *node = first; node != stop; node = node->next)
        collect_alternatives(compiler, node, &alternatives);
    for (size_t i = 0; i < alternatives.count; i++)
        if (holds_rows(alternatives.items[i])) pay_for_copy(compiler, alternatives.items[i]);
    if (alternatives.count && !compiler->is_halted) {
        const row_run run = run_from(&alternatives, 0);
        if (run.count == alternatives.count && !captured.count && (run.has_file || run.rows > FACTS_AS_RULES))
            fill_table(lowering, relation, run);
        else
            fill_rules(lowering, relation, &alternatives, captured);
    }
    free(alternatives.items);
}

uint32_t flogol_relation_of_union(flogol_builder *parent, const flogol_node *node, flogol_captured captured) {
    const uint32_t relation = flogol_add_relation(parent->lowering, "|", node, parent);
    add_captured(parent->lowering, relation, captured);
    fill_relation(parent->lowering, relation, node, node->next, captured);
    // Its rules gave those variables points of their own.
    if (captured.count) flogol_bind_captured(parent);
    return relation;
}

static void fill_search(flogol_lowering *lowering, const flogol_instance *search) {
    const flogol_node *body = search->bodies;
    uint32_t searched = 0;
    if (body->kind == NODE_INSTANCE) {
        searched = flogol_relation_of(lowering, body->instance);
    } else {
        searched = flogol_add_relation(lowering, flogol_name_of(lowering->compiler, search->arguments[0]), body, NULL);
        fill_relation(lowering, searched, body, NULL, (flogol_captured){0});
    }
    relation_at(lowering, search->relation)->kind = search->symbol->id;
    relation_at(lowering, search->relation)->searched = searched;
}

void flogol_lower(flogol_compiler *compiler, flogol_instance *query, flogol_instance *pair, flogol_suspects *suspects) {
    flogol_lowering lowering = {.compiler = compiler,
                                .suspects = suspects,
                                .variables = netfmt_allocate(compiler->variable_count, sizeof(flogol_variable))};
    compiler->grammar->query = flogol_relation_of(&lowering, query);
    if (pair) *compiler->request->pair_relation = flogol_relation_of(&lowering, pair);
    for (size_t i = 0; i < lowering.reached.count && !compiler->is_halted; i++) {
        flogol_instance *instance = compiler->context = lowering.reached.items[i];
        if (flogol_is_search(instance))
            fill_search(&lowering, instance);
        else
            fill_relation(&lowering, instance->relation, instance->bodies, NULL, instance->captured);
    }
    compiler->context = NULL;
    if (compiler->error_count == 0 && !compiler->is_halted) flogol_put_texts_first(compiler->grammar);
    free(lowering.reached.items);
    free(lowering.variables);
    free(lowering.constants.items);
}

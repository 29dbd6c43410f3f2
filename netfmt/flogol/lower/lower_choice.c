// `|` and IF inside a graph, as auxiliary relations with a rule for each alternative.
//
// The *ports* of a choice are the points that it shares with its parent net: the sides of an IF's test, its results,
// and the variables that also occur outside it. The alternatives are built with their heads in that order. Only then
// is it known which variables they put out, and the ports are sorted into inputs and outputs.
#include "netfmt/flogol/lower/lower.h"
#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/report.h"

#include <stdlib.h>

typedef struct {
    uint32_t number; // of the variable
    uint32_t port;   // NETFMT_NONE if it is local
} mention;

typedef struct {
    const flogol_choice *choice;
    NETFMT_VECTOR(const flogol_node *) alternatives;
    NETFMT_VECTOR(mention) mentions; // each variable in the alternatives, once
    flogol_points ports;
} plan;

static void collect_alternatives(plan *planned, const flogol_node *choice) {
    for (const flogol_node *node = choice->kind == NODE_IF ? choice->first->next : choice->first; node;
         node = node->next) {
        if (node->kind == NODE_CHOICE && choice->kind == NODE_CHOICE)
            collect_alternatives(planned, node);
        else
            NETFMT_PUSH(planned->alternatives, node);
    }
}

// A variable that two choices mention gets a point in their parent. Gives the number of nodes visited.
static uint64_t collect_mentions(flogol_builder *parent, plan *planned, const flogol_node *node, uint32_t serial) {
    uint64_t visited = 1;
    const flogol_node *first = node->kind == NODE_INSTANCE ? node->instance->captured.first : node->first;
    for (const flogol_node *child = first; child && !parent->lowering->compiler->is_halted; child = child->next)
        visited += collect_mentions(parent, planned, child, serial);
    if (node->kind != NODE_VARIABLE) return visited;
    flogol_variable *variable = &parent->lowering->variables[node->variable.number];
    if (variable->last_choice == serial) return visited;
    NETFMT_PUSH(planned->mentions, (mention){node->variable.number, NETFMT_NONE});
    if (variable->net_of_a_choice == parent->net.serial && variable->net != parent->net.serial) {
        variable->net = parent->net.serial;
        variable->point = flogol_new_point(&parent->net, node->variable.name);
    }
    variable->last_choice = serial;
    variable->net_of_a_choice = parent->net.serial;
    return visited;
}

static void survey(flogol_builder *parent, plan *planned) {
    const flogol_node *node = planned->choice->node;
    collect_alternatives(planned, node);
    const uint32_t serial = ++parent->lowering->serials;
    for (size_t i = 0; i < planned->alternatives.count; i++)
        flogol_spend_connections(parent->lowering->compiler, node->position,
                                 collect_mentions(parent, planned, planned->alternatives.items[i], serial));
}

// Variables that are one point in the parent, or are a side of the test, share a port.
static void assign_ports(flogol_builder *parent, plan *planned) {
    const flogol_choice *choice = planned->choice;
    flogol_net *net = &parent->net;
    for (uint32_t port = 0; port < choice->tested_count + choice->node->outputs; port++) {
        const uint32_t point = flogol_root(net, parent->choice_points.items[choice->first_point + port]);
        NETFMT_PUSH(planned->ports, point);
        if (port < choice->tested_count) net->points.items[point].port = port;
    }
    for (size_t i = 0; i < planned->mentions.count; i++) {
        const flogol_variable *variable = &parent->lowering->variables[planned->mentions.items[i].number];
        if (variable->net != net->serial) continue;
        const uint32_t point = flogol_root(net, variable->point);
        if (net->points.items[point].port == NETFMT_NONE) {
            net->points.items[point].port = (uint32_t)planned->ports.count;
            NETFMT_PUSH(planned->ports, point);
        }
        planned->mentions.items[i].port = net->points.items[point].port;
    }
    for (size_t port = 0; port < planned->ports.count; port++)
        net->points.items[planned->ports.items[port]].port = NETFMT_NONE;
}

static uint32_t opposite_of(uint32_t sign) {
    switch (sign) {
    case TOKEN_EQUAL: return TOKEN_DIFFERENT;
    case TOKEN_DIFFERENT: return TOKEN_EQUAL;
    case TOKEN_LESS: return TOKEN_GREATER_EQUAL;
    case TOKEN_LESS_EQUAL: return TOKEN_GREATER;
    case TOKEN_GREATER: return TOKEN_LESS_EQUAL;
    default: return TOKEN_LESS;
    }
}

static netfmt_rule build_alternative(const flogol_builder *parent, const plan *planned, uint32_t relation,
                                     uint32_t rule, uint32_t *head, bool *is_put_out) {
    const flogol_choice *choice = planned->choice;
    const uint32_t width = (uint32_t)planned->ports.count;
    flogol_builder builder = flogol_begin_rule(parent->lowering, relation, rule, width);
    for (uint32_t port = 0; port < width; port++)
        builder.net.points.items[port].name = parent->net.points.items[planned->ports.items[port]].name;
    for (size_t i = 0; i < planned->mentions.count; i++) {
        flogol_variable *variable = &parent->lowering->variables[planned->mentions.items[i].number];
        variable->net = builder.net.serial;
        variable->point = planned->mentions.items[i].port;
    }
    if (choice->node->kind == NODE_IF) {
        const flogol_node *sign = choice->node->first->first->next;
        flogol_lower_comparison(&builder, rule == 0 ? sign->id : opposite_of(sign->id), 0, choice->tested_count / 2,
                                sign->position);
    }
    if (choice->node->kind == NODE_OUTCOME && !choice->node->owned) builder.testing = IN_CONDITIONAL;
    const flogol_node *alternative = planned->alternatives.items[rule];
    flogol_lower_term_onto(&builder, alternative, choice->tested_count);
    return flogol_end_rule(&builder, alternative->position, head, width, is_put_out);
}

// Puts the inputs before the outputs, keeping the order within each. Gives the number of inputs.
static uint32_t sort_ports(uint32_t *points, uint32_t width, const bool *is_output) {
    uint32_t *outputs = netfmt_allocate(width, sizeof *outputs), inputs = 0;
    for (uint32_t port = 0; port < width; port++) {
        if (is_output[port])
            outputs[port - inputs] = points[port];
        else
            points[inputs++] = points[port];
    }
    memcpy(points + inputs, outputs, (width - inputs) * sizeof *points);
    free(outputs);
    return inputs;
}

static void drop_local_mentions(plan *planned) {
    size_t kept = 0;
    for (size_t i = 0; i < planned->mentions.count; i++)
        if (planned->mentions.items[i].port != NETFMT_NONE)
            planned->mentions.items[kept++] = planned->mentions.items[i];
    planned->mentions.count = kept;
}

// A test waits for the values that it shares, as a comparison does, and puts out only its own variables.
static void keep_owned_outputs(flogol_lowering *lowering, const plan *planned, bool *is_output) {
    const uint32_t serial = ++lowering->serials;
    for (const flogol_node *owned = planned->choice->node->owned; owned; owned = owned->next)
        lowering->variables[owned->variable.number].last_choice = serial;
    for (size_t i = 0; i < planned->mentions.count; i++) {
        const mention shared = planned->mentions.items[i];
        is_output[shared.port] = lowering->variables[shared.number].last_choice == serial;
    }
}

static void build(flogol_builder *parent, plan *planned) {
    flogol_compiler *compiler = parent->lowering->compiler;
    const flogol_choice *choice = planned->choice;
    const flogol_node *node = choice->node;
    const uint32_t width = (uint32_t)planned->ports.count, count = (uint32_t)planned->alternatives.count;
    drop_local_mentions(planned);
    if (width > NETFMT_ARITY_LIMIT)
        flogol_error(compiler, node->position, "this shares more than %d points with its graph, which is the limit",
                     NETFMT_ARITY_LIMIT);
    flogol_spend_connections(compiler, node->position, count * (width + planned->mentions.count));
    if (compiler->error_count) return;

    const uint32_t id = flogol_add_relation(parent->lowering, node->kind == NODE_CHOICE ? "|" : "IF", node, parent);
    netfmt_rule *rules = netfmt_arena_allocate(&compiler->grammar->arena, count, sizeof *rules);
    uint32_t *heads = netfmt_arena_allocate(&compiler->grammar->arena, (size_t)count * width, sizeof *heads);
    bool *is_output = netfmt_allocate(width, sizeof *is_output);
    for (uint32_t rule = 0; rule < count; rule++)
        rules[rule] = build_alternative(parent, planned, id, rule, heads + (size_t)rule * width, is_output);
    if (node->kind == NODE_OUTCOME) keep_owned_outputs(parent->lowering, planned, is_output);
    for (uint32_t port = 0; port < choice->tested_count + node->outputs; port++)
        is_output[port] = port >= choice->tested_count;
    for (uint32_t rule = 0; rule < count; rule++) (void)sort_ports(heads + (size_t)rule * width, width, is_output);
    const uint32_t inputs = sort_ports(planned->ports.items, width, is_output);
    free(is_output);

    netfmt_relation *relation = &compiler->grammar->relations.items[id];
    flogol_draft *draft = &parent->net.drafts.items[choice->draft];
    relation->rules = rules;
    relation->rule_count = count;
    draft->element.id = id;
    draft->element.inputs = relation->inputs = inputs;
    draft->element.outputs = relation->outputs = width - inputs;
    draft->first_slot = parent->net.slots.count;
    for (uint32_t port = 0; port < width; port++) NETFMT_PUSH(parent->net.slots, planned->ports.items[port]);
}

void flogol_lower_choices(flogol_builder *builder) {
    const size_t count = builder->choices.count;
    plan *plans = netfmt_allocate(count, sizeof *plans);
    for (size_t i = 0; i < count; i++) {
        plans[i].choice = &builder->choices.items[i];
        NETFMT_RESERVE(plans[i].ports, 1);
        survey(builder, &plans[i]);
    }
    // Building an alternative gives its variables new points, so every choice gets its ports first.
    for (size_t i = 0; i < count; i++) assign_ports(builder, &plans[i]);
    for (size_t i = 0; i < count; i++) {
        build(builder, &plans[i]);
        free(plans[i].alternatives.items);
        free(plans[i].mentions.items);
        free(plans[i].ports.items);
    }
    free(plans);
}

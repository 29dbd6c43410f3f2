// Terms and compositions to the elements of one net, in the order written: inputs, formula, outputs, and arguments
// before their call.
#include "netfmt/flogol/lower/lower.h"
#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/report.h"

#include <stdlib.h>

// Gives the place of the first.
static size_t push_new_points(flogol_builder *builder, uint32_t count) {
    const size_t place = builder->stack.count;
    for (; count; count--) {
        const uint32_t point = flogol_new_point(&builder->net, NETFMT_NONE);
        NETFMT_PUSH(builder->stack, point);
    }
    return place;
}

// Drops what lies between `place` and the top `count` points.
static void keep_top(flogol_builder *builder, size_t place, uint32_t count) {
    uint32_t *stack = builder->stack.items;
    memmove(stack + place, stack + builder->stack.count - count, count * sizeof *stack);
    builder->stack.count = place + count;
}

flogol_builder flogol_begin_rule(flogol_lowering *lowering, uint32_t relation, uint32_t rule, uint32_t width) {
    flogol_builder builder = {.lowering = lowering, .relation = relation, .rule = rule};
    builder.net.serial = ++lowering->serials;
    NETFMT_RESERVE(builder.stack, (size_t)width + 1);
    (void)push_new_points(&builder, width);
    return builder;
}

void flogol_bind_captured(flogol_builder *builder) {
    uint32_t point = builder->first_captured;
    for (const flogol_node *node = builder->captured.first; node; node = node->next, point++) {
        flogol_spend_connections(builder->lowering->compiler, node->position, 1);
        flogol_variable *variable = &builder->lowering->variables[node->variable.number];
        variable->net = builder->net.serial;
        variable->point = point;
        builder->net.points.items[point].name = node->variable.name;
    }
}

netfmt_rule flogol_end_rule(flogol_builder *builder, netfmt_position position, uint32_t *head, uint32_t width,
                            bool *is_put_out) {
    if (builder->choices.count) flogol_lower_choices(builder);
    netfmt_rule rule = flogol_finish_net(builder->lowering->compiler, &builder->net, head, width, is_put_out);
    rule.position = position;
    free(builder->stack.items);
    free(builder->choices.items);
    free(builder->choice_points.items);
    return rule;
}

static void add_at(flogol_builder *builder, netfmt_element element, size_t inputs, size_t outputs, bool is_backwards) {
    flogol_add_element(&builder->net, element, builder->stack.items + inputs, builder->stack.items + outputs,
                       is_backwards);
}

// Replaces the element's inputs, on top of the stack, with its one output.
static void apply(flogol_builder *builder, netfmt_element_kind kind, uint32_t id, uint32_t inputs,
                  netfmt_position position) {
    const size_t output = push_new_points(builder, 1);
    const netfmt_element element = {.kind = kind, .id = id, .inputs = inputs, .outputs = 1, .position = position};
    add_at(builder, element, output - inputs, output, false);
    keep_top(builder, output - inputs, 1);
}

static void suspect(flogol_builder *builder, netfmt_position position, uint32_t relation, bool is_backwards) {
    if (builder->testing != UNTESTED)
        NETFMT_PUSH(*builder->lowering->suspects,
                    (flogol_suspect){position, relation, is_backwards, builder->testing == IN_CONDITIONAL});
}

void flogol_lower_row(flogol_builder *builder, const netfmt_literal *cells, uint32_t count, size_t place,
                      netfmt_position position) {
    for (uint32_t i = 0; i < count; i++) {
        const netfmt_literal literal = flogol_export_literal(builder->lowering, cells[i]);
        add_at(builder,
               (netfmt_element){.kind = NETFMT_LITERAL, .literal = literal, .outputs = 1, .position = position}, 0,
               place + i, false);
    }
}

void flogol_lower_comparison(flogol_builder *builder, uint32_t sign, size_t place, uint32_t width,
                             netfmt_position position) {
    const uint32_t *left = builder->stack.items + place, *right = left + width;
    netfmt_element element = {.kind = NETFMT_DIFFERENCE, .inputs = 2, .position = position};
    if (sign == TOKEN_EQUAL) {
        for (uint32_t i = 0; i < width; i++) flogol_merge(&builder->net, left[i], right[i]);
    } else if (sign != TOKEN_DIFFERENT) {
        const bool is_swapped = sign == TOKEN_GREATER || sign == TOKEN_GREATER_EQUAL;
        const uint32_t sides[] = {is_swapped ? *right : *left, is_swapped ? *left : *right};
        element.kind = NETFMT_SYSTEM;
        element.id = sign == TOKEN_LESS || sign == TOKEN_GREATER ? NETFMT_LESS : NETFMT_LESS_EQUAL;
        flogol_add_element(&builder->net, element, sides, NULL, false);
    } else if (width) {
        element.inputs = 2 * width;
        flogol_add_element(&builder->net, element, left, NULL, false);
    } else {
        // Two empty tuples never differ; nor does a point from itself.
        const uint32_t point = flogol_new_point(&builder->net, NETFMT_NONE);
        flogol_add_element(&builder->net, element, (uint32_t[]){point, point}, NULL, false);
    }
}

static void lower_term(flogol_builder *builder, const flogol_node *term);

static void lower_tested(flogol_builder *builder, const flogol_node *term, flogol_testing testing) {
    const flogol_testing outside = builder->testing;
    if (testing != UNTESTED) builder->testing = testing;
    lower_term(builder, term);
    builder->testing = outside;
}

static void lower_comparisons(flogol_builder *builder, const flogol_node *node) {
    const size_t place = builder->stack.count;
    const uint32_t width = node->first->outputs;
    const flogol_node *before = NULL;
    for (const flogol_node *side = node->first; side; before = side->next, side = flogol_next_operand(side)) {
        const bool differs =
            (before && before->id == TOKEN_DIFFERENT) || (side->next && side->next->id == TOKEN_DIFFERENT);
        lower_tested(builder, side, differs ? UNDER_DIFFERENCE : UNTESTED);
        if (!before) continue;
        flogol_lower_comparison(builder, before->id, place, width, before->position);
        keep_top(builder, place, width);
    }
    builder->stack.count = place;
}

static netfmt_system system_of(uint32_t sign) {
    switch (sign) {
    case TOKEN_PLUS: return NETFMT_ADD;
    case TOKEN_MINUS: return NETFMT_SUBTRACT;
    case TOKEN_TIMES: return NETFMT_MULTIPLY;
    case TOKEN_SLASH: return NETFMT_DIVIDE;
    case TOKEN_PERCENT: return NETFMT_MODULO;
    default: return NETFMT_RANGE;
    }
}

static void lower_arithmetic(flogol_builder *builder, const flogol_node *node) {
    lower_term(builder, node->first);
    for (const flogol_node *sign = node->first->next; sign; sign = sign->next->next) {
        lower_term(builder, sign->next);
        apply(builder, NETFMT_SYSTEM, system_of(sign->id), 2, sign->position);
        if (sign->id == TOKEN_RANGE) suspect(builder, sign->position, NETFMT_NONE, false);
    }
}

static void lower_list(flogol_builder *builder, const flogol_node *list) {
    const size_t place = builder->stack.count;
    const flogol_node *item = list->first;
    for (; item && item->kind != NODE_OPERATOR; item = item->next) lower_term(builder, item);
    if (item)
        lower_term(builder, item->next);
    else
        apply(builder, NETFMT_CONSTRUCTOR, NETFMT_NIL, 0, list->position);
    while (builder->stack.count > place + 1) apply(builder, NETFMT_CONSTRUCTOR, NETFMT_LCONS, 2, list->position);
}

static void lower_call(flogol_builder *builder, const flogol_node *call) {
    const flogol_node *callee = call->first, *named = callee->kind == NODE_INVERSE ? callee->first : callee;
    const size_t arguments = builder->stack.count;
    lower_term(builder, callee->next);
    flogol_lower_relation(builder, callee, arguments, push_new_points(builder, call->outputs), false);
    keep_top(builder, arguments, call->outputs);
    if (named->kind == NODE_INSTANCE && call->outputs)
        suspect(builder, call->position, named->instance->relation, named != callee);
}

static void lower_variable(flogol_builder *builder, const flogol_node *node) {
    flogol_variable *variable = &builder->lowering->variables[node->variable.number];
    if (variable->net != builder->net.serial) {
        variable->net = builder->net.serial;
        variable->point = flogol_new_point(&builder->net, node->variable.name);
    }
    NETFMT_PUSH(builder->stack, variable->point);
}

static bool is_choice_of_literals(const flogol_node *node) {
    const flogol_node *alternative = node->first;
    while (alternative && alternative->kind == NODE_LITERAL) alternative = alternative->next;
    return !alternative;
}

// Which variables a choice shares is known only when the rest of the net is, so here it just takes its place in order.
static void reserve_choice(flogol_builder *builder, const flogol_node *node) {
    const size_t place = builder->stack.count;
    if (node->kind == NODE_IF)
        for (const flogol_node *side = node->first->first; side; side = flogol_next_operand(side))
            lower_tested(builder, side, IN_CONDITIONAL);
    else if (node->outputs && node->kind == NODE_CHOICE)
        suspect(builder, node->position, NETFMT_NONE, false);
    const size_t results = push_new_points(builder, node->outputs);
    if (is_choice_of_literals(node)) {
        flogol_lower_relation(builder, node, results, results, false);
        return;
    }
    const flogol_choice choice = {node, (uint32_t)builder->net.drafts.count, builder->choice_points.count,
                                  (uint32_t)(results - place)};
    NETFMT_PUSH(builder->choices, choice);
    for (size_t i = place; i < builder->stack.count; i++) NETFMT_PUSH(builder->choice_points, builder->stack.items[i]);
    add_at(builder, (netfmt_element){.kind = NETFMT_CALL, .position = node->position}, 0, 0, false);
    keep_top(builder, place, node->outputs);
}

static void lower_term(flogol_builder *builder, const flogol_node *term) {
    switch (term->kind) {
    case NODE_VARIABLE: lower_variable(builder, term); break;
    case NODE_LITERAL: flogol_lower_row(builder, &term->literal, 1, push_new_points(builder, 1), term->position); break;
    case NODE_LIST: lower_list(builder, term); break;
    case NODE_CALL: lower_call(builder, term); break;
    case NODE_COMPARISON: lower_comparisons(builder, term); break;
    case NODE_ARITHMETIC: lower_arithmetic(builder, term); break;
    case NODE_CHOICE:
    case NODE_OUTCOME:
    case NODE_IF: reserve_choice(builder, term); break;
    case NODE_NEGATION:
        lower_term(builder, term->first);
        apply(builder, NETFMT_SYSTEM, NETFMT_NEGATE, 1, term->position);
        break;
    default: // a tuple, or formulas and then a term
        for (const flogol_node *part = term->first; part; part = part->next) lower_term(builder, part);
    }
}

void flogol_lower_term_onto(flogol_builder *builder, const flogol_node *term, size_t place) {
    const size_t own = builder->stack.count;
    lower_term(builder, term);
    for (uint32_t i = 0; i < term->outputs; i++)
        flogol_merge(&builder->net, builder->stack.items[place + i], builder->stack.items[own + i]);
    builder->stack.count = own;
}

// Backwards, the stages are written from the last to the first.
static void lower_sequence(flogol_builder *builder, const flogol_node *node, size_t inputs, size_t outputs,
                           bool is_backwards) {
    typedef struct {
        const flogol_node *node;
        size_t inputs, outputs;
    } stage;
    NETFMT_VECTOR(stage) stages = {0};
    for (const flogol_node *part = node->first; part; part = part->next) {
        const size_t between = part->next ? push_new_points(builder, part->outputs) : outputs;
        NETFMT_PUSH(stages, (stage){part, inputs, between});
        inputs = between;
    }
    for (size_t i = 0; i < stages.count; i++) {
        const stage next = stages.items[is_backwards ? stages.count - 1 - i : i];
        flogol_lower_relation(builder, next.node, next.inputs, next.outputs, is_backwards);
    }
    free(stages.items);
}

static void lower_sides(flogol_builder *builder, const flogol_node *node, size_t inputs, size_t outputs,
                        bool is_backwards) {
    size_t next_input = inputs;
    const flogol_node *sign = NULL;
    for (const flogol_node *part = node->first; part; sign = part->next, part = flogol_next_operand(part)) {
        const bool shares_inputs = sign && sign->id == TOKEN_FAN;
        flogol_lower_relation(builder, part, shares_inputs ? inputs : next_input, outputs, is_backwards);
        if (!shares_inputs) next_input += part->inputs;
        outputs += part->outputs;
    }
}

// A union in a composition gets all that its rule captures, unless it is plain data.
static flogol_captured captured_by(const flogol_builder *builder, const flogol_node *node) {
    if (node->kind == NODE_INSTANCE) return node->instance->captured;
    const flogol_node *part = node->kind == NODE_UNION ? node->first : NULL;
    while (part && (part->kind == NODE_LITERAL || part->kind == NODE_FACTS)) part = part->next;
    return part ? builder->captured : (flogol_captured){0};
}

// The place of the node's inputs, with the captured variables after them.
static size_t with_captured(flogol_builder *builder, const flogol_node *node, size_t inputs, flogol_captured captured) {
    if (!captured.count) return inputs;
    flogol_compiler *compiler = builder->lowering->compiler;
    flogol_spend_connections(compiler, node->position, captured.count);
    if (node->inputs + captured.count > NETFMT_ARITY_LIMIT)
        flogol_error(compiler, node->position, "this needs more than %d inputs and outer variables, which is the limit",
                     NETFMT_ARITY_LIMIT);
    const size_t place = builder->stack.count;
    for (uint32_t i = 0; i < node->inputs; i++) {
        const uint32_t point = builder->stack.items[inputs + i];
        NETFMT_PUSH(builder->stack, point);
    }
    for (const flogol_node *variable = captured.first; variable; variable = variable->next)
        lower_variable(builder, variable);
    return place;
}

void flogol_lower_relation(flogol_builder *builder, const flogol_node *node, size_t inputs, size_t outputs,
                           bool is_backwards) {
    if (builder->lowering->compiler->is_halted) return;
    const size_t height = builder->stack.count;
    netfmt_element element = {
        .kind = NETFMT_CALL, .inputs = node->inputs, .outputs = node->outputs, .position = node->position};
    switch (node->kind) {
    case NODE_LITERAL: flogol_lower_row(builder, &node->literal, 1, outputs, node->position); break;
    case NODE_INVERSE: flogol_lower_relation(builder, node->first, outputs, inputs, !is_backwards); break;
    case NODE_SEQUENCE: lower_sequence(builder, node, inputs, outputs, is_backwards); break;
    case NODE_SIDES: lower_sides(builder, node, inputs, outputs, is_backwards); break;
    case NODE_MEET:
    case NODE_CONDITION:
        for (const flogol_node *part = node->first; part; part = part->next) {
            const bool is_condition = node->kind == NODE_CONDITION && part->next;
            flogol_lower_relation(builder, part, inputs,
                                  is_condition ? push_new_points(builder, part->outputs) : outputs,
                                  is_backwards && !is_condition);
        }
        break;
    case NODE_GRAPH:
        // Backwards too, a graph keeps its own flow, as it would if it had a name.
        flogol_lower_term_onto(builder, node->first, inputs);
        lower_term(builder, node->first->next);
        flogol_lower_term_onto(builder, node->first->next->next, outputs);
        break;
    case NODE_CONSTRUCTOR:
    case NODE_SYSTEM:
        element.kind = node->kind == NODE_SYSTEM ? NETFMT_SYSTEM : NETFMT_CONSTRUCTOR;
        element.id = node->id;
        add_at(builder, element, inputs, outputs, is_backwards);
        break;
    default:
        if (node->kind == NODE_FACTS && node->facts->positions.count == 1) {
            flogol_lower_row(builder, node->facts->cells.items, node->inputs, inputs, node->position);
            flogol_lower_row(builder, node->facts->cells.items + node->inputs, node->outputs, outputs, node->position);
            break;
        }
        const flogol_captured captured = captured_by(builder, node);
        element.id = node->kind == NODE_INSTANCE ? flogol_relation_of(builder->lowering, node->instance)
                                                 : flogol_relation_of_union(builder, node, captured);
        element.inputs += captured.count;
        add_at(builder, element, with_captured(builder, node, inputs, captured), outputs, is_backwards);
        builder->net.drafts.items[builder->net.drafts.count - 1].captured = captured.count;
    }
    builder->stack.count = height;
}

// Widths, from the leaves up. FLOGOL_UNKNOWN stands for one that an error has hidden; it fits anything.
#include "netfmt/flogol/check/instances.h"
#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/stages.h"

#include <assert.h>

// From 0. The kind of the node must promise that it has this child.
static const flogol_node *child_of(const flogol_node *node, uint32_t place) {
    const flogol_node *child = node->first;
    for (; child && place; place--) child = child->next;
    assert(child);
    return child;
}

static bool differ(uint32_t a, uint32_t b) {
    return a != b && a != FLOGOL_UNKNOWN && b != FLOGOL_UNKNOWN;
}

static bool has_arity(const flogol_node *node) {
    return node->inputs != FLOGOL_UNKNOWN && node->outputs != FLOGOL_UNKNOWN;
}

// Stops just past the limit, so it never overflows.
static uint32_t add(uint32_t a, uint32_t b) {
    if (a == FLOGOL_UNKNOWN || b == FLOGOL_UNKNOWN) return FLOGOL_UNKNOWN;
    return a + b > NETFMT_ARITY_LIMIT ? NETFMT_ARITY_LIMIT + 1 : a + b;
}

static void set_arity(flogol_node *node, uint32_t inputs, uint32_t outputs) {
    node->inputs = inputs;
    node->outputs = outputs;
}

static void require_single(flogol_compiler *compiler, const flogol_node *term, const char *role, const char *sign) {
    if (differ(term->outputs, 1))
        flogol_error(
            compiler, term->position, "%s '%s' must have width 1, but this has width %u%s", role, sign, term->outputs,
            term->kind == NODE_TUPLE ? "; ',' binds tighter than a comparison, and formulas are joined by '&'" : "");
}

static void require_formula(flogol_compiler *compiler, const flogol_node *term) {
    if (differ(term->outputs, 0))
        flogol_error(compiler, term->position,
                     "expected a formula, of width 0, but this has width %u; compare it with something, or write "
                     "'_=' before it to ask only that it has a value",
                     term->outputs);
}

static void check_call(flogol_compiler *compiler, flogol_node *call) {
    const flogol_node *callee = child_of(call, 0), *arguments = child_of(call, 1);
    call->outputs = callee->outputs;
    if (!differ(callee->inputs, arguments->outputs)) return;
    const flogol_node *named = callee->kind == NODE_INVERSE ? callee->first : callee;
    const char *name = flogol_name_of(compiler, flogol_meaning_of(named));
    flogol_error(compiler, call->position, "%s%s takes %u input%s, but is given %u", named == callee ? "" : "~", name,
                 callee->inputs, flogol_plural(callee->inputs), arguments->outputs);
    if (named->kind == NODE_INSTANCE && named->instance->definition_count && has_arity(named))
        flogol_note(compiler, named->instance->definitions[0]->position, "%s is (%u:%u)", name, named->inputs,
                    named->outputs);
}

static void check_comparison(flogol_compiler *compiler, flogol_node *node) {
    node->outputs = 0;
    for (const flogol_node *left = child_of(node, 0); left->next; left = left->next->next) {
        const flogol_node *sign = left->next, *right = sign->next;
        const char *spelling = flogol_token_spellings[sign->id];
        if (sign->id != TOKEN_EQUAL && sign->id != TOKEN_DIFFERENT) {
            require_single(compiler, left, "each side of", spelling);
            require_single(compiler, right, "each side of", spelling);
        } else if (differ(left->outputs, right->outputs)) {
            const bool is_chained = child_of(node, 2)->next;
            flogol_error(compiler, sign->position,
                         "the sides of '%s' differ in width: %u on the left, %u on the right%s", spelling,
                         left->outputs, right->outputs,
                         is_chained ? "; ',' binds tighter than a comparison, and formulas are joined by '&'" : "");
            return;
        }
    }
}

static void check_branches(flogol_compiler *compiler, flogol_node *node, const flogol_node *first) {
    node->outputs = FLOGOL_UNKNOWN;
    for (const flogol_node *branch = first; branch; branch = branch->next) {
        if (node->outputs == FLOGOL_UNKNOWN) node->outputs = branch->outputs;
        if (differ(node->outputs, branch->outputs))
            flogol_error(compiler, branch->position, "this %s has width %u, but the one before has width %u",
                         node->kind == NODE_IF ? "branch" : "alternative", branch->outputs, node->outputs);
    }
}

static void check_term(flogol_compiler *compiler, flogol_node *node) {
    set_arity(node, 0, 1);
    switch (node->kind) {
    case NODE_CALL: check_call(compiler, node); break;
    case NODE_COMPARISON: check_comparison(compiler, node); break;
    case NODE_CHOICE: check_branches(compiler, node, node->first); break;
    case NODE_IF:
        require_formula(compiler, child_of(node, 0));
        check_branches(compiler, node, child_of(node, 1));
        break;
    case NODE_NEGATION: require_single(compiler, child_of(node, 0), "the operand of", "-"); break;
    case NODE_TUPLE:
        node->outputs = 0;
        for (const flogol_node *item = node->first; item; item = item->next)
            node->outputs = add(node->outputs, item->outputs);
        break;
    case NODE_LIST:
        for (const flogol_node *item = node->first; item; item = item->next)
            if (item->kind == NODE_OPERATOR) require_single(compiler, item->next, "the tail after", "|");
        break;
    case NODE_GUARDED:
        for (const flogol_node *part = node->first; part; part = part->next) {
            if (part->next) require_formula(compiler, part);
            node->outputs = part->outputs;
        }
        break;
    case NODE_ARITHMETIC:
        require_single(compiler, child_of(node, 0), "an operand of", flogol_token_spellings[child_of(node, 1)->id]);
        for (const flogol_node *sign = child_of(node, 1); sign; sign = sign->next->next)
            require_single(compiler, sign->next, "an operand of", flogol_token_spellings[sign->id]);
        break;
    default: break;
    }
}

// `|` and `&`.
static void check_alike(flogol_compiler *compiler, flogol_node *node) {
    set_arity(node, FLOGOL_UNKNOWN, FLOGOL_UNKNOWN);
    for (const flogol_node *part = node->first; part; part = part->next) {
        if (!has_arity(part)) continue;
        if (!has_arity(node)) set_arity(node, part->inputs, part->outputs);
        if (part->inputs == node->inputs && part->outputs == node->outputs) continue;
        flogol_error(compiler, part->position, "the sides of '%s' differ in arity: this is (%u:%u), after (%u:%u)",
                     node->kind == NODE_UNION ? "|" : "&", part->inputs, part->outputs, node->inputs, node->outputs);
        set_arity(node, FLOGOL_UNKNOWN, FLOGOL_UNKNOWN);
        return;
    }
}

// Whether `part` can follow what `whole` has joined so far.
static bool fits_after(flogol_compiler *compiler, const flogol_node *whole, const flogol_node *part) {
    const bool is_sequence = whole->kind == NODE_SEQUENCE;
    if (!differ(is_sequence ? whole->outputs : whole->inputs, part->inputs)) return true;
    if (is_sequence)
        flogol_error(compiler, part->position, "this takes %u input%s, but the left side of '>>' gives %u",
                     part->inputs, flogol_plural(part->inputs), whole->outputs);
    else
        flogol_error(compiler, part->position, "both sides of '%s' get the same inputs, but this takes %u, after %u",
                     whole->kind == NODE_SIDES ? "**" : "->", part->inputs, whole->inputs);
    return false;
}

// `>>`, `->`, `#` and `**`.
static void check_composition(flogol_compiler *compiler, flogol_node *node) {
    const flogol_node *before = child_of(node, 0);
    set_arity(node, before->inputs, before->outputs);
    bool is_sound = true;
    for (const flogol_node *part; (part = flogol_next_operand(before)); before = part) {
        if (node->kind == NODE_SIDES && before->next->id == TOKEN_BESIDE)
            node->inputs = add(node->inputs, part->inputs);
        else
            is_sound &= fits_after(compiler, node, part);
        node->outputs = node->kind == NODE_SIDES ? add(node->outputs, part->outputs) : part->outputs;
    }
    if (!is_sound) set_arity(node, FLOGOL_UNKNOWN, FLOGOL_UNKNOWN);
}

static bool is_too_wide(uint32_t width) {
    return width != FLOGOL_UNKNOWN && width > NETFMT_ARITY_LIMIT;
}

static void report_too_wide(flogol_compiler *compiler, netfmt_position position) {
    flogol_error(compiler, position, "this has more than %d inputs or outputs, which is the limit; a list has no limit",
                 NETFMT_ARITY_LIMIT);
    compiler->is_halted = true;
}

static void check(flogol_compiler *compiler, flogol_node *node) {
    for (flogol_node *child = node->first; child; child = child->next) check(compiler, child);
    switch (node->kind) {
    case NODE_OPERATOR: return;
    case NODE_ERROR: set_arity(node, FLOGOL_UNKNOWN, FLOGOL_UNKNOWN); return;
    case NODE_FACTS: set_arity(node, node->facts->inputs, node->facts->outputs); break;
    case NODE_TABLE: set_arity(node, node->table->inputs, node->table->outputs); break;
    case NODE_CONSTRUCTOR: set_arity(node, compiler->grammar->constructors.items[node->id].inputs, 1); break;
    case NODE_SYSTEM:
        set_arity(node, netfmt_system_relations[node->id].inputs, netfmt_system_relations[node->id].outputs);
        break;
    case NODE_INSTANCE: set_arity(node, node->instance->inputs, node->instance->outputs); break;
    case NODE_INVERSE: set_arity(node, child_of(node, 0)->outputs, child_of(node, 0)->inputs); break;
    case NODE_GRAPH:
        require_formula(compiler, child_of(node, 1));
        set_arity(node, child_of(node, 0)->outputs, child_of(node, 2)->outputs);
        break;
    case NODE_UNION:
    case NODE_MEET: check_alike(compiler, node); break;
    case NODE_CONDITION:
    case NODE_SEQUENCE:
    case NODE_SIDES: check_composition(compiler, node); break;
    default: check_term(compiler, node);
    }
    // An instance that is too wide is reported where it is defined.
    if (is_too_wide(node->inputs) || is_too_wide(node->outputs)) {
        if (node->kind != NODE_INSTANCE) report_too_wide(compiler, node->position);
        set_arity(node, FLOGOL_UNKNOWN, FLOGOL_UNKNOWN);
    }
    if (has_arity(node)) flogol_spend_connections(compiler, node->position, node->inputs + node->outputs);
}

// What a search of this kind needs and the relation lacks, or NULL.
static const char *lack_of(netfmt_relation_kind kind, const flogol_node *searched) {
    switch (kind) {
    case NETFMT_TOTAL: return searched->outputs == 1 ? NULL : "one output";
    case NETFMT_CLOSURE:
    case NETFMT_DISTANCE: return searched->outputs == searched->inputs ? NULL : "as many outputs as inputs";
    case NETFMT_SET:
    case NETFMT_BAG:
    case NETFMT_LEAST:
    case NETFMT_GREATEST: return searched->outputs > 0 ? NULL : "an output";
    default: return NULL;
    }
}

static void check_search(flogol_compiler *compiler, const flogol_instance *search) {
    const flogol_node *searched = search->bodies;
    const netfmt_relation_kind kind = search->symbol->id;
    if (!has_arity(searched) || kind == NETFMT_NOT) return;
    const char *lack = lack_of(kind, searched);
    compiler->context = search->creator;
    if (lack)
        flogol_error(compiler, search->created_at, "%s needs a relation with %s, but %s is (%u:%u)",
                     flogol_spelling(compiler, search->symbol->name), lack,
                     flogol_name_of(compiler, search->arguments[0]), searched->inputs, searched->outputs);
    else if (is_too_wide(search->outputs))
        report_too_wide(compiler, search->created_at);
}

// The definition that the instance's arity came from.
static const flogol_definition *witness_of(const flogol_instance *instance) {
    for (uint32_t i = 0; i < instance->definition_count; i++)
        if (instance->definitions[i]->inputs != FLOGOL_UNKNOWN) return instance->definitions[i];
    const flogol_node *body = instance->bodies;
    for (uint32_t i = 0; i < instance->definition_count; i++, body = body->next)
        if (body->inputs == instance->inputs && body->outputs == instance->outputs) return instance->definitions[i];
    return NULL;
}

static void require_arity(flogol_compiler *compiler, const flogol_instance *instance, const flogol_definition *witness,
                          netfmt_position position, uint32_t inputs, uint32_t outputs) {
    if (inputs == FLOGOL_UNKNOWN || outputs == FLOGOL_UNKNOWN) return;
    if (!differ(inputs, instance->inputs) && !differ(outputs, instance->outputs)) return;
    flogol_error(compiler, position, "this definition has the arity (%u:%u), but %s is (%u:%u)", inputs, outputs,
                 instance->name, instance->inputs, instance->outputs);
    if (witness && (witness->position.line != position.line || witness->position.column != position.column))
        flogol_note(compiler, witness->position, "it has that arity here");
}

static void check_instance(flogol_compiler *compiler, flogol_instance *instance) {
    compiler->context = instance;
    for (flogol_node *body = instance->bodies; body; body = body->next) check(compiler, body);
    if (flogol_is_search(instance)) {
        check_search(compiler, instance);
        return;
    }
    // Without a witness the arity came from a part with an error, and proves nothing against the others.
    const flogol_definition *witness = witness_of(instance);
    if (!witness && compiler->error_count) return;
    const flogol_node *body = instance->bodies;
    for (uint32_t i = 0; body; i++, body = body->next) {
        const flogol_definition *definition = instance->anonymous ? NULL : instance->definitions[i];
        const netfmt_position position = definition ? definition->position : body->position;
        if (definition) require_arity(compiler, instance, witness, position, definition->inputs, definition->outputs);
        require_arity(compiler, instance, witness, position, body->inputs, body->outputs);
    }
}

void flogol_check_widths(flogol_compiler *compiler) {
    for (size_t i = 0; i < compiler->used.count && !compiler->is_halted; i++)
        check_instance(compiler, compiler->used.items[i]);
    compiler->context = NULL;
    // Widths that feed on each other can pass the limit without any one definition being to blame.
    for (size_t i = 0; i < compiler->used.count && compiler->error_count == 0; i++) {
        const flogol_instance *instance = compiler->used.items[i];
        if (is_too_wide(instance->inputs) || is_too_wide(instance->outputs))
            report_too_wide(compiler, instance->bodies->position);
    }
}

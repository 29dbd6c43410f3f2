// A constant may rest on a chain of others as long as the program. So evaluation never calls into another instance:
// it lists those whose values it lacks in `awaited`, gives MEANS_BLOCKED, and is tried again once they are found.
// One try lists all that it can, so the number of tries depends on nesting alone.
#include "netfmt/flogol/check/meaning.h"

#include "netfmt/flogol/check/instances.h"
#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/parse/symbols.h"
#include "netfmt/flogol/report.h"
#include "netfmt/fraction.h"
#include "netfmt/number.h"

#include <stdlib.h>

static const flogol_meaning ERROR = {.kind = MEANS_ERROR}, BLOCKED = {.kind = MEANS_BLOCKED};

static flogol_meaning try_evaluate(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope);

static flogol_meaning literal_meaning(netfmt_literal literal) {
    return (flogol_meaning){.kind = MEANS_LITERAL, .literal = literal};
}

static bool is_settled(flogol_meaning meaning) {
    return meaning.kind != MEANS_ERROR && meaning.kind != MEANS_BLOCKED;
}

// What to give when the parts `a` and `b` are not both settled.
static flogol_meaning worse(flogol_meaning a, flogol_meaning b) {
    return a.kind == MEANS_BLOCKED || is_settled(b) ? a : b;
}

// An instance met again while its own value is sought is no constant.
static flogol_meaning value_of(flogol_compiler *compiler, flogol_instance *instance) {
    if (instance->value_state != VALUE_UNSEEN) return instance->value;
    NETFMT_PUSH(compiler->awaited, instance);
    return BLOCKED;
}

static bool find_parameter(const flogol_scope *scope, uint32_t name, flogol_meaning *meaning) {
    for (const flogol_binding *fold = scope->folds; fold; fold = fold->outer) {
        if (fold->name != name) continue;
        *meaning = literal_meaning(fold->value);
        return true;
    }
    for (uint32_t i = 0; scope->owner && scope->definition && i < scope->definition->parameter_count; i++) {
        if (scope->definition->parameters[i].name != name) continue;
        *meaning = scope->owner->arguments[i];
        return true;
    }
    return false;
}

static flogol_meaning try_instance(flogol_compiler *compiler, const flogol_node *node, flogol_symbol *symbol,
                                   const flogol_scope *scope) {
    NETFMT_VECTOR(flogol_meaning) arguments = {0};
    flogol_meaning result = literal_meaning(0);
    for (const flogol_node *argument = node->first; argument; argument = argument->next) {
        flogol_meaning meaning = try_evaluate(compiler, argument->first, scope);
        if (meaning.kind == MEANS_COMPOUND)
            meaning = flogol_anonymous_instance(compiler, meaning.node, scope, argument->text)->value;
        NETFMT_PUSH(arguments, meaning);
        result = worse(result, meaning);
    }
    const char *name = flogol_spelling(compiler, symbol->name);
    if (symbol->kind == SYMBOL_SEARCH && arguments.count != 1) {
        flogol_error(compiler, node->position, "'%s' takes one relation in square brackets, as in %s[R](x)", name,
                     name);
        result = ERROR;
    } else if (arguments.count > FLOGOL_PARAMETER_LIMIT) {
        flogol_error(compiler, node->position, "'%s' is given more than %d parameters, which is the limit", name,
                     FLOGOL_PARAMETER_LIMIT);
        result = ERROR;
    } else if (is_settled(result)) {
        flogol_instance *instance =
            flogol_instance_of(compiler, symbol, arguments.items, (uint32_t)arguments.count, node->position);
        result = instance ? value_of(compiler, instance) : ERROR;
    }
    free(arguments.items);
    return result;
}

static flogol_meaning try_name(flogol_compiler *compiler, const flogol_node *node, const flogol_scope *scope) {
    flogol_meaning meaning = ERROR;
    if (node->reference.module != NETFMT_NONE || !find_parameter(scope, node->reference.name, &meaning)) {
        flogol_symbol *symbol = flogol_look_up(compiler, node, scope);
        if (!symbol || symbol->is_broken) return ERROR;
        if (symbol->kind == SYMBOL_RELATION || symbol->kind == SYMBOL_SEARCH)
            return try_instance(compiler, node, symbol, scope);
        meaning = (flogol_meaning){.kind = symbol->kind == SYMBOL_SYSTEM ? MEANS_SYSTEM : MEANS_CONSTRUCTOR,
                                   .id = symbol->id};
    }
    if (!node->first) return meaning;
    flogol_error(compiler, node->position, "'%s' takes no parameters; its inputs go in round brackets",
                 flogol_spelling(compiler, node->reference.name));
    return ERROR;
}

static flogol_meaning try_number(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope) {
    const flogol_meaning meaning = try_evaluate(compiler, node, scope);
    if (!is_settled(meaning)) return meaning;
    if (meaning.kind == MEANS_LITERAL && !netfmt_pool_is_string(&compiler->pool, meaning.literal)) return meaning;
    const char *name = flogol_name_of(compiler, meaning);
    if (meaning.kind == MEANS_INSTANCE && meaning.instance->value_state == VALUE_BEGUN)
        flogol_error(compiler, node->position, "the value of %s depends on itself", name);
    else
        flogol_error(compiler, node->position,
                     "%s is not a constant number, such as N = 12; only inside a graph are values computed as the "
                     "program runs",
                     name);
    return ERROR;
}

static size_t words_of(const mpq_t number) {
    return mpz_size(mpq_numref(number)) + mpz_size(mpq_denref(number)) - 1;
}

// Work on big constants counts as expansion, by their 64-bit words.
static void load(flogol_compiler *compiler, mpq_t number, netfmt_literal literal, netfmt_position position) {
    netfmt_pool_get_number(&compiler->pool, literal, number);
    if (netfmt_literal_is_constant(literal)) flogol_spend_expansion(compiler, position, words_of(number));
}

static bool can_divide(flogol_compiler *compiler, const mpq_t total, const flogol_node *sign, const mpq_t operand) {
    if (!netfmt_is_whole(total) || !netfmt_is_whole(operand))
        flogol_error(compiler, sign->position, "'%s' is for integers; inside a graph, Ratio(a,b) divides exactly",
                     flogol_token_spellings[sign->id]);
    else if (mpq_sgn(operand) == 0)
        flogol_error(compiler, sign->position, "division by zero in a constant");
    else
        return true;
    return false;
}

// `total` becomes itself, the operator and the operand. False after an error.
static bool apply(flogol_compiler *compiler, mpq_t total, const flogol_node *sign, const mpq_t operand) {
    if ((sign->id == TOKEN_SLASH || sign->id == TOKEN_PERCENT) && !can_divide(compiler, total, sign, operand))
        return false;
    switch (sign->id) {
    case TOKEN_PLUS: mpq_add(total, total, operand); break;
    case TOKEN_MINUS: mpq_sub(total, total, operand); break;
    case TOKEN_TIMES: mpq_mul(total, total, operand); break;
    case TOKEN_SLASH: mpz_fdiv_q(mpq_numref(total), mpq_numref(total), mpq_numref(operand)); break;
    default: mpz_fdiv_r(mpq_numref(total), mpq_numref(total), mpq_numref(operand)); break;
    }
    if (mpz_sizeinbase(mpq_numref(total), 2) + mpz_sizeinbase(mpq_denref(total), 2) - 1 <= FLOGOL_CONSTANT_BITS_LIMIT)
        return true;
    flogol_error(compiler, sign->position,
                 "this constant has more than %d bits, which is the limit; compute it inside a graph",
                 FLOGOL_CONSTANT_BITS_LIMIT);
    return false;
}

static flogol_meaning try_arithmetic(flogol_compiler *compiler, const flogol_node *node, const flogol_scope *scope) {
    mpq_t total, operand;
    mpq_inits(total, operand, NULL);
    flogol_meaning result = try_number(compiler, node->first, scope);
    if (is_settled(result)) load(compiler, total, result.literal, node->position);
    if (node->kind == NODE_STATIC_NEGATION) mpq_neg(total, total);
    for (const flogol_node *sign = node->first->next; sign; sign = sign->next->next) {
        const flogol_meaning next = try_number(compiler, sign->next, scope);
        result = worse(result, next);
        if (!is_settled(result)) continue;
        load(compiler, operand, next.literal, sign->position);
        if (!apply(compiler, total, sign, operand)) result = ERROR;
        // A fraction pays for its lowest terms at every step.
        const size_t words = words_of(total);
        if (words > 1) flogol_spend_expansion(compiler, sign->position, netfmt_is_whole(total) ? words / 8 : words);
    }
    if (is_settled(result)) result = literal_meaning(netfmt_pool_add_number(&compiler->pool, total));
    mpq_clears(total, operand, NULL);
    return result;
}

static bool holds(flogol_compiler *compiler, netfmt_literal left, const flogol_node *sign, netfmt_literal right) {
    mpq_t a, b;
    mpq_inits(a, b, NULL);
    load(compiler, a, left, sign->position);
    load(compiler, b, right, sign->position);
    const int order = mpq_cmp(a, b);
    mpq_clears(a, b, NULL);
    switch (sign->id) {
    case TOKEN_EQUAL: return order == 0;
    case TOKEN_DIFFERENT: return order != 0;
    case TOKEN_LESS: return order < 0;
    case TOKEN_LESS_EQUAL: return order <= 0;
    case TOKEN_GREATER: return order > 0;
    default: return order >= 0;
    }
}

static flogol_meaning try_conditional(flogol_compiler *compiler, const flogol_node *node, const flogol_scope *scope) {
    const flogol_node *sign = node->first->next;
    const flogol_meaning left = try_number(compiler, node->first, scope);
    const flogol_meaning right = try_number(compiler, sign->next, scope);
    if (!is_settled(left) || !is_settled(right)) return worse(left, right);
    flogol_node *then = sign->next->next;
    return try_evaluate(compiler, holds(compiler, left.literal, sign, right.literal) ? then : then->next, scope);
}

static flogol_meaning try_evaluate(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope) {
    if (scope->folds || (scope->owner && scope->owner->argument_count))
        flogol_spend_expansion(compiler, node->position, 1);
    if (compiler->is_halted) return ERROR;
    switch (node->kind) {
    case NODE_ERROR: return ERROR;
    case NODE_LITERAL: return literal_meaning(node->literal);
    case NODE_NAME: return try_name(compiler, node, scope);
    case NODE_STATIC_IF: return try_conditional(compiler, node, scope);
    case NODE_STATIC_ARITHMETIC:
    case NODE_STATIC_NEGATION: return try_arithmetic(compiler, node, scope);
    case NODE_SELF:
        if (scope->owner) return value_of(compiler, scope->owner);
        flogol_error(compiler, node->position, "'@' means the relation being defined, and -q defines none");
        return ERROR;
    default: return (flogol_meaning){.kind = MEANS_COMPOUND, .node = node};
    }
}

// One try at the value of an instance that has one definition.
static void try_value(flogol_compiler *compiler, flogol_instance *instance) {
    const flogol_definition *definition = instance->definitions[0];
    const flogol_scope scope = flogol_scope_of(instance, 0);
    instance->value_state = VALUE_BEGUN;
    compiler->context = instance;
    const flogol_meaning value = try_evaluate(compiler, definition->body, &scope);
    if (value.kind == MEANS_BLOCKED) return;
    const bool arity_fits =
        definition->inputs == FLOGOL_UNKNOWN || (definition->inputs == 0 && definition->outputs == 1);
    if (value.kind == MEANS_ERROR || (value.kind == MEANS_LITERAL && arity_fits)) instance->value = value;
    instance->value_state = VALUE_FOUND;
}

static void find_awaited_values(flogol_compiler *compiler) {
    flogol_instance *const context = compiler->context;
    while (compiler->awaited.count) {
        flogol_instance *instance = compiler->awaited.items[compiler->awaited.count - 1];
        if (instance->value_state == VALUE_FOUND)
            compiler->awaited.count--;
        else
            try_value(compiler, instance);
    }
    compiler->context = context;
}

flogol_meaning flogol_evaluate(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope) {
    for (;;) {
        const flogol_meaning meaning = try_evaluate(compiler, node, scope);
        find_awaited_values(compiler);
        if (meaning.kind != MEANS_BLOCKED) return meaning;
    }
}

bool flogol_evaluate_integer(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope,
                             netfmt_literal *integer) {
    (void)flogol_evaluate(compiler, node, scope);
    const flogol_meaning meaning = try_number(compiler, node, scope);
    *integer = meaning.literal;
    if (meaning.kind != MEANS_LITERAL) return false;
    if (netfmt_pool_is_integer(&compiler->pool, meaning.literal)) return true;
    flogol_error(compiler, node->position, "%s is not an integer", flogol_name_of(compiler, meaning));
    return false;
}

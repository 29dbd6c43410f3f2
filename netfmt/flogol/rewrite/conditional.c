// The test becomes a term, its *truth*, which is 1 where the test holds and 0 where its opposite does, and the IF
// compares that with 1. So each branch stands once, and nothing in it runs before the test is settled.
//
// The truth of `a & b` is `IF a THEN truth(b) ELSE 0 END`, and that of `a | b` is `IF a THEN 1 ELSE truth(b) END`.
// These follow De Morgan's laws, their cases exclude each other, and on comparisons they leave no choice.
#include "netfmt/flogol/rewrite/conditional.h"

#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/rewrite/build.h"

#include <assert.h>

// Formulas that stand one after another, joined by `&` or by `|`. Long runs are halved, to keep the result shallow.
typedef struct {
    const flogol_node *first;
    uint32_t count;
    bool is_choice;
} run;

static run alone(const flogol_node *formula) {
    return (run){formula, 1, false};
}

static bool is_junction(const flogol_node *formula) {
    return formula->kind == NODE_GUARDED || formula->kind == NODE_TUPLE || formula->kind == NODE_CHOICE;
}

static run parts_of(const flogol_node *junction) {
    run parts = {junction->first, 0, junction->kind == NODE_CHOICE};
    for (const flogol_node *part = junction->first; part; part = part->next) parts.count++;
    return parts;
}

static run first_half(run whole) {
    whole.count /= 2;
    return whole;
}

static run second_half(run whole) {
    for (uint32_t left = whole.count / 2; left; left--, whole.count--) whole.first = whole.first->next;
    return whole;
}

static bool is_one_comparison(const flogol_node *formula) {
    return formula->kind == NODE_COMPARISON && !formula->first->next->next->next;
}

static flogol_node digit(netfmt_position position, bool value) {
    return (flogol_node){.kind = NODE_LITERAL, .position = position, .outputs = 1, .literal = value ? 2 : 0};
}

static flogol_node *equation(flogol_compiler *compiler, const flogol_node *left, const flogol_node *right) {
    const flogol_node sign = {.kind = NODE_OPERATOR, .position = left->position, .id = TOKEN_EQUAL};
    return FLOGOL_TERM(compiler, NODE_COMPARISON, left->position, 0, left, &sign, right);
}

static flogol_node *equals(flogol_compiler *compiler, const flogol_node *term, bool value) {
    const flogol_node literal = digit(term->position, value);
    return equation(compiler, term, &literal);
}

// The opposite comes first. Where a pattern fits, that fails at once, and where it does not, the other is not tried: so
// neither leaves a choice.
static flogol_node *outcome(flogol_compiler *compiler, const flogol_node *test, const flogol_node *opposite) {
    const netfmt_position at = test->position;
    const flogol_node zero = digit(at, false), one = digit(at, true);
    return FLOGOL_TERM(compiler, NODE_OUTCOME, at, 1, FLOGOL_TERM(compiler, NODE_GUARDED, at, 1, opposite, &zero),
                       FLOGOL_TERM(compiler, NODE_GUARDED, at, 1, test, &one));
}

// Not or Any of the whole formula. The variables in `owned` are its own, and it captures the others.
static flogol_node *search_whole(flogol_compiler *compiler, netfmt_relation_kind kind, const flogol_node *formula,
                                 flogol_node *owned) {
    const netfmt_position at = formula->position;
    const flogol_node nothing = {.kind = NODE_TUPLE, .position = at};
    const flogol_node *searched =
        flogol_relation_with(compiler, flogol_graph(compiler, &nothing, formula), "test@%u:%u", at.line, at.column);
    searched->instance->owned = owned;
    compiler->may_capture = true;
    return FLOGOL_TERM(compiler, NODE_CALL, at, 0, flogol_test_of(compiler, kind, searched), &nothing);
}

// The formula is a call or an IF.
static flogol_node *search(flogol_compiler *compiler, netfmt_relation_kind kind, const flogol_node *formula) {
    if (formula->kind != NODE_CALL) return search_whole(compiler, kind, formula, NULL);
    return FLOGOL_TERM(compiler, NODE_CALL, formula->position, 0, flogol_test_of(compiler, kind, formula->first),
                       formula->first->next);
}

// Whether a call or an IF in it may have several derivations.
static bool may_repeat(const flogol_node *formula) {
    if (formula->kind == NODE_CALL)
        return formula->first->kind != NODE_SYSTEM && !flogol_is_search_of_kind(formula->first, NETFMT_NOT) &&
               !flogol_is_search_of_kind(formula->first, NETFMT_ANY);
    if (!is_junction(formula)) return formula->kind != NODE_COMPARISON;
    const flogol_node *part = formula->first;
    while (part && !may_repeat(part)) part = part->next;
    return part;
}

static const flogol_node *truth(flogol_compiler *compiler, run formulas);

// `a<b<c` is `a<b & b<c`, with b computed once.
static const flogol_node *truth_of_chain(flogol_compiler *compiler, const flogol_node *chain) {
    flogol_children steps = {0}, links = {0};
    uint32_t count = 0;
    const flogol_node *left = chain->first;
    for (const flogol_node *sign = left->next; sign; sign = sign->next->next, count++) {
        const flogol_node *right = sign->next;
        if (right->next && right->kind != NODE_VARIABLE) {
            right = flogol_new_variables(compiler, right->position, right->outputs);
            flogol_append(compiler, &steps, equation(compiler, right, sign->next));
        }
        flogol_append(compiler, &links, FLOGOL_TERM(compiler, NODE_COMPARISON, left->position, 0, left, sign, right));
        left = right;
    }
    flogol_append(compiler, &steps, truth(compiler, (run){links.first, count, false}));
    return flogol_parent(compiler, NODE_GUARDED, chain->position, steps);
}

// A call counts once here, however many derivations it has.
static const flogol_node *truth(flogol_compiler *compiler, run formulas) {
    const flogol_node *first = formulas.first;
    assert(first);
    const netfmt_position at = first->position;
    const flogol_node zero = digit(at, false), one = digit(at, true);
    flogol_spend_expansion(compiler, at, 8);
    if (compiler->is_halted) return first;
    if (formulas.count > 1) {
        const run front = first_half(formulas);
        const flogol_node *test =
            front.count == 1 && is_one_comparison(first) ? first : equals(compiler, truth(compiler, front), true);
        const flogol_node *rest = truth(compiler, second_half(formulas));
        return FLOGOL_TERM(compiler, NODE_IF, at, 1, test, formulas.is_choice ? &one : rest,
                           formulas.is_choice ? rest : &zero);
    }
    if (is_junction(first)) return truth(compiler, parts_of(first));
    if (is_one_comparison(first)) return FLOGOL_TERM(compiler, NODE_IF, at, 1, first, &one, &zero);
    if (first->kind == NODE_COMPARISON) return truth_of_chain(compiler, first);
    const flogol_node *once = may_repeat(first) ? search(compiler, NETFMT_ANY, first) : first;
    return outcome(compiler, once, search(compiler, NETFMT_NOT, first));
}

static const flogol_node *opposite(flogol_compiler *compiler, run formulas) {
    const bool is_simple = formulas.count == 1 && !is_junction(formulas.first);
    if (is_simple && formulas.first->kind != NODE_COMPARISON) return search(compiler, NETFMT_NOT, formulas.first);
    return equals(compiler, truth(compiler, formulas), false);
}

// The formulas as written, so that their calls run in any direction; but an alternative holds only where none before it
// does.
static const flogol_node *exclusive(flogol_compiler *compiler, run formulas) {
    const flogol_node *first = formulas.first;
    if (compiler->is_halted) return first;
    if (formulas.count == 1) return is_junction(first) ? exclusive(compiler, parts_of(first)) : first;
    const flogol_node *front = exclusive(compiler, first_half(formulas));
    const flogol_node *back = exclusive(compiler, second_half(formulas));
    if (!formulas.is_choice) return FLOGOL_TERM(compiler, NODE_GUARDED, first->position, 0, front, back);
    const flogol_node *not_front = opposite(compiler, first_half(formulas));
    return FLOGOL_TERM(compiler, NODE_CHOICE, first->position, 0, front,
                       FLOGOL_TERM(compiler, NODE_GUARDED, back->position, 0, not_front, back));
}

// In the opposite, the test's variables get a value that nothing reads, so that compiled code has them known either
// way.
static flogol_node *truth_with_variables(flogol_compiler *compiler, const flogol_node *test, flogol_node *owned) {
    flogol_children refutation = {0};
    flogol_append(compiler, &refutation, search_whole(compiler, NETFMT_NOT, test, owned));
    for (flogol_node *variable = owned; variable; variable = variable->next)
        if (variable->variable.name != NETFMT_NONE)
            flogol_append(compiler, &refutation, equals(compiler, variable, false));
    flogol_node *result = outcome(compiler, test, flogol_parent(compiler, NODE_GUARDED, test->position, refutation));
    result->owned = owned;
    return result;
}

// A test's parts now stand in several places, and later stages visit each.
static void pay_for(flogol_compiler *compiler, const flogol_node *node) {
    flogol_spend_expansion(compiler, node->position, 1);
    for (const flogol_node *child = node->first; child && !compiler->is_halted; child = child->next)
        pay_for(compiler, child);
}

void flogol_rewrite_conditional(flogol_compiler *compiler, flogol_node *conditional) {
    const flogol_node *test = conditional->first, *result;
    if (conditional->owned)
        result = truth_with_variables(compiler, test, conditional->owned);
    else if (is_one_comparison(test))
        return;
    else if (may_repeat(test))
        result = outcome(compiler, exclusive(compiler, alone(test)), opposite(compiler, alone(test)));
    else
        result = truth(compiler, alone(test));
    pay_for(compiler, result);
    conditional->first = equals(compiler, result, true);
    conditional->first->next = test->next;
}

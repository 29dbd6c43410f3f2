// Relations and terms. Each level of the grammar is a function, from the loosest binding to the tightest.
#include "netfmt/flogol/parse/parser.h"
#include "netfmt/flogol/report.h"
#include "netfmt/number.h"
#include "netfmt/text.h"

typedef flogol_node *level(flogol_parser *parser);
typedef uint64_t token_set;

#define ONE(name) ((token_set)1 << TOKEN_##name)
#define COMPARISONS (ONE(EQUAL) | ONE(DIFFERENT) | ONE(LESS) | ONE(LESS_EQUAL) | ONE(GREATER) | ONE(GREATER_EQUAL))
#define SUMS (ONE(PLUS) | ONE(MINUS))
#define PRODUCTS (ONE(TIMES) | ONE(SLASH) | ONE(PERCENT))
#define FOLDS (ONE(BAR) | ONE(AMPERSAND) | ONE(SEQUENCE) | ONE(BESIDE) | ONE(FAN))
_Static_assert(TOKEN_KIND_COUNT <= 64, "a token_set has a bit for each kind");

enum { ARGUMENT_TEXT = 40 };

static level choice, tuple, range, unary, static_sum, static_unary;

static bool at_one_of(const flogol_parser *parser, token_set kinds) {
    return kinds >> parser->token.kind & 1;
}

static flogol_node *node_here(flogol_parser *parser, flogol_node_kind kind) {
    return flogol_new_node(parser->compiler, kind, parser->token.position);
}

static flogol_node *take_node(flogol_parser *parser, flogol_node_kind kind) {
    flogol_node *node = node_here(parser, kind);
    flogol_advance(parser);
    return node;
}

static flogol_node *take_operator(flogol_parser *parser) {
    const flogol_token_kind kind = parser->token.kind;
    flogol_node *node = take_node(parser, NODE_OPERATOR);
    node->id = kind;
    return node;
}

static flogol_node *parent_of(flogol_parser *parser, flogol_node_kind kind, flogol_node *first) {
    flogol_node *node = flogol_new_node(parser->compiler, kind, first->position);
    node->first = first;
    return node;
}

// 2.0 is 2, so 7/2.0 would round down, which its writer cannot have meant.
static void check_division(flogol_parser *parser, flogol_token_kind sign, const flogol_node *operand) {
    if ((sign == TOKEN_SLASH || sign == TOKEN_PERCENT) && operand == parser->newest_decimal)
        flogol_error(parser->compiler, operand->position,
                     "'%s' is for integers, and this is written as a decimal; Ratio(a,b) divides exactly",
                     flogol_token_spellings[sign]);
}

// Operands with operators of the set between them. The operators become nodes if the set has more than one.
static flogol_node *chain(flogol_parser *parser, flogol_node_kind kind, token_set operators, level *operand) {
    flogol_node *first = operand(parser), *last = first;
    while (at_one_of(parser, operators)) {
        const flogol_token_kind sign = parser->token.kind;
        if (last == first) check_division(parser, sign, first);
        if (operators & (operators - 1))
            last = last->next = take_operator(parser);
        else
            flogol_advance(parser);
        flogol_node *next = operand(parser);
        check_division(parser, sign, next);
        if (kind != NODE_UNION || !flogol_join_facts(parser, last, next)) last = last->next = next;
    }
    return last == first ? first : parent_of(parser, kind, first);
}

// Every way to nest goes through here.
static flogol_node *nested(flogol_parser *parser, level *inner) {
    if (parser->depth == FLOGOL_NESTING_LIMIT) {
        if (parser->token.kind != TOKEN_INVALID)
            flogol_error(parser->compiler, parser->token.position,
                         "this is nested more than %d deep, which is the limit", FLOGOL_NESTING_LIMIT);
        flogol_refuse(parser);
        return node_here(parser, NODE_ERROR);
    }
    parser->depth++;
    flogol_node *node = inner(parser);
    parser->depth--;
    return node;
}

static flogol_node *prefixed(flogol_parser *parser, flogol_node_kind kind, level *operand) {
    flogol_node *node = take_node(parser, kind);
    node->first = nested(parser, operand);
    return node;
}

static flogol_node *literal(flogol_parser *parser) {
    flogol_node *node = node_here(parser, NODE_LITERAL);
    if (parser->token.kind == TOKEN_DECIMAL) parser->newest_decimal = node;
    (void)flogol_accept_literal(parser, &node->literal);
    return node;
}

// A minus before a number makes a literal.
static flogol_node *negation(flogol_parser *parser, flogol_node_kind kind, level *operand) {
    flogol_node *node = take_node(parser, kind);
    if (flogol_at_number(parser)) {
        const netfmt_position position = node->position;
        node = literal(parser);
        node->literal = netfmt_pool_negate(&parser->compiler->pool, node->literal);
        node->position = position;
    } else {
        node->first = nested(parser, operand);
    }
    return node;
}

static flogol_node *in_parentheses(flogol_parser *parser, netfmt_position opening, level *inner) {
    flogol_node *node = nested(parser, inner);
    flogol_expect_closing(parser, TOKEN_CLOSE_PAREN, opening);
    return node;
}

// The source from `start` to the end of the last token, on one line and cut short: the name of an instance shows it.
static const char *excerpt(flogol_parser *parser, const uint8_t *start) {
    char text[ARGUMENT_TEXT + sizeof "1234..."];
    const uint8_t *end = parser->previous.text.data + parser->previous.text.length;
    size_t length = 0;
    for (; start < end && (length < ARGUMENT_TEXT || !netfmt_starts_character(*start)); start++)
        if (*start > ' ' || (length && text[length - 1] != ' ')) text[length++] = (char)(*start > ' ' ? *start : ' ');
    for (size_t dots = start < end ? 3 : 0; dots; dots--) text[length++] = '.';
    text[length++] = 0;
    return netfmt_arena_duplicate(&parser->compiler->arena, text, length, 1);
}

static uint32_t name(flogol_parser *parser, const char *expected) {
    const uint32_t word = parser->token.word;
    if (!flogol_accept(parser, TOKEN_NAME)) flogol_fail(parser, expected, NULL);
    return word;
}

static flogol_node *reference(flogol_parser *parser) {
    if (parser->token.kind == TOKEN_SELF) return take_node(parser, NODE_SELF);
    flogol_node *node = node_here(parser, NODE_NAME);
    node->reference.module = NETFMT_NONE;
    node->reference.name = name(parser, "the name of a relation");
    if (parser->token.kind == TOKEN_DOT) {
        flogol_advance(parser);
        node->reference.module = node->reference.name;
        node->reference.name = name(parser, "a name of the module after the dot");
    }
    const netfmt_position opening = parser->token.position;
    if (!flogol_accept(parser, TOKEN_OPEN_BRACKET)) return node;
    flogol_node **link = &node->first;
    do {
        const uint8_t *start = parser->token.text.data;
        *link = parent_of(parser, NODE_ARGUMENT, nested(parser, flogol_parse_relation));
        (*link)->text = excerpt(parser, start);
        link = &(*link)->next;
    } while (flogol_accept(parser, TOKEN_COMMA));
    flogol_expect_closing(parser, TOKEN_CLOSE_BRACKET, opening);
    return node;
}

static flogol_node *tuple_unless(flogol_parser *parser, token_set closers) {
    return at_one_of(parser, closers) ? node_here(parser, NODE_TUPLE) : nested(parser, tuple);
}

// Links the left side, the operator and the right side, and gives the last.
static flogol_node *one_comparison(flogol_parser *parser, flogol_node **link) {
    flogol_node *left = *link = nested(parser, static_sum);
    if (!at_one_of(parser, COMPARISONS))
        flogol_fail(parser, "a comparison", "outside a graph, the test of an IF is one, as in IF N<2");
    left->next = take_operator(parser);
    return left->next->next = nested(parser, static_sum);
}

static void branches(flogol_parser *parser, const flogol_node *conditional, flogol_node *test, level *branch) {
    flogol_expect(parser, TOKEN_THEN);
    test->next = nested(parser, branch);
    flogol_expect(parser, TOKEN_ELSE);
    test->next->next = nested(parser, branch);
    flogol_expect_closing(parser, TOKEN_END, conditional->position);
}

static flogol_node *conditional(flogol_parser *parser) {
    flogol_node *node = take_node(parser, NODE_IF);
    node->first = nested(parser, choice);
    branches(parser, node, node->first, choice);
    return node;
}

static flogol_node *list_contents(flogol_parser *parser) {
    flogol_node *last = range(parser), *first = last;
    while (flogol_accept(parser, TOKEN_COMMA)) last = last->next = range(parser);
    if (parser->token.kind == TOKEN_BAR) {
        last = last->next = take_operator(parser);
        last->next = range(parser);
    }
    return first;
}

static flogol_node *list(flogol_parser *parser) {
    flogol_node *node = take_node(parser, NODE_LIST);
    if (parser->token.kind != TOKEN_CLOSE_BRACKET) node->first = nested(parser, list_contents);
    flogol_expect_closing(parser, TOKEN_CLOSE_BRACKET, node->position);
    return node;
}

static flogol_node *call(flogol_parser *parser) {
    flogol_node *callee =
        parser->token.kind == TOKEN_TILDE ? prefixed(parser, NODE_INVERSE, reference) : reference(parser);
    const netfmt_position opening = parser->token.position;
    if (flogol_accept(parser, TOKEN_OPEN_PAREN)) {
        callee->next = tuple_unless(parser, ONE(CLOSE_PAREN));
        flogol_expect_closing(parser, TOKEN_CLOSE_PAREN, opening);
    } else {
        callee->next = node_here(parser, NODE_TUPLE);
    }
    return parent_of(parser, NODE_CALL, callee);
}

static flogol_node *variable(flogol_parser *parser) {
    const bool is_blank = parser->token.text.length == 1 && parser->token.text.data[0] == '_';
    const uint32_t word = is_blank ? NETFMT_NONE : parser->token.word;
    flogol_node *node = take_node(parser, NODE_VARIABLE);
    node->variable.name = word;
    return node;
}

static flogol_node *unary(flogol_parser *parser) {
    switch (parser->token.kind) {
    case TOKEN_MINUS: return negation(parser, NODE_NEGATION, unary);
    case TOKEN_VARIABLE: return variable(parser);
    case TOKEN_INTEGER:
    case TOKEN_DECIMAL:
    case TOKEN_STRING: return literal(parser);
    case TOKEN_OPEN_PAREN: flogol_advance(parser); return in_parentheses(parser, parser->previous.position, choice);
    case TOKEN_OPEN_BRACKET: return list(parser);
    case TOKEN_IF: return conditional(parser);
    case TOKEN_TILDE:
    case TOKEN_SELF:
    case TOKEN_NAME: return call(parser);
    default:
        flogol_fail(parser, "a term",
                    parser->token.kind == TOKEN_OPEN_BRACE
                        ? "inside a graph, another graph can only be a parameter, as in Map[{x : x+1}](list)"
                        : NULL);
        return node_here(parser, NODE_ERROR);
    }
}

static flogol_node *product(flogol_parser *parser) {
    return chain(parser, NODE_ARITHMETIC, PRODUCTS, unary);
}

static flogol_node *sum(flogol_parser *parser) {
    return chain(parser, NODE_ARITHMETIC, SUMS, product);
}

static flogol_node *range(flogol_parser *parser) {
    flogol_node *from = sum(parser);
    if (parser->token.kind != TOKEN_RANGE) return from;
    from->next = take_operator(parser);
    from->next->next = sum(parser);
    return parent_of(parser, NODE_ARITHMETIC, from);
}

static flogol_node *tuple(flogol_parser *parser) {
    return chain(parser, NODE_TUPLE, ONE(COMMA), range);
}

static flogol_node *test(flogol_parser *parser) {
    return chain(parser, NODE_COMPARISON, COMPARISONS, tuple);
}

static flogol_node *guarded(flogol_parser *parser) {
    return chain(parser, NODE_GUARDED, ONE(AMPERSAND), test);
}

static flogol_node *choice(flogol_parser *parser) {
    return chain(parser, NODE_CHOICE, ONE(BAR), guarded);
}

static flogol_node *graph(flogol_parser *parser) {
    flogol_node *node = flogol_parse_fact(parser);
    if (node) return node;
    node = take_node(parser, NODE_GRAPH);
    flogol_node *inputs = node->first = tuple_unless(parser, ONE(COLON) | ONE(CLOSE_BRACE) | ONE(QUESTION));
    flogol_expect(parser, TOKEN_COLON);
    flogol_node *outputs = tuple_unless(parser, ONE(QUESTION) | ONE(CLOSE_BRACE));
    inputs->next = flogol_accept(parser, TOKEN_QUESTION) ? nested(parser, choice) : node_here(parser, NODE_TUPLE);
    inputs->next->next = outputs;
    flogol_expect_closing(parser, TOKEN_CLOSE_BRACE, node->position);
    return node;
}

// After its opening parenthesis.
typedef struct {
    flogol_compiler *compiler;
    netfmt_interner names;
    flogol_node **link;
} open_variables;

// Those of an inner graph, and of an IF's test, may belong to that alone.
static void find_open_variables(open_variables *found, const flogol_node *term) {
    if (term->kind == NODE_NAME) return;
    for (const flogol_node *child = term->first; child; child = child->next)
        if (term->kind != NODE_IF || !child->next) find_open_variables(found, child);
    if (term->kind != NODE_VARIABLE || term->variable.name == NETFMT_NONE) return;
    const size_t known = found->names.keys.count;
    if (*flogol_spelling(found->compiler, term->variable.name) == '_' ||
        netfmt_intern(&found->names, &term->variable.name, sizeof term->variable.name) < known)
        return;
    *found->link = flogol_new_node(found->compiler, NODE_VARIABLE, term->position);
    (*found->link)->variable.name = term->variable.name;
    found->link = &(*found->link)->next;
}

flogol_node *flogol_parse_open_term(flogol_parser *parser) {
    flogol_node *node = node_here(parser, NODE_GRAPH), *inputs = node->first = node_here(parser, NODE_TUPLE);
    inputs->next = node_here(parser, NODE_TUPLE);
    inputs->next->next = nested(parser, choice);
    open_variables found = {.compiler = parser->compiler, .link = &inputs->first};
    find_open_variables(&found, inputs->next->next);
    netfmt_interner_free(&found.names);
    return node;
}

static flogol_node *fold(flogol_parser *parser, netfmt_position opening) {
    flogol_node *node = flogol_new_node(parser->compiler, NODE_FOLD, opening);
    node->fold.joiner = parser->token.kind;
    flogol_advance(parser);
    node->fold.name = name(parser, "a Name for the fold's counter, as in (| I=1..9)");
    flogol_expect(parser, TOKEN_EQUAL);
    flogol_node *from = node->first = nested(parser, static_sum);
    flogol_expect(parser, TOKEN_RANGE);
    from->next = in_parentheses(parser, opening, static_sum);
    from->next->next = nested(parser, static_unary);
    return node;
}

static flogol_node *static_conditional(flogol_parser *parser) {
    flogol_node *node = take_node(parser, NODE_STATIC_IF);
    branches(parser, node, one_comparison(parser, &node->first), flogol_parse_relation);
    return node;
}

static const char *advice_for_relation(flogol_token_kind found) {
    switch (found) {
    case TOKEN_VARIABLE: return "a variable can only stand inside a graph, and names start with a capital letter";
    case TOKEN_OPEN_BRACKET: return "a list can only stand inside a graph, as in {: [1,2]}";
    case TOKEN_CSV: return "a table is a whole definition of its own";
    default: return NULL;
    }
}

static flogol_node *static_unary(flogol_parser *parser) {
    const netfmt_position position = parser->token.position;
    switch (parser->token.kind) {
    case TOKEN_TILDE: return prefixed(parser, NODE_INVERSE, static_unary);
    case TOKEN_MINUS: return negation(parser, NODE_STATIC_NEGATION, static_unary);
    case TOKEN_OPEN_PAREN:
        flogol_advance(parser);
        return at_one_of(parser, FOLDS) ? fold(parser, position)
                                        : in_parentheses(parser, position, flogol_parse_relation);
    case TOKEN_SELF:
    case TOKEN_NAME: return reference(parser);
    case TOKEN_OPEN_BRACE: return graph(parser);
    case TOKEN_INTEGER:
    case TOKEN_DECIMAL:
    case TOKEN_STRING: return literal(parser);
    case TOKEN_IF: return static_conditional(parser);
    default:
        flogol_fail(parser, "a relation", advice_for_relation(parser->token.kind));
        return node_here(parser, NODE_ERROR);
    }
}

static flogol_node *static_product(flogol_parser *parser) {
    return chain(parser, NODE_STATIC_ARITHMETIC, PRODUCTS, static_unary);
}

static flogol_node *static_sum(flogol_parser *parser) {
    return chain(parser, NODE_STATIC_ARITHMETIC, SUMS, static_product);
}

static flogol_node *sides(flogol_parser *parser) {
    return chain(parser, NODE_SIDES, ONE(BESIDE) | ONE(FAN), static_sum);
}

static flogol_node *sequence(flogol_parser *parser) {
    return chain(parser, NODE_SEQUENCE, ONE(SEQUENCE), sides);
}

static flogol_node *condition(flogol_parser *parser) {
    return chain(parser, NODE_CONDITION, ONE(ARROW), sequence);
}

static flogol_node *meet(flogol_parser *parser) {
    return chain(parser, NODE_MEET, ONE(AMPERSAND), condition);
}

flogol_node *flogol_parse_relation(flogol_parser *parser) {
    return chain(parser, NODE_UNION, ONE(BAR), meet);
}

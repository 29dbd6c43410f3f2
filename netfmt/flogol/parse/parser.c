// Syntax errors, with advice for the usual slips; literals and facts.
#include "netfmt/flogol/parse/parser.h"

#include "netfmt/flogol/report.h"
#include "netfmt/number.h"
#include "netfmt/text.h"

#include <stdio.h>
#include <strings.h>

enum { QUOTED_TOKEN = 40 };

void flogol_refuse(flogol_parser *parser) {
    if (parser->token.kind == TOKEN_INVALID) return;
    parser->refused = parser->token.kind;
    parser->token.kind = TOKEN_INVALID;
}

static bool is_keyword_in_lower_case(const flogol_parser *parser, const flogol_token *token) {
    if (token->kind != TOKEN_VARIABLE && token->kind != TOKEN_NAME) return false;
    for (flogol_token_kind kind = TOKEN_MODULE; kind <= TOKEN_CSV; kind++)
        if (strcasecmp(flogol_spelling(parser->compiler, token->word), flogol_token_spellings[kind]) == 0) return true;
    return false;
}

// For habits from other languages, told by the last two tokens.
static const char *general_advice(const flogol_parser *parser) {
    const flogol_token_kind before = parser->previous.kind, now = parser->token.kind;
    if (is_keyword_in_lower_case(parser, &parser->token) || is_keyword_in_lower_case(parser, &parser->previous))
        return "keywords are written in capitals";
    if (before == TOKEN_EQUAL && now == TOKEN_EQUAL) return "equality is written '='";
    if (before == TOKEN_EQUAL && now == TOKEN_LESS) return "'at most' is written '<='";
    if (before == TOKEN_EQUAL && now == TOKEN_GREATER) return "'at least' is written '>='";
    if (before == TOKEN_AMPERSAND && now == TOKEN_AMPERSAND) return "'and' is written '&'";
    if (before == TOKEN_BAR && now == TOKEN_BAR) return "'or' is written '|'";
    if (before == TOKEN_VARIABLE && now == TOKEN_OPEN_PAREN)
        return "the name of a relation starts with a capital letter";
    return NULL;
}

void flogol_fail(flogol_parser *parser, const char *expected, const char *advice) {
    const flogol_token *token = &parser->token;
    parser->compiler->is_dropping_notes = true;
    if (token->kind == TOKEN_INVALID) return;
    if (general_advice(parser)) advice = general_advice(parser);
    const char *joint = advice ? "; " : "";
    if (!advice) advice = "";
    // What is missing at the end of a line is shown there, and not on the next line that has text.
    netfmt_position position = token->position;
    if (parser->previous.text.data && parser->previous.position.line < position.line &&
        (token->kind == TOKEN_END_OF_TEXT || strcmp(expected, "';'") == 0)) {
        const netfmt_bytes last = parser->previous.text;
        position = parser->previous.position;
        position.column += netfmt_count_characters(last.data, last.data + last.length);
    }
    size_t length = token->text.length < QUOTED_TOKEN ? token->text.length : QUOTED_TOKEN;
    while (length < token->text.length && !netfmt_starts_character(token->text.data[length])) length--;
    if (token->kind == TOKEN_END_OF_TEXT)
        flogol_error(parser->compiler, position, "expected %s, but the text ends%s%s", expected, joint, advice);
    else
        flogol_error(parser->compiler, position, "expected %s, but found '%.*s'%s%s", expected, (int)length,
                     (const char *)token->text.data, joint, advice);
    flogol_refuse(parser);
}

// For a token that follows a whole term or relation, and cannot go on with it.
static const char *advice_before(const flogol_parser *parser, flogol_token_kind wanted) {
    const flogol_token_kind found = parser->token.kind;
    const bool ends_tuple = wanted == TOKEN_COLON || wanted == TOKEN_CLOSE_BRACE || wanted == TOKEN_CLOSE_PAREN ||
                            wanted == TOKEN_CLOSE_BRACKET;
    if (ends_tuple && found == TOKEN_BAR) return "here, alternatives need parentheses, as in {: (1|2)}";
    if ((wanted == TOKEN_COLON || wanted == TOKEN_CLOSE_BRACE) && (found >= TOKEN_EQUAL || found == TOKEN_AMPERSAND))
        return "a formula goes after '?', as in {x : y ? y=x+1}";
    if (wanted == TOKEN_COLON && (found == TOKEN_CLOSE_BRACE || found == TOKEN_QUESTION))
        return "a graph is {inputs : outputs ? formula}, and always has its colon";
    if (wanted == TOKEN_THEN && (found == TOKEN_AMPERSAND || found == TOKEN_BAR || found >= TOKEN_EQUAL))
        return "the test of an IF is one comparison";
    if (wanted == TOKEN_ELSE && found == TOKEN_END) return "an IF has both branches";
    if (wanted == TOKEN_EQUAL && found == TOKEN_OPEN_PAREN) return "a definition is Name = {inputs : outputs};";
    if (found == TOKEN_OPEN_PAREN && parser->previous.kind != TOKEN_INTEGER && parser->previous.kind != TOKEN_DECIMAL &&
        parser->previous.position.line == parser->token.position.line)
        return "only a name is applied to values, and only inside a graph, as in {: R(1)}";
    if (wanted != TOKEN_SEMICOLON && (found == TOKEN_SEQUENCE || found == TOKEN_BESIDE || found == TOKEN_FAN))
        return "compositions join relations, outside the braces of a graph";
    return NULL;
}

void flogol_expect(flogol_parser *parser, flogol_token_kind kind) {
    if (flogol_accept(parser, kind)) return;
    char expected[16];
    (void)snprintf(expected, sizeof expected, "'%s'", flogol_token_spellings[kind]);
    flogol_fail(parser, expected, advice_before(parser, kind));
}

void flogol_expect_closing(flogol_parser *parser, flogol_token_kind kind, netfmt_position opening) {
    const bool is_missing = parser->token.kind != kind;
    flogol_expect(parser, kind);
    if (is_missing && opening.line != parser->token.position.line)
        flogol_note(parser->compiler, opening, "it would close this");
}

flogol_node *flogol_new_node(flogol_compiler *compiler, flogol_node_kind kind, netfmt_position position) {
    flogol_node *node = FLOGOL_NEW(compiler, flogol_node);
    node->kind = kind;
    node->position = position;
    return node;
}

bool flogol_accept_literal(flogol_parser *parser, netfmt_literal *literal) {
    const bool negative = flogol_accept(parser, TOKEN_MINUS);
    if (!flogol_at_number(parser) && (parser->token.kind != TOKEN_STRING || negative)) return false;
    *literal = negative ? netfmt_pool_negate(&parser->compiler->pool, parser->token.literal) : parser->token.literal;
    flogol_advance(parser);
    return true;
}

// It stays the parser's spare until the caller takes it.
static flogol_node *empty_facts(flogol_parser *parser, netfmt_position position) {
    if (!parser->spare_facts) {
        parser->spare_facts = flogol_new_node(parser->compiler, NODE_FACTS, position);
        parser->spare_facts->facts = FLOGOL_NEW(parser->compiler, flogol_facts);
        NETFMT_PUSH(parser->compiler->facts, parser->spare_facts->facts);
    }
    flogol_node *node = parser->spare_facts;
    node->position = position;
    node->facts->cells.count = node->facts->positions.count = 0;
    NETFMT_PUSH(node->facts->positions, position);
    return node;
}

static bool accept_cells(flogol_parser *parser, netfmt_cells *cells, flogol_token_kind closer) {
    if (flogol_accept(parser, closer)) return true;
    do {
        netfmt_literal literal = 0;
        if (!flogol_accept_literal(parser, &literal)) return false;
        NETFMT_PUSH(*cells, literal);
    } while (flogol_accept(parser, TOKEN_COMMA));
    return flogol_accept(parser, closer);
}

flogol_node *flogol_parse_fact(flogol_parser *parser) {
    const flogol_lexer lexer = parser->lexer;
    const flogol_token brace = parser->token;
    flogol_node *node = empty_facts(parser, brace.position);
    flogol_facts *facts = node->facts;
    flogol_advance(parser);
    if (accept_cells(parser, &facts->cells, TOKEN_COLON)) {
        facts->inputs = (uint32_t)facts->cells.count;
        if (accept_cells(parser, &facts->cells, TOKEN_CLOSE_BRACE) && facts->cells.count) {
            facts->outputs = (uint32_t)facts->cells.count - facts->inputs;
            parser->spare_facts = NULL;
            return node;
        }
    }
    parser->lexer = lexer;
    parser->token = brace;
    return NULL;
}

flogol_node *flogol_fact_of_literal(flogol_parser *parser, const flogol_node *literal) {
    flogol_node *node = empty_facts(parser, literal->position);
    node->facts->inputs = 0;
    node->facts->outputs = 1;
    NETFMT_PUSH(node->facts->cells, literal->literal);
    parser->spare_facts = NULL;
    return node;
}

bool flogol_join_facts(flogol_parser *parser, flogol_node *earlier, flogol_node *later) {
    if (earlier->kind != NODE_FACTS || later->kind != NODE_FACTS) return false;
    flogol_facts *into = earlier->facts;
    const flogol_facts *from = later->facts;
    if (into->inputs != from->inputs || into->outputs != from->outputs) return false;
    for (size_t i = 0; i < from->cells.count; i++) NETFMT_PUSH(into->cells, from->cells.items[i]);
    for (size_t i = 0; i < from->positions.count; i++) NETFMT_PUSH(into->positions, from->positions.items[i]);
    parser->spare_facts = later;
    return true;
}

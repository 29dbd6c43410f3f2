// What the parts of the parser share.
//
// After a syntax error the current token is TOKEN_INVALID, which nothing accepts, so every loop and call ends without
// checks of its own. The item's parser then skips to the next item.
#pragma once

#include "netfmt/flogol/parse/lexer.h"

typedef struct {
    flogol_compiler *compiler;
    flogol_module *module;
    flogol_lexer lexer;
    flogol_token token, previous;
    flogol_token_kind refused; // the kind of the token at which it failed
    uint32_t depth;
    flogol_node *spare_facts;          // emptied, to be used again
    const flogol_node *newest_decimal; // a literal that was written as one
} flogol_parser;

static inline bool flogol_at_number(const flogol_parser *parser) {
    return parser->token.kind == TOKEN_INTEGER || parser->token.kind == TOKEN_DECIMAL;
}

static inline void flogol_advance(flogol_parser *parser) {
    if (parser->token.kind == TOKEN_INVALID) return;
    parser->previous = parser->token;
    flogol_next_token(&parser->lexer, &parser->token);
}

static inline bool flogol_accept(flogol_parser *parser, flogol_token_kind kind) {
    if (parser->token.kind != kind) return false;
    flogol_advance(parser);
    return true;
}

// Makes the current token invalid; the error has been reported.
void flogol_refuse(flogol_parser *parser);
// Reports that the current token is not what was `expected`. `advice` may be NULL.
void flogol_fail(flogol_parser *parser, const char *expected, const char *advice);
void flogol_expect(flogol_parser *parser, flogol_token_kind kind);
// The same, with a note on the token that it would close.
void flogol_expect_closing(flogol_parser *parser, flogol_token_kind kind, netfmt_position opening);

flogol_node *flogol_new_node(flogol_compiler *compiler, flogol_node_kind kind, netfmt_position position);
// Takes an integer, with any minus before it, or a string. If none is there, it may have taken a minus.
bool flogol_accept_literal(flogol_parser *parser, netfmt_literal *literal);

// NULL, with nothing taken, unless the graph at the current token holds literals alone.
flogol_node *flogol_parse_fact(flogol_parser *parser);
flogol_node *flogol_fact_of_literal(flogol_parser *parser, const flogol_node *literal);
// If both nodes are facts of one arity, moves the rows of `later` to `earlier`. `later` must then be forgotten.
bool flogol_join_facts(flogol_parser *parser, flogol_node *earlier, flogol_node *later);

flogol_node *flogol_parse_relation(flogol_parser *parser);
// A term, as a graph whose inputs are its variables.
flogol_node *flogol_parse_open_term(flogol_parser *parser);
// Whether CSV is next, or JSONL or LINES with a path.
bool flogol_at_table(const flogol_parser *parser);
flogol_node *flogol_parse_table(flogol_parser *parser);
// Takes an integer within the bounds. `what` names it in an error, after which the result is `least`.
uint32_t flogol_take_count(flogol_parser *parser, const char *what, int64_t least, int64_t most);

// Text to tokens.
#pragma once

#include "netfmt/flogol/compiler.h"

// Name and spelling. Keywords come first.
#define FLOGOL_FIXED_TOKENS(X) \
    X(MODULE, "MODULE") \
    X(END, "END") \
    X(USE, "USE") \
    X(PRIVATE, "PRIVATE") \
    X(IF, "IF") \
    X(THEN, "THEN") \
    X(ELSE, "ELSE") \
    X(CSV, "CSV") \
    X(OPEN_PAREN, "(") \
    X(CLOSE_PAREN, ")") \
    X(OPEN_BRACKET, "[") \
    X(CLOSE_BRACKET, "]") \
    X(OPEN_BRACE, "{") \
    X(CLOSE_BRACE, "}") \
    X(COMMA, ",") \
    X(COLON, ":") \
    X(SEMICOLON, ";") \
    X(QUESTION, "?") \
    X(DOT, ".") \
    X(RANGE, "..") \
    X(SELF, "@") \
    X(TILDE, "~") \
    X(BAR, "|") \
    X(AMPERSAND, "&") \
    X(ARROW, "->") \
    X(SEQUENCE, ">>") \
    X(BESIDE, "#") \
    X(FAN, "**") \
    X(PLUS, "+") \
    X(MINUS, "-") \
    X(TIMES, "*") \
    X(SLASH, "/") \
    X(PERCENT, "%") \
    X(EQUAL, "=") \
    X(DIFFERENT, "<>") \
    X(LESS, "<") \
    X(LESS_EQUAL, "<=") \
    X(GREATER, ">") \
    X(GREATER_EQUAL, ">=")

typedef enum {
    TOKEN_INVALID, // already reported
    TOKEN_END_OF_TEXT,
    TOKEN_NAME,
    TOKEN_VARIABLE,
    TOKEN_INTEGER,
    TOKEN_DECIMAL, // a number with a point or an exponent
    TOKEN_STRING,
#define X(name, spelling) TOKEN_##name,
    FLOGOL_FIXED_TOKENS(X)
#undef X
        TOKEN_KIND_COUNT
} flogol_token_kind;

extern const char *const flogol_token_spellings[TOKEN_KIND_COUNT];

typedef struct {
    flogol_token_kind kind;
    netfmt_position position;
    netfmt_bytes text;
    uint32_t word;          // of a Name or a variable
    netfmt_literal literal; // of a string or a number
} flogol_token;

// A copy of a lexer reads on from the same place.
typedef struct {
    flogol_compiler *compiler;
    const uint8_t *at, *end;
    const uint8_t *counted; // the place that `position` is of
    netfmt_position position;
} flogol_lexer;

flogol_lexer flogol_lexer_of(flogol_compiler *compiler, uint32_t source);
void flogol_next_token(flogol_lexer *lexer, flogol_token *token);

uint32_t flogol_word_of(flogol_compiler *compiler, const void *text, size_t length);

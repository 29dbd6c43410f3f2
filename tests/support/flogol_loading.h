// Loads a program from a string, for the tests of the front end.
#pragma once

#include "netfmt/flogol/flogol.h"
#include "tests/support/net_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// No module lies beside this path.
#define PATH "/nowhere/t.flg"

typedef struct {
    netfmt_grammar *grammar; // NULL after an error
    char *diagnostics;
} loaded;

static inline char *as_string(netfmt_buffer *text) {
    NETFMT_PUSH(*text, 0);
    return (char *)text->items;
}

static inline loaded load_request(netfmt_flogol_request request) {
    netfmt_buffer diagnostics = {0};
    request.path = PATH;
    netfmt_grammar *grammar = netfmt_flogol_load(&request, &diagnostics);
    return (loaded){grammar, as_string(&diagnostics)};
}

static inline loaded load(const char *text) {
    return load_request((netfmt_flogol_request){.text = text});
}

static inline void unload(loaded program) {
    netfmt_grammar_free(program.grammar);
    free(program.diagnostics);
}

// The caller frees it.
static inline char *text_of(const netfmt_grammar *grammar) {
    netfmt_buffer text = {0};
    put_grammar_text(&text, grammar);
    return as_string(&text);
}

static inline void expect_text(loaded program, const char *expected) {
    assert_string_equal(program.diagnostics, "");
    char *text = text_of(program.grammar);
    assert_string_equal(text, expected);
    free(text);
    unload(program);
}

static inline void expect_mention(const char *diagnostics, const char *part) {
    if (!strstr(diagnostics, part)) fail_msg("\"%s\" is not in:\n%.2000s", part, diagnostics);
}

static inline void expect_refusal(loaded program, const char *part) {
    expect_mention(program.diagnostics, part);
    assert_null(program.grammar);
    unload(program);
}

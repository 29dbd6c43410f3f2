// Any text either compiles to a grammar that the decoder accepts and the machine runs, or gets an error.
#include "engine/prompt/entry.h"
#include "netfmt/flogol/flogol.h"
#include "tests/fuzz/running.h"
#include "tests/fuzz/target.h"
#include "tests/support/net_text.h"

#include <assert.h>
#include <stdlib.h>

// The source lies in no real folder, so only an absolute path could make a table read a file of this machine.
static bool may_read_a_file(const char *text) {
    return (strstr(text, "CSV") || strstr(text, "JSONL") || strstr(text, "LINES")) &&
           (strstr(text, "\"/") || strstr(text, "\"\\"));
}

static void check_grammar(const netfmt_grammar *grammar) {
    netfmt_buffer bytes = {0};
    netfmt_grammar_encode(grammar, &bytes);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&bytes));
    netfmt_grammar *copy = netfmt_grammar_decode(&reader);
    assert(copy && netfmt_remaining(&reader) == 0);
    put_grammar_text(&bytes, copy);
    run_query(copy);
    netfmt_grammar_free(copy);
    free(bytes.items);
}

static void try_request(const netfmt_flogol_request *request) {
    netfmt_buffer diagnostics = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(request, &diagnostics);
    NETFMT_PUSH(diagnostics, 0);
    assert(grammar || strstr((const char *)diagnostics.items, ": error: "));
    if (grammar && request->task < NETFMT_CHECK) check_grammar(grammar);
    netfmt_grammar_free(grammar);
    free(diagnostics.items);
}

// As the prompt would: the last line is a query, and what comes before it has been defined.
static void try_as_typed(char *text) {
    engine_entry entry = {0};
    engine_entry_add_line(&entry, text);
    (void)engine_is_whole(&entry);
    free(entry.text.items);
    char *last = strrchr(text, '\n');
    if (last) *last = 0;
    netfmt_term_query term = {0};
    netfmt_flogol_request request = {"/nowhere/fuzz.flg", "", .task = NETFMT_CHECK_SO_FAR,
                                     .amendments = &(netfmt_amendment){.text = text}, last != NULL};
    try_request(&request);
    request.task = NETFMT_COMPILE_QUERY;
    request.query = last ? last + 1 : text;
    request.term = &term;
    try_request(&request);
    free(term.variables.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    netfmt_buffer buffer = {0};
    netfmt_put(&buffer, data, size);
    NETFMT_PUSH(buffer, 0);
    char *text = (char *)buffer.items;
    if (!may_read_a_file(text)) {
        try_request(&(netfmt_flogol_request){.path = "/nowhere/fuzz.flg", .text = text});
        try_as_typed(text);
    }
    free(text);
    return 0;
}

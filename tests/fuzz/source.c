// Any text either compiles to a grammar that the decoder accepts and the machine runs, or gets an error.
#include "netfmt/flogol/flogol.h"
#include "tests/fuzz/running.h"
#include "tests/fuzz/target.h"
#include "tests/support/net_text.h"

#include <assert.h>
#include <stdlib.h>

// The source lies in no real folder, so only an absolute path could make a table read a file of this machine.
static bool may_read_a_file(const char *text) {
    return strstr(text, "CSV") && (strstr(text, "\"/") || strstr(text, "\"\\"));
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    netfmt_buffer text = {0}, diagnostics = {0};
    netfmt_put(&text, data, size);
    NETFMT_PUSH(text, 0);
    const netfmt_flogol_request request = {.path = "/nowhere/fuzz.flg", .text = (const char *)text.items};
    if (!may_read_a_file(request.text)) {
        netfmt_grammar *grammar = netfmt_flogol_load(&request, &diagnostics);
        NETFMT_PUSH(diagnostics, 0);
        assert(grammar || strstr((const char *)diagnostics.items, ": error: "));
        if (grammar) check_grammar(grammar);
        netfmt_grammar_free(grammar);
    }
    free(text.items);
    free(diagnostics.items);
    return 0;
}

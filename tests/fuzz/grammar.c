// Any bytes as an encoded grammar. One that the decoder accepts survives a round trip, prints, compiles and runs.
#include "tests/fuzz/running.h"
#include "tests/fuzz/target.h"
#include "tests/support/net_text.h"

static netfmt_grammar *decode(netfmt_bytes bytes) {
    netfmt_reader reader = netfmt_reader_of(bytes);
    return netfmt_grammar_decode(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    netfmt_grammar *grammar = decode((netfmt_bytes){data, size});
    if (!grammar) return 0;
    netfmt_buffer first = {0}, second = {0};
    netfmt_grammar_encode(grammar, &first);
    netfmt_grammar *copy = decode(netfmt_bytes_of(&first));
    assert(copy);
    netfmt_grammar_encode(copy, &second);
    assert(first.count == second.count && memcmp(first.items, second.items, first.count) == 0);
    put_grammar_text(&second, grammar);
    run_query(grammar);
    netfmt_grammar_free(copy);
    netfmt_grammar_free(grammar);
    free(first.items);
    free(second.items);
    return 0;
}

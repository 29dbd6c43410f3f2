// Any bytes as a bundle of packed nets: the machine refuses them or runs them. The first byte picks the strategy.
#include "netfmt/text.h"
#include "tests/fuzz/running.h"
#include "tests/fuzz/target.h"

// It is stored encoded, as the corpus names its relations by their numbers. Its source is tests/fixtures/search.flg.
static const netfmt_grammar *fixed_grammar(void) {
    static const netfmt_grammar *grammar;
    if (grammar) return grammar;
    netfmt_buffer bytes = {0};
    const bool is_read = netfmt_read_file("tests/fuzz/grammar/search.bin", &bytes);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&bytes));
    grammar = netfmt_grammar_decode(&reader);
    assert(is_read && grammar);
    free(bytes.items);
    return grammar;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const amno_options strategies[] = {
        {.search = AMNO_DEPTH},   {.search = AMNO_BREADTH}, {.search = AMNO_BEST},   {.select = AMNO_FIRST_FAIL},
        {.collect_always = true}, {.trace = true},          {.goal = AMNO_MINIMIZE},
    };
    enum { STRATEGY_COUNT = sizeof strategies / sizeof *strategies };
    static amno_program *programs[STRATEGY_COUNT];
    if (size == 0) return 0;
    const size_t strategy = data[0] % STRATEGY_COUNT;
    if (!programs[strategy]) programs[strategy] = amno_program_new(fixed_grammar(), &strategies[strategy]);
    netfmt_buffer bundles = {0};
    netfmt_put_bytes(&bundles, (netfmt_bytes){data + 1, size - 1});
    run_bundles(fixed_grammar(), programs[strategy], netfmt_bytes_of(&bundles));
    free(bundles.items);
    return 0;
}

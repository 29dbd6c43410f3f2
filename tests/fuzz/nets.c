// Any bytes as a bundle of packed nets, or as the fork message of a fork: the machine refuses them or runs them. The
// first byte says which, and picks the grammar and the strategy.
#include "netfmt/text.h"
#include "tests/fuzz/running.h"
#include "tests/fuzz/target.h"

enum { IS_FORK_MESSAGE = 0x80, HAS_FORKS = 0x40, STRATEGY_BITS = 0x3F };

// They are stored encoded, as the corpus names their relations by number. Their sources are in tests/fixtures/.
static const netfmt_grammar *fixed_grammar(bool has_forks) {
    static const netfmt_grammar *grammars[2];
    if (grammars[has_forks]) return grammars[has_forks];
    netfmt_buffer bytes = {0};
    const bool is_read =
        netfmt_read_file(has_forks ? "tests/fuzz/grammar/forks.bin" : "tests/fuzz/grammar/search.bin", &bytes);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&bytes));
    grammars[has_forks] = netfmt_grammar_decode(&reader);
    assert(is_read && grammars[has_forks]);
    free(bytes.items);
    return grammars[has_forks];
}

// Whatever it holds, a fork message that is recalled comes home.
static void run_fork_message(amno_program *program, netfmt_bytes fork_message) {
    amno_budget budget = {FUZZ_MEMORY};
    amno_machine *machine = amno_machine_new(program, &budget);
    amno_take_fork(machine, fork_message);
    amno_event event = amno_run(machine, &(int64_t){FUZZ_FUEL});
    if (event.kind != AMNO_RETURNED) {
        amno_recall(machine);
        event = amno_run(machine, &(int64_t){FUZZ_FUEL});
    }
    assert(event.kind == AMNO_RETURNED);
    amno_machine_free(machine);
    assert(budget.remaining == FUZZ_MEMORY);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const amno_options strategies[] = {
        {.compile_at_once = true},
        {.search = AMNO_BREADTH},
        {.search = AMNO_BEST},
        {.select = AMNO_FIRST_FAIL},
        {.collect_always = true, .compile_at_once = true},
        {.trace = true},
        {.goal = AMNO_MINIMIZE},
    };
    enum { STRATEGY_COUNT = sizeof strategies / sizeof *strategies };
    static amno_program *programs[2][STRATEGY_COUNT];
    if (size == 0) return 0;
    const size_t strategy = (data[0] & STRATEGY_BITS) % STRATEGY_COUNT;
    const bool has_forks = data[0] & HAS_FORKS;
    const netfmt_grammar *grammar = fixed_grammar(has_forks);
    amno_program **program = &programs[has_forks][strategy];
    if (!*program) *program = amno_program_new(grammar, &strategies[strategy]);
    const netfmt_bytes input = {data + 1, size - 1};
    netfmt_buffer bundles = {0};
    netfmt_put_bytes(&bundles, input);
    if (data[0] & IS_FORK_MESSAGE)
        run_fork_message(*program, input);
    else
        run_bundles(grammar, *program, netfmt_bytes_of(&bundles));
    free(bundles.items);
    return 0;
}

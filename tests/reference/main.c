// Usage: reference PROGRAM.flg [--all] [--orders]
// Runs a program on the reference machine. The status is amno's, or 4 if the search is too big for this machine.
// With --orders, it also tells whether another order of elements could raise other type errors.
#include "netfmt/datalog/remember.h"
#include "netfmt/flogol/flogol.h"
#include "tests/reference/reference.h"

#include <stdio.h>
#include <stdlib.h>

enum { WORK = 20000000 };

static bool order_matters(const netfmt_grammar *grammar, const reference_result *in_order) {
    reference_result strict = reference_run(grammar, WORK, REFERENCE_MOST_ERRORS), lenient = {0};
    const bool is_mistyped = strict.met_wrong_kind || in_order->met_wrong_kind;
    if (is_mistyped) lenient = reference_run(grammar, WORK, REFERENCE_FEWEST_ERRORS);
    const bool agree = strict.finished && lenient.finished && strict.lines.count == lenient.lines.count &&
                       strict.undecided == in_order->undecided;
    reference_free_lines(&strict.lines);
    reference_free_lines(&lenient.lines);
    return is_mistyped && !agree;
}

int main(int count, char **arguments) {
    const bool all = count > 2 && strcmp(arguments[2], "--all") == 0;
    const bool orders = count > 2 && strcmp(arguments[count - 1], "--orders") == 0;
    if (count != 2 + all + orders) {
        fputs("usage: reference PROGRAM.flg [--all] [--orders]\n", stderr);
        return 2;
    }
    netfmt_buffer diagnostics = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&(netfmt_flogol_request){.path = arguments[1]}, &diagnostics);
    if (diagnostics.count) fwrite(diagnostics.items, 1, diagnostics.count, stderr);
    free(diagnostics.items);
    if (!grammar) return 1;
    netfmt_remember_cycles(grammar, all);

    reference_result result = reference_run(grammar, WORK, REFERENCE_IN_ORDER);
    for (size_t i = 0; result.finished && i < result.lines.count; i++)
        if (all || i == 0 || strcmp(result.lines.items[i - 1], result.lines.items[i]) != 0) puts(result.lines.items[i]);
    if (result.inner_undecided) fputs("reference: an inner search was undecided\n", stderr);
    if (result.image_was_partial) fputs("reference: an image was partial\n", stderr);
    if (orders && order_matters(grammar, &result)) fputs("reference: type errors depend on the order\n", stderr);
    reference_free_lines(&result.lines);
    netfmt_grammar_free(grammar);
    if (!result.finished) return 4;
    return result.undecided ? 3 : 0;
}

// Usage: reference PROGRAM.flg [--all]
// Runs a program on the reference machine. The status is amno's, or 4 if the search is too big for this machine.
#include "netfmt/flogol/flogol.h"
#include "tests/reference/reference.h"

#include <stdio.h>
#include <stdlib.h>

enum { WORK = 20000000 };

int main(int count, char **arguments) {
    const bool all = count == 3 && strcmp(arguments[2], "--all") == 0;
    if (count != 2 + all) {
        fputs("usage: reference PROGRAM.flg [--all]\n", stderr);
        return 2;
    }
    netfmt_buffer diagnostics = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&(netfmt_flogol_request){.path = arguments[1]}, &diagnostics);
    if (diagnostics.count) fwrite(diagnostics.items, 1, diagnostics.count, stderr);
    free(diagnostics.items);
    if (!grammar) return 1;

    reference_result result = reference_run(grammar, WORK, REFERENCE_IN_ORDER);
    for (size_t i = 0; result.finished && i < result.lines.count; i++)
        if (all || i == 0 || strcmp(result.lines.items[i - 1], result.lines.items[i]) != 0) puts(result.lines.items[i]);
    if (result.inner_undecided) fputs("reference: an inner search was undecided\n", stderr);
    if (result.image_was_partial) fputs("reference: an image was partial\n", stderr);
    reference_free_lines(&result.lines);
    netfmt_grammar_free(grammar);
    if (!result.finished) return 4;
    return result.undecided ? 3 : 0;
}

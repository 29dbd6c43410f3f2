// The reference machine: the AMNO loop as the language defines it, with a copy of the net for each substitution.
//
// It is the yardstick for the product, so it shares only the grammar with it, and is plain where the product is fast.
// It is for small searches: it recurses over terms, and gives up when a net, a number or the work grows too big.
#pragma once

#include "netfmt/grammar.h"

typedef NETFMT_VECTOR(char *) reference_lines;

typedef struct {
    bool finished;         // if not, it gave up, and the rest means nothing
    reference_lines lines; // one for each derivation, sorted
    uint64_t substitutions;
    bool undecided;         // some net was left with waiting elements alone
    bool surely_undecided;  // values were found that satisfy such a net, so no machine may call it empty
    bool inner_undecided;   // an inner search had no certain result, whether or not its outer net proved empty
    bool image_was_partial; // it was a Closure or a Distance, so how many results are given is a machine's choice
} reference_result;

// `work` counts points copied and terms visited.
reference_result reference_run(const netfmt_grammar *grammar, int64_t work);

void reference_sort_lines(reference_lines *lines);
void reference_free_lines(reference_lines *lines);

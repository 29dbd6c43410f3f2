// The reference machine: the AMNO loop as the language defines it, with a copy of the net for each substitution.
//
// It is the yardstick for the product, so it shares only the grammar with it, and is plain where the product is fast.
// It is for small searches: it recurses over terms, and gives up when a net, a number or the work grows too big.
#pragma once

#include "netfmt/grammar.h"

typedef NETFMT_VECTOR(char *) reference_lines;

// Whether a type error is raised can depend on the order: `x=("a"|4) & x+1=5` has none if the sum runs backwards first.
// What any machine does lies between the last two of these.
typedef enum {
    REFERENCE_IN_ORDER,
    REFERENCE_MOST_ERRORS,   // nothing runs backwards while anything else can run; a mistyped Closure has no results
    REFERENCE_FEWEST_ERRORS, // an error counts only if no order avoids it; a mistyped Closure has all that it can reach
} reference_leaning;

typedef struct {
    bool finished;         // if not, it gave up, and the rest means nothing
    reference_lines lines; // one for each derivation, sorted
    uint64_t substitutions;
    bool undecided;         // some net was left with waiting elements alone, or had a type error
    bool surely_undecided;  // values were found that satisfy such a net, so no machine may call it empty
    bool inner_undecided;   // an inner search had no certain result, whether or not its outer net proved empty
    bool image_was_partial; // it was a Closure or a Distance, so how many results are given is a machine's choice
    bool met_wrong_kind;    // whether or not the error was raised
    bool raised_type_error;
} reference_result;

// `work` counts points copied and terms visited.
reference_result reference_run(const netfmt_grammar *grammar, int64_t work, reference_leaning leaning);

void reference_sort_lines(reference_lines *lines);
void reference_free_lines(reference_lines *lines);

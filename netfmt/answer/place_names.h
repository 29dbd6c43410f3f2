// The names of an answer's inputs and outputs, for --header.
#pragma once

#include "netfmt/grammar.h"

// The query's variable at each place; where it has none, that of the relation or the column that gives the value; and
// else NULL. The caller frees the list, which points into the grammar.
const char **netfmt_query_names(const netfmt_grammar *grammar);

// A different name for each place. `given` or its items may be NULL, for names such as `in1` and `out2`.
const char *const *netfmt_complete_names(netfmt_arena *arena, const char *const *given, uint32_t inputs,
                                         uint32_t outputs);

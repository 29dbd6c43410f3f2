// The relation that a user would name for each part of a grammar, for reports.
#pragma once

#include "netfmt/grammar.h"

// For each relation: itself; or, for a `|`, an IF or the graph inside a named Memo, the one in which it is written. The
// caller frees them.
uint32_t *netfmt_find_authors(const netfmt_grammar *grammar);

// Sets the mark of each relation that has this name, is an instance of it, or is written inside one such. False if
// there is none.
bool netfmt_mark_named(const netfmt_grammar *grammar, const char *name, bool *marks);

// Nets as text, in source terms: one element to a test, so `{[x|t] : t}` is `{_0 : t ? LCons(x,t)=_0}`.
//
// A point is written as its variable, or as `_` and its number. An auxiliary relation is written as `Or_` or `If_`
// and its number in the grammar.
#pragma once

#include "netfmt/grammar.h"

// A definition on a line for each rule and row of each relation.
void put_grammar_text(netfmt_buffer *out, const netfmt_grammar *grammar);

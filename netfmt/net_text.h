// Nets as text, in source terms: one element to a test, so `{[x|t] : t}` is `{_0 : t ? LCons(x,t)=_0}`.
//
// A point is written as its variable, or as `_` and its number. An auxiliary relation is written as `Or_` or `If_`
// and its number in the grammar.
#pragma once

#include "netfmt/grammar.h"

void netfmt_put_relation_name(netfmt_buffer *out, const netfmt_grammar *grammar, uint32_t relation);

// `Append(t,y)=_4`, `a+b=c`, `a,b<>c,d`. Of `rule`, only the names of points are used; it may be NULL.
void netfmt_put_element(netfmt_buffer *out, const netfmt_grammar *grammar, const netfmt_rule *rule,
                        const netfmt_element *element);

// A rule of a relation, or a row of a table, as a graph. No line end follows.
void netfmt_put_rule(netfmt_buffer *out, const netfmt_grammar *grammar, uint32_t relation, uint32_t rule);

// A definition on a line for each rule and row of each relation.
void netfmt_put_grammar(netfmt_buffer *out, const netfmt_grammar *grammar);

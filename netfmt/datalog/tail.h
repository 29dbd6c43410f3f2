// Tail recursion as a Closure. Where each rule of a cycle hands some points on, untouched, to its one call of that
// cycle, the other points are a state. The answers are those of the rules with no such call, on each state that is
// reached. So one visited set does what would take a table for each call, each with the answers of all later ones.
#pragma once

#include "netfmt/datalog/finite.h"

// Adds a relation with the answers of `entry`, for calls that know the places `*state`, and returns it. NETFMT_NONE if
// the cycle is not of that kind. Its calls are of relations outside the cycle, as the rules had them.
uint32_t netfmt_add_tail_closure(netfmt_grammar *grammar, const netfmt_datalog *datalog, uint32_t entry,
                                 uint64_t *state);

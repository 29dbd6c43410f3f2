// Datalog needs no mark: the last step before a grammar runs.
#pragma once

#include "netfmt/grammar.h"

// Makes each cycle of Datalog remembered wherever its derivations are not counted, and lets a name that only stands for
// a Memo or an aggregate be that relation itself. `counts` tells whether the query's own derivations are.
void netfmt_remember_cycles(netfmt_grammar *grammar, bool counts);

// Numbers the variables of a graph and of those inside it, finds those that belong to the test of an IF,
// and reports the slips that variables invite.
#pragma once

#include "netfmt/flogol/compiler.h"

void flogol_number_variables(flogol_compiler *compiler, flogol_node *graph);

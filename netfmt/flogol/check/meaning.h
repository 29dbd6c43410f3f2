// What a relation means at compile time: names are looked up, constants computed, and IFs chosen.
#pragma once

#include "netfmt/flogol/compiler.h"

// A name whose one definition is a constant means its literal.
flogol_meaning flogol_evaluate(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope);

// False, after an error, unless the node is an integer constant.
bool flogol_evaluate_integer(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope,
                             netfmt_literal *integer);

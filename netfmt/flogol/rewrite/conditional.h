// An IF on any formula, as an IF on one comparison.
#pragma once

#include "netfmt/flogol/compiler.h"

// Changes the NODE_IF in place, unless its test is one comparison and owns no variable. The IFs inside it are done.
void flogol_rewrite_conditional(flogol_compiler *compiler, flogol_node *conditional);

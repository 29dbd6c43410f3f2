// Parsing, by recursive descent.
#pragma once

#include "netfmt/flogol/compiler.h"

// Gives the module its symbols and its list of uses.
void flogol_parse_module(flogol_compiler *compiler, flogol_module *module);
// The text of -q. An error node if it is wrong.
flogol_node *flogol_parse_query(flogol_compiler *compiler, uint32_t source);
// The text of -D: replaces the definitions of a name of the module.
void flogol_parse_define(flogol_compiler *compiler, flogol_module *module, uint32_t source);

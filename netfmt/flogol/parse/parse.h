// Parsing, by recursive descent.
#pragma once

#include "netfmt/flogol/compiler.h"

// Gives the module its symbols and its list of uses.
void flogol_parse_module(flogol_compiler *compiler, flogol_module *module);
// The text of -q. An error node if it is wrong.
flogol_node *flogol_parse_query(flogol_compiler *compiler, uint32_t source);
// The same for a relation or a term.
flogol_node *flogol_parse_question(flogol_compiler *compiler, uint32_t source, bool *is_term);
void flogol_parse_amendment(flogol_compiler *compiler, flogol_module *main, uint32_t source,
                            const netfmt_amendment *amendment);
// The text of -D: replaces the definitions of a name of the module.
void flogol_parse_define(flogol_compiler *compiler, flogol_module *module, uint32_t source);

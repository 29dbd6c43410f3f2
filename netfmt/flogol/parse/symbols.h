// The names of each module, and which of them a place in the source sees.
#pragma once

#include "netfmt/flogol/compiler.h"

flogol_symbol *flogol_find_symbol(const flogol_compiler *compiler, const flogol_module *module, uint32_t name);
flogol_symbol *flogol_add_symbol(flogol_compiler *compiler, flogol_module *module, uint32_t name,
                                 flogol_symbol_kind kind, netfmt_position position);
// For a name of the main file, if it has that one, before any other module is read.
void flogol_remove_symbol(flogol_compiler *compiler, flogol_module *main, uint32_t name);
// Its index in the grammar.
uint32_t flogol_constructor_of(flogol_compiler *compiler, uint32_t name, uint32_t inputs);
void flogol_add_system_symbols(flogol_compiler *compiler);

// Records that `user` says USE `name`, which is the module `used`.
void flogol_add_use(flogol_compiler *compiler, const flogol_module *user, uint32_t name, flogol_module *used);

// What a NODE_NAME that is no parameter refers to. NULL after an error.
flogol_symbol *flogol_look_up(flogol_compiler *compiler, const flogol_node *reference, const flogol_scope *scope);

// The error for an option that names what the main file does not define.
void flogol_report_undefined(flogol_compiler *compiler, const flogol_module *main, uint32_t name,
                             netfmt_position position);

// Gives a standard module its system relations, before it is parsed.
void flogol_add_standard_symbols(flogol_compiler *compiler, flogol_module *module);

// One instance for each distinct name and list of arguments, and for each composition given as an argument.
#pragma once

#include "netfmt/flogol/compiler.h"

// NULL after an error, such as that no definition matches. `position` is where it is needed.
flogol_instance *flogol_instance_of(flogol_compiler *compiler, flogol_symbol *symbol, const flogol_meaning *arguments,
                                    uint32_t argument_count, netfmt_position position);

// `name` must last as long as the compiler.
flogol_instance *flogol_anonymous_instance(flogol_compiler *compiler, flogol_node *node, const flogol_scope *scope,
                                           const char *name);

// The scope of one of the definitions of a named instance.
flogol_scope flogol_scope_of(flogol_instance *instance, uint32_t definition);

// What an expanded literal, constructor, system relation or instance stands for.
flogol_meaning flogol_meaning_of(const flogol_node *node);

// As a user would write it, cut short. It lasts as long as the compiler.
const char *flogol_name_of(flogol_compiler *compiler, flogol_meaning meaning);

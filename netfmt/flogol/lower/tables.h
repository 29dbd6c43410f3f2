// Reads the files of tables, each once however many definitions name it: a pipe can be read no oftener.
#pragma once

#include "netfmt/flogol/compiler.h"

// Fills in the contents and the origin of a NODE_TABLE, unless that has been done.
void flogol_read_table(flogol_compiler *compiler, const flogol_node *node);
void flogol_free_tables(flogol_compiler *compiler);

// Finds, reads and parses the files of a program.
#pragma once

#include "netfmt/flogol/compiler.h"

// The main file and all that it uses. NULL if the main file cannot be read.
flogol_module *flogol_read_program(flogol_compiler *compiler);

// For hints: quietly adds the modules that the main file could have used.
void flogol_read_unused_modules(flogol_compiler *compiler);

// Makes a source of the text of an option. NETFMT_NONE after an error.
uint32_t flogol_add_option_source(flogol_compiler *compiler, const char *option, const char *text);

// `folder`, a slash if needed, `name` and `suffix`; an absolute name stands alone. It lasts as long as the compiler.
const char *flogol_path_in(flogol_compiler *compiler, const char *folder, const char *name, const char *suffix);

// Finds, reads and parses the files of a program.
#pragma once

#include "netfmt/flogol/compiler.h"

// The main file and all that it uses. NULL if the main file cannot be read.
flogol_module *flogol_read_program(flogol_compiler *compiler);

// Makes a source of the text of an option. NETFMT_NONE after an error.
uint32_t flogol_add_option_source(flogol_compiler *compiler, const char *option, const char *text);

// What the order of elements and the compiler need to know of each relation.
#pragma once

#include "amno/core/program.h"

// Fills the program's relations: their normalized rules, and all their flags.
void amno_analyse(amno_program *program);

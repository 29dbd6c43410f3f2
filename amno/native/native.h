// The back end that compiles hot code for the processor. The interpreter counts the arrivals at each direction and
// each frame's instruction, and the worker that finds one hot compiles it, while the others go on interpreting.
#pragma once

#include "amno/core/program.h"

// Gives the program its back end, which is the interpreter if its options or the processor say so.
void amno_choose_back_end(amno_program *program);
void amno_free_native(amno_program *program);

// The interpreter, which is also the program's back end.
#pragma once

#include "amno/core/machine.h"

// Runs compiled code until the machine needs its stepper or its owner.
void amno_execute(amno_machine *machine, const amno_instruction *code);

extern const amno_back_end amno_interpreter;

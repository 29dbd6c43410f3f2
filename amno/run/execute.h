// The interpreter, which is also the program's back end.
#pragma once

#include "amno/core/machine.h"

// Runs compiled code until the machine needs its stepper or its owner.
void amno_execute(amno_machine *machine, const amno_instruction *code);

extern const amno_back_end amno_interpreter;

// The handler that passes an instruction to the back end's `run`. NULL in a build that dispatches by a switch.
const void *amno_native_handler(void);
// These may change an instruction that other threads are running. The second gives it the interpreter's handler again,
// for a run that ends before `end`.
void amno_set_handler(amno_instruction *code, const void *handler);
void amno_rethread(amno_instruction *code, const amno_instruction *end);

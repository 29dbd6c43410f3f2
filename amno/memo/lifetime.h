// Making and freeing what a program and its machines remember, and what they tell each other between slices.
#pragma once

#include "amno/core/machine.h"

void amno_open_memo(amno_program *program);
// Once the relations have been analysed.
void amno_mark_remembering_cycles(amno_program *program);
void amno_free_memo(amno_program *program);

// These are for a machine that has an evaluation. The first comes after its searches have been abandoned.
void amno_free_evaluation(amno_machine *machine);
void amno_end_slice_of_evaluation(amno_machine *machine);
// It stops until other machines have done something, so those that need its open calls evaluate them too.
void amno_suspend_evaluation(amno_machine *machine);
// Whether it is the one machine of its program whose save holds the complete calls.
bool amno_saves_complete_calls(const amno_machine *machine);

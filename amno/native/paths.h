// Where paths part and meet.
#pragma once

#include "amno/native/translator.h"

amno_outline *amno_outline_for(amno_translator *t, const amno_direction *direction);

// Queues a path that begins in this state.
amno_path *amno_add_path(amno_translator *t, const amno_state *state);
// A path from the present state to an instruction of the same direction; or, for NULL, to the newest choice.
amno_path *amno_path_to(amno_translator *t, const amno_instruction *target);
// The same, where a label is enough.
amno_label amno_label_of(amno_translator *t, const amno_instruction *target);
// A path that writes the pending choice, and does the instruction in hand again.
amno_label amno_commit_label(amno_translator *t);
// Makes the path in hand go there.
void amno_go_to(amno_translator *t, const amno_instruction *target);

// Asks that the interpreter and other regions be able to enter at this instruction.
void amno_add_entry(amno_translator *t, amno_outline *outline, const amno_instruction *code);

// Moves the values to where a version of the code that follows wants them, and returns it. If it is new, the caller
// must translate it.
const amno_version *amno_find_version(amno_translator *t, bool *is_new);
// Whether the code that follows has a version for the same frames.
bool amno_has_version(const amno_translator *t);

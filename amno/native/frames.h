// Frames and choices, from pending to written; and stops, for which all must be written.
#pragma once

#include "amno/native/translator.h"

// PUSH and TRY.
void amno_translate_push(amno_translator *t, bool is_choice);
// RESUME, of a frame on the heap.
void amno_translate_resume(amno_translator *t);

// Writes what is pending to the heap.
void amno_write_pending(amno_translator *t);
// The same for a choice alone, before anything that backtracking would have to undo.
void amno_commit(amno_translator *t);
// Writes a frame of the names' values to the heap, and makes it the current one or a choice.
void amno_write_frame(amno_translator *t, const amno_instruction *descriptor, const uint16_t *names, bool is_choice);
// Writes the pending frame to the stack, but for its return address.
void amno_stack_pending(amno_translator *t);
// Goes on after the pending frame's RESUME. It writes no code.
void amno_resume_pending(amno_state *state);

// Ends the path: the interpreter goes on at this instruction.
void amno_stop_at(amno_translator *t, const amno_instruction *code);
// A rare path that does so at the instruction in hand.
amno_label amno_stop_label(amno_translator *t);

// The code that a region has once: the ways in and out, and backtracking.
#pragma once

#include "amno/native/translator.h"

// A region begins with this function. It runs native code from `start`, and returns the instruction at which the
// interpreter must go on; plus AMNO_MISSED if that would have been entered, had it native code.
typedef uintptr_t amno_native_function(amno_machine *machine, const void *start);
enum { AMNO_MISSED = 1 };

// Fills `t->routines`. `stop` and `miss` take the instruction in AMNO_R_TEMPORARY; `stop` takes the values at home,
// and `miss` passed plainly. The two that grow are called, and keep the value registers.
void amno_write_routines(amno_translator *t);
void amno_write_backtracker(amno_translator *t, amno_backtracker labels);

// Goes to the instruction in AMNO_R_TEMPORARY, or to that of the frame. The values are passed plainly.
void amno_dispatch(amno_translator *t);
void amno_proceed(amno_translator *t);

// A frame on the stack has a return address, the descriptor and the slots, and is an even number of words.
static inline uint32_t amno_stacked_words(const amno_instruction *descriptor) {
    return (AMNO_FRAME_SLOTS + descriptor->count + 1U) & ~1U;
}

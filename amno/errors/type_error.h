// Values of the wrong kind. The element that meets one leaves its net, and a probe looks for something else that
// rejects the net. Only if there is nothing is the error raised: the net is then undecided.
#pragma once

#include "amno/core/machine.h"

// Takes the goal out of the current net. The step may go on normalizing, but must begin no other goal.
void amno_note_mistyped(amno_machine *machine, amno_value goal);
// After such a step: ends the net, and raises the error unless the net is rejected.
void amno_settle_mistyped(amno_machine *machine);

// What makes an inner search undecided is a position, with this bit set for a type error.
enum { AMNO_TYPE_ERROR = 1 };

static inline bool amno_is_type_error(amno_value cause) {
    return cause != AMNO_ABSENT && (cause & AMNO_TYPE_ERROR);
}

// A type error stays, as it is the likely reason for whatever else is undecided.
static inline void amno_leave_undecided(amno_value *undecided, amno_value cause) {
    if (!amno_is_type_error(*undecided)) *undecided = cause;
}

// Like amno_settle_mistyped, for a net that has lost an inner search to this error.
void amno_raise_again(amno_machine *machine, amno_value cause);

void amno_free_type_errors(amno_machine *machine);

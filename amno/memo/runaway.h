// Telling the user which recursion does not end.
#pragma once

#include "amno/core/machine.h"

// Between slices of fuel: warns of a call that is seen to lie within the same call. True if the
// machine is not at a call, and should go to its next safe point and ask again.
bool amno_watch_descent(amno_machine *machine);

// Queues the AMNO_NO_MEMORY event.
void amno_report_memory(amno_machine *machine);

// For a frame that would begin a call in this direction.
void amno_put_entered_call(const amno_program *program, const amno_direction *direction, amno_value frame,
                           netfmt_buffer *out);

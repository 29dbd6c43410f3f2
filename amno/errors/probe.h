// Whether the rest of a net fails: without the element that met a type error, or with ranges for its domains.
//
// The net cannot simply go on: compiled code counts on that element's result, and a recursion may have lost its only
// bound. So a copy runs in the stepper of another machine, on limited fuel. The first copy is small, with new points in
// the place of what does not fit; if that fails, so does the whole net. Each further one is larger, up to a limit.
#pragma once

#include "amno/core/machine.h"

// Of the current net, up to its answer or that of the inner search that it is in. `position` is the error's.
bool amno_is_rejected(amno_machine *machine, amno_value position);

typedef enum { AMNO_MAY_HOLD, AMNO_FAILS_SOON, AMNO_RUNS_IN_VAIN } amno_prospect;

// A call may run on only because a domain has put off the choice that would end it.
amno_prospect amno_try_with_ranges(amno_machine *machine, bool is_thorough);

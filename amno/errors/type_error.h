// Values of the wrong kind. The element that meets one leaves its net, and a probe looks for something else that
// rejects the net. Only if there is nothing is the error raised: the net is then undecided.
#pragma once

#include "amno/core/machine.h"

// After a step that called amno_note_mistyped: ends the net, and raises the error unless the net is rejected.
void amno_settle_mistyped(amno_machine *machine);

// Like amno_settle_mistyped, for a net that has lost an inner search to this error.
void amno_raise_again(amno_machine *machine, amno_value cause);

void amno_free_type_errors(amno_machine *machine);

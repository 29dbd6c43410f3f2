// Values of the wrong kind. The element that meets one leaves its net, and a probe looks for something else that
// rejects the net. Only if there is nothing is the error raised: the net is then undecided.
#pragma once

#include "amno/core/machine.h"

// After a step that called amno_note_mistyped: ends the net, and raises the error unless the net is rejected.
// Before an error is raised, `puts_off` may take the goal back instead.
void amno_settle_mistyped(amno_machine *machine, bool (*puts_off)(amno_machine *machine));

// Like amno_settle_mistyped, for a net that has lost an inner search to this error.
void amno_raise_again(amno_machine *machine, amno_value cause);

// What makes a search undecided, or AMNO_ABSENT: 0; or 1 and a position; or for a type error 2, or 3 with its evidence.
void amno_put_cause(const amno_machine *machine, amno_value cause, netfmt_buffer *out);
amno_value amno_get_cause(amno_machine *machine, netfmt_reader *reader);

void amno_free_type_errors(amno_machine *machine);

// For an inner search that ended undecided by no error: whether the rest of its net fails, whatever it would give.
bool amno_is_undecided_in_vain(amno_machine *machine, amno_value position);

// The system relations, on values that are ready for them.
#pragma once

#include "amno/machine.h"

typedef enum { AMNO_HOLDS, AMNO_FAILS, AMNO_OUTSIDE_DOMAIN, AMNO_TOO_BIG } amno_outcome;

// Any system relation but Chars; a range holds if it is not empty. The inputs are resolved and bound, for Compare
// known; a relation with a single input takes it twice. It takes no heap.
amno_outcome amno_compute(amno_machine *machine, netfmt_system relation, amno_value left, amno_value right,
                          amno_value *result);

// The list of a string's code points. The heap must have two cells for each of its bytes.
amno_value amno_string_to_list(amno_machine *machine, amno_value string);
// AMNO_ABSENT unless the known value is a list of characters.
amno_value amno_list_to_string(amno_machine *machine, amno_value list);

void amno_warn_of_domain(amno_machine *machine, uint32_t operation, amno_value position);
// Stops the machine at its next safe point.
void amno_refuse_result(amno_machine *machine, amno_value position);

// Work that is not done twice: the value of a relation without inputs, and the last result of each inner search.
// All of it is a cache of one machine. Nothing of it is packed, and a machine without it finds the same answers.
#pragma once

#include "amno/core/machine.h"

// The outputs of a relation without inputs, or NULL if they have not been kept. They last as long as the machine.
const amno_value *amno_kept_outputs(const amno_machine *machine, uint32_t operation);
// They are known, and are the relation's only answer.
void amno_keep_outputs(amno_machine *machine, uint32_t operation, const amno_value *outputs, uint32_t count);

// Before a Not, Set or Bag begins. True if its result was at hand, and the machine has gone on with it. It may collect.
bool amno_recall_search(amno_machine *machine, amno_value goal);
// When one has ended, and is decided. `result` is its list, or AMNO_ABSENT for a Not.
void amno_note_search(amno_machine *machine, amno_value goal, bool holds, amno_value result);

void amno_free_repeats(amno_machine *machine);

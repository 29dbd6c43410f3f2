// What to tell of a run that has filled its memory.
#pragma once

#include "amno/core/machine.h"

// Queues AMNO_NO_MEMORY, with the result that was too big or the relation that was growing.
void amno_report_memory(amno_machine *machine);

// Closure and Distance, by the frontier method: each row of the visited set is taken in turn, an inner search finds the
// steps from it, and what is new joins the next tier. Results go out in batches, as choices that can be given away.
#pragma once

#include "amno/core/machine.h"

// Lets a Closure or Distance that is stuck in one long step give the results that it has.
void amno_interrupt_visited_sets(amno_machine *machine);

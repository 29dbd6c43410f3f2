// FindElm at run time, for the orders that compile/plan.c could not settle.
#pragma once

#include "amno/core/machine.h"
#include "amno/core/order.h"

// The place of the goal to begin next, among the normalized goals of one rule at AMNO_ROOT_GOALS; NETFMT_NONE if they
// all wait, some perhaps only for the point that it leaves at AMNO_ROOT_KEPT. `tests` of them may be tests. It may
// collect.
uint32_t amno_find_elm(amno_machine *machine, int64_t tests);

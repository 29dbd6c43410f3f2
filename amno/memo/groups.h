// Groups: the values of those inputs of aggregates that nothing else has made known by the end of their net.
#pragma once

#include "amno/core/machine.h"

// The machine's frame would take an answer, but some element waits. If that is an aggregate of the innermost search,
// lets its inputs range over its groups, and returns true. `*next` is then as a routine's result.
bool amno_range_over_groups(amno_machine *machine, const amno_instruction **next);

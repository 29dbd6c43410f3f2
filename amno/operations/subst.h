// Subst, for nets that are plain data. Compiled rules do theirs in execute.c.
#pragma once

#include "amno/core/machine.h"

// Builds what a map says remains, from `map->words` cells at `*top`, and returns the list of its goals.
// The value of each point is left in `machine->scratch.instance`.
amno_value amno_instantiate_map(amno_machine *machine, const amno_net *map, const amno_value *slots, amno_value span,
                                amno_value **top);

// Puts a copy of the rule in the goal's place, and returns the list of its goals; AMNO_ABSENT if its inputs and outputs
// do not unify with the goal's points. The heap must have `rule->words` cells.
amno_value amno_subst(amno_machine *machine, const amno_net *rule, amno_value goal);

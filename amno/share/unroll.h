// A recursion that offers one alternative at a time, as Member does, has only one choice to give away: all the rest.
// The machine that gets it takes many of its steps ahead, so that their alternatives can be shared by halves.
#pragma once

#include "amno/core/machine.h"

// Whether the goal is such a rest, and all that the machine has.
static inline bool amno_may_unroll(const amno_machine *machine, amno_value goal) {
    return amno_goal_span(goal) && amno_goal_span(goal) != AMNO_POSTED && amno_choice_count(machine) == 0 &&
           machine->program->options.workers != 1 && !machine->fork_task.is_on && !amno_is_probing(machine);
}

// Begins the goal, or leaves choices in its place, in the order that they would have come in.
void amno_unroll(amno_machine *machine, amno_value goal);

// From a net's waiting elements to a search of their model.
#pragma once

#include "amno/operations/normalize.h"

static inline bool amno_has_blocked(const amno_machine *machine) {
    return amno_newest_blocked(machine) != machine->roots[AMNO_ROOT_BLOCKED];
}

// The machine's frame would take an answer. If domains or postponed calls of the innermost search are waiting, puts
// their search before that frame and returns true. It may collect.
bool amno_post_model(amno_machine *machine);

// Gives the point of a waiting Within each value that propagation leaves it, or lets a postponed call choose; and then
// begins the goal.
void amno_choose_before(amno_machine *machine, amno_value source, amno_value goal);

// A call may run on for ever under a condition that no value of the domains meets, and so never reach their search.
// So now and then this looks for values that a normalized net would allow. False if there are none.
bool amno_review_domains(amno_machine *machine);

// In a program with domains: which calls wait to become constraints, and which need a point's value first.
#pragma once

#include "amno/core/machine.h"

// For a goal that waits.
static inline bool amno_is_postponed_call(const amno_machine *machine, amno_value goal) {
    return amno_relation_of(machine, goal)->postponable && amno_goal_span(goal) == 0;
}

// A Within whose point is unbound, and is this one or one that waiting elements compute this one from. Failing that, a
// call among those elements that was postponed for a domain which has its value by now. Otherwise AMNO_ABSENT.
amno_value amno_domain_behind(amno_machine *machine, amno_value point);
// The same for the unbound points in a goal's inputs, and then in its outputs.
amno_value amno_domain_behind_inputs(amno_machine *machine, amno_value goal);

// For a goal whose relation is postponable.
bool amno_is_postponed(amno_machine *machine, amno_value goal);

// Whether a goal that is about to begin may recurse on a point that some waiting element is yet to compute.
bool amno_may_lack_values(amno_machine *machine, amno_value goal);

// For a goal that is about to begin: what must make its choice first, as amno_domain_behind gives it.
amno_value amno_domain_needed_by(amno_machine *machine, amno_value goal);

// In a program with domains: which calls wait to become constraints, and which need a point's value first.
#pragma once

#include "amno/core/machine.h"

// A Within whose point is unbound, and is this one or one that waiting elements compute this one from. AMNO_ABSENT if
// there is none.
amno_value amno_domain_behind(amno_machine *machine, amno_value point);

// For a goal whose relation is postponable.
bool amno_is_postponed(amno_machine *machine, amno_value goal);

// Whether a goal that is about to begin may recurse on a point that some waiting element is yet to compute.
bool amno_may_lack_values(amno_machine *machine, amno_value goal);

// For a goal that is about to begin: a Within whose point must get its value first, or AMNO_ABSENT.
amno_value amno_domain_needed_by(amno_machine *machine, amno_value goal);

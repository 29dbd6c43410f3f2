// The best value so far of a run's first objective, which prunes the search.
#pragma once

#include "amno/term/number.h"

// Negative if the value is better than the bound, and zero if it is as good. The machine must have a bound.
static inline int32_t amno_compare_to_bound(amno_machine *machine, mpq_srcptr value) {
    return machine->program->options.goal == AMNO_MINIMIZE ? amno_compare_rationals(machine, value, machine->bound)
                                                           : amno_compare_rationals(machine, machine->bound, value);
}

// Whether an answer with this value may still be wanted: it beats the bound, or ties it in a run that keeps ties.
static inline bool amno_may_be_best(amno_machine *machine, mpq_srcptr value) {
    if (!machine->has_bound) return true;
    const int32_t order = amno_compare_to_bound(machine, value);
    return order < 0 || (order == 0 && machine->program->options.keeps_ties);
}

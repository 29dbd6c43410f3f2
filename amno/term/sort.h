// Known values into standard order.
#pragma once

#include "amno/term/number.h"
#include "amno/term/unify.h"

static inline int32_t amno_order(amno_machine *machine, amno_value left, amno_value right) {
    if (amno_is_small(left | right)) return ((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right);
    if (amno_is_string(left) && amno_is_string(right)) return amno_compare_atomic(machine, left, right);
    return amno_compare(machine, left, right);
}

// Returns how many are left.
size_t amno_sort(amno_machine *machine, amno_value *values, size_t count, bool drops_repeats);
// The heads must be resolved.
void amno_sort_by_head(amno_machine *machine, amno_value *lists, size_t count);

// The system relations of netfmt/system.h, on values that are ready for them.
#pragma once

#include "amno/core/machine.h"

typedef enum {
    AMNO_HOLDS,
    AMNO_FAILS,
    AMNO_OUTSIDE_DOMAIN, // it has no value, which is worth a warning
    AMNO_WRONG_KIND,
    AMNO_TOO_BIG,
} amno_outcome;

// The inputs are resolved, and bound or known as their kinds ask. A range holds if it is not empty.
// One that does not fit an instruction may collect, so its inputs must be those at AMNO_ROOT_INPUTS.
amno_outcome amno_compute(amno_machine *machine, netfmt_system relation, const amno_value *inputs, amno_value *result);

// The place of the first input that is of the wrong kind, or NETFMT_NONE.
uint32_t amno_find_wrong_kind(netfmt_system relation, const amno_value *inputs);
bool amno_is_of_kind(amno_value bound, netfmt_kind kind);

// Stops the machine at its next safe point.
void amno_refuse_result(amno_machine *machine, amno_value position);

// The function of each row. Its inputs are of the right kinds.
typedef amno_outcome amno_builtin(amno_machine *machine, const amno_value *inputs, amno_value *result);
#define X(name, spelling, inputs, outputs, function, ...) amno_builtin amno_builtin_##function;
NETFMT_SYSTEM_RELATIONS(X) // NOLINT(readability-redundant-declaration): rows may share a function
#undef X

static inline amno_outcome amno_holds_if(bool condition) {
    return condition ? AMNO_HOLDS : AMNO_FAILS;
}

static inline amno_outcome amno_give_result(amno_value *result, amno_value value) {
    *result = value;
    return AMNO_HOLDS;
}

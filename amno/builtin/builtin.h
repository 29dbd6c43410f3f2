// The system relations of netfmt/system.h, on values that are ready for them.
#pragma once

#include "amno/core/machine.h"

typedef enum {
    AMNO_HOLDS,
    AMNO_FAILS,
    AMNO_OUTSIDE_DOMAIN, // it has no value, which is worth a warning
    AMNO_WRONG_KIND,
    AMNO_COMPLAINS, // see amno_complain
    AMNO_TOO_BIG,
} amno_outcome;

// The inputs are resolved, and bound or known as their kinds ask. A range holds if it is not empty.
// It may collect only if they are those at AMNO_ROOT_INPUTS; see amno_find_room.
amno_outcome amno_compute(amno_machine *machine, netfmt_system relation, const amno_value *inputs, amno_value *result);

// The place of the first input that is of the wrong kind, or NETFMT_NONE. It passes over unbound points.
uint32_t amno_find_wrong_kind(const amno_program *program, netfmt_system relation, const amno_value *inputs);
bool amno_is_of_kind(const amno_program *program, amno_value bound, netfmt_kind kind);

// For a built-in that cannot use its inputs, although they are of the right kinds. The net is then treated as after a
// type error, with this message about the value.
amno_outcome amno_complain(amno_machine *machine, const char *before, amno_value value, const char *after);

bool amno_collect_for_builtin(amno_machine *machine, size_t cells, size_t bytes);

// Whether a built-in may take these cells of the heap, and these bytes off it. If not, it must give AMNO_TOO_BIG.
// For Normalize this may collect, which moves the inputs. Compiled code has values in registers, so it gets only part
// of the slack, and leaves a larger result to Normalize.
static inline bool amno_find_room(amno_machine *machine, const amno_value *inputs, size_t cells, size_t bytes) {
    enum { FEW_BYTES = 1 << 16 };
    if (inputs == &machine->roots[AMNO_ROOT_INPUTS]) return amno_collect_for_builtin(machine, cells, bytes);
    const uintptr_t end = (uintptr_t)(machine->heap.nursery_end + AMNO_SLACK / 2);
    return (uintptr_t)machine->top + cells * sizeof(amno_value) <= end &&
           (bytes <= FEW_BYTES || amno_can_afford(machine, bytes));
}

// A value that is known, with the promise that it is.
static inline amno_value amno_promised(amno_value known) {
    return amno_is_compound(known) ? known | AMNO_KNOWN : known;
}

// For a head and a tail that are known.
static inline amno_value amno_prepend(amno_machine *machine, amno_value head, amno_value tail) {
    return amno_new_list(&machine->top, head, tail) | AMNO_KNOWN;
}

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

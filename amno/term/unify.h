// Walks over terms. None takes heap or more than a few frames of the C stack, and each enters shared structure once.
#pragma once

#include "amno/core/machine.h"

// Binds an unbound point, and queues what waits for it.
static inline void amno_bind(amno_machine *machine, amno_value point, amno_value value) {
    amno_value *cell = amno_cell_of(point);
    if (AMNO_UNLIKELY(*cell == AMNO_WAITED)) {
        NETFMT_PUSH(machine->woken, cell[1]);
        amno_interrupt(machine);
    }
    amno_store(machine, cell, value);
}

// Whether it is a whole list, of which some item is unbound.
bool amno_is_open_list(amno_machine *machine, amno_value value);

// With the occurs check. After a failure some points may stay bound.
bool amno_unify(amno_machine *machine, amno_value left, amno_value right);

// Between these two, every change to the heap is on the trail from `trail` up; the second undoes them.
typedef struct {
    amno_value *top, *guard;
    size_t trail, woken;
    uintptr_t limit;
} amno_trial;
amno_trial amno_begin_trial(amno_machine *machine);
void amno_end_trial(amno_machine *machine, const amno_trial *trial);

typedef enum { AMNO_SAME, AMNO_DIFFERENT, AMNO_OPEN } amno_likeness;
// If open, `watched` gets a point and the value that it must take, among others, for the two to become the same.
amno_likeness amno_decide(amno_machine *machine, amno_value left, amno_value right, amno_value watched[2]);

// Goes through a list of terms, two by two, until two differ or meet at an unbound point, and advances `*pairs` past
// those that it has begun. If open, `unfinished` gets the pairs left of these, with the one that met the point last.
amno_likeness amno_find_open_pair(amno_machine *machine, amno_value *pairs, amno_values *unfinished);

// Standard order of two known values: negative, zero or positive.
int32_t amno_compare(amno_machine *machine, amno_value left, amno_value right);

// The leftmost unbound point in the term at `place`; AMNO_ABSENT if it is known; AMNO_NIL if `*steps` ran out first.
// Terms found known are marked so, the one at `place` too, which must not be a cell of the heap.
amno_value amno_find_unbound(amno_machine *machine, amno_value *place, int64_t *steps);

static inline bool amno_is_known(amno_machine *machine, amno_value value) {
    int64_t steps = INT64_MAX;
    return amno_is_surely_known(value) || amno_find_unbound(machine, &value, &steps) == AMNO_ABSENT;
}

// Whether a short walk finds an unbound point.
static inline bool amno_is_plainly_unknown(amno_machine *machine, amno_value value) {
    int64_t steps = 64;
    return amno_is_point(amno_find_unbound(machine, &value, &steps));
}

// Appends the term's unbound points to `points`, some perhaps twice. False if `steps` ran out first.
bool amno_list_unbound(amno_machine *machine, amno_value term, int64_t steps, amno_values *points);
// The same, in place of what `points` held. False if it stopped at `most`.
bool amno_list_some_unbound(amno_machine *machine, amno_value term, size_t most, amno_values *points);

// Normalize: system elements and difference edges act as soon as they can, and otherwise wait on their points.
// Constructors need no step of their own, since binding a point merges them.
#pragma once

#include "amno/core/machine.h"

// A waiter is a record in a ring. Its goal becomes AMNO_NIL when it wakes; the ring's own record has none.
// `watched` lists points that must all become known before the goal is worth another look. For an edge it counts its
// wakings, and after many it lists the pairs of terms that are not yet seen to be the same.
enum { AMNO_WAITER_GOAL, AMNO_WAITER_WATCHED, AMNO_WAITER_PREVIOUS, AMNO_WAITER_NEXT, AMNO_WAITER_SIZE };

static inline amno_value amno_next_waiter(amno_value waiter) {
    return amno_children(waiter)[AMNO_WAITER_NEXT];
}
static inline amno_value amno_waiter_goal(amno_value waiter) {
    return amno_children(waiter)[AMNO_WAITER_GOAL];
}
// The newest waiting system element, or the ring's own record.
static inline amno_value amno_newest_blocked(const amno_machine *machine) {
    return amno_next_waiter(machine->roots[AMNO_ROOT_BLOCKED]);
}

// The waiters below this cell belong to the nets around the innermost search.
static inline const amno_value *amno_start_of_search(const amno_machine *machine) {
    const amno_search_state *search = amno_innermost(&machine->searches);
    return search ? machine->choices[search->barrier].top : machine->heap.base;
}

// Makes the two empty rings, on a heap that was just reset.
void amno_open_rings(amno_machine *machine);

// Does all that the bindings since the last call allow. False if the net is empty. It may collect.
bool amno_normalize(amno_machine *machine);
// The same for the light goal at AMNO_ROOT_GOAL alone.
bool amno_normalize_goal(amno_machine *machine);

// Whether a range or an inner search lacks its inputs, or a posted call its points; or a call is postponed.
bool amno_waits(amno_machine *machine, amno_value goal);
// Puts off such a goal, at AMNO_ROOT_GOAL, until it has them. It may collect.
void amno_put_off(amno_machine *machine);

// Leaves a difference edge that amno_decide found open. It takes a few cells of the slack.
void amno_leave_edge(amno_machine *machine, amno_value left, amno_value right, amno_value position,
                     const amno_value watched[2]);

// Makes a goal wait, in a few cells, for the two terms of a pair that keeps an edge open; for one term
// that must become known; or, with none, for any of its own points. Returns the waiter.
amno_value amno_restore_waiter(amno_machine *machine, amno_value goal, const amno_value *terms, uint32_t count);
// Appends those of one ring that are the innermost search's, the oldest first.
void amno_list_waiters(const amno_machine *machine, amno_root root, amno_values *waiters);
// Takes it out of its ring.
void amno_retire_waiter(amno_machine *machine, amno_value waiter);

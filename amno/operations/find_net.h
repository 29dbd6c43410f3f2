// FindNet: which net of the active list comes next. The list is the stack of choices, and behind it the pool of
// bundles, from which share/turn.c refills the stack.
#pragma once

#include "amno/term/heap.h"

// Makes the newest choice the current net. There must be one.
static inline void amno_backtrack(amno_machine *machine) {
    const amno_choice *choice = machine->choice--;
    amno_undo_to(machine, choice->trail);
    machine->top = choice->top;
    machine->frame = choice->frame;
    machine->woken.count = 0;
    if (AMNO_UNLIKELY(machine->trace.points.count))
        amno_forget_names(&machine->trace, amno_cell_number(machine, machine->top));
    if (AMNO_UNLIKELY(choice <= machine->old_choice)) amno_retreat_heap(machine);
    amno_reset_guard(machine);
}

// The same, as a step of the loop.
void amno_find_net(amno_machine *machine);

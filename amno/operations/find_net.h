// FindNet: which net of the active list comes next. The list is the stack of choices, and behind it the pool of
// bundles.
#pragma once

#include "amno/term/heap.h"

// Makes the newest choice the current net. There must be one.
static inline void amno_backtrack(amno_machine *machine) {
    const amno_choice *choice = machine->choice--;
    amno_undo_to(machine, choice->trail);
    machine->top = choice->top;
    machine->frame = choice->frame;
    machine->woken.count = 0;
    if (AMNO_UNLIKELY(choice <= machine->old_choice)) amno_retreat_heap(machine);
    amno_reset_guard(machine);
}

// False if the active list is empty.
bool amno_find_net(amno_machine *machine);

// Work goes in turns, so that an endless net cannot keep others waiting. This much of the fuel is past the present one.
static inline int64_t amno_fuel_withheld(const amno_machine *machine) {
    const int64_t turn = (int64_t)(machine->turn_ends_at - machine->statistics.substitutions);
    return turn > 0 && machine->fuel > turn ? machine->fuel - turn : 0;
}
void amno_end_turn(amno_machine *machine);

// Takes the bundle at this place out of the pool; the caller frees it.
netfmt_buffer amno_take_pooled(amno_machine *machine, size_t place);

// The pool of bundles that wait for their turn, and the length of turns.
#pragma once

#include "amno/core/machine.h"

// FindNet, after unpacking the best bundle if no choice is left. False if the active list is empty.
bool amno_take_next_net(amno_machine *machine);

// Work goes in turns, so that an endless net cannot keep others waiting. This much of the fuel is past the present one.
static inline int64_t amno_fuel_withheld(const amno_machine *machine) {
    const int64_t turn = (int64_t)(machine->pool.turn_ends_at - machine->statistics.substitutions);
    return turn > 0 && machine->fuel > turn ? machine->fuel - turn : 0;
}
void amno_end_turn(amno_machine *machine);

// Takes the bundle at this place out of the pool; the caller frees it.
netfmt_buffer amno_take_pooled(amno_machine *machine, size_t place);

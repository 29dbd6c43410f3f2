// The collector. It works on the cells from `old_top` up, and finds old cells that point there on the trail.
//
// It marks cell by cell and then slides the live ones down. Sliding needs no second space, keeps cells in order of
// age as backtracking needs, and lets a point live on when the term around it has died.
#pragma once

#include "amno/core/machine.h"

uint64_t *amno_new_marks(size_t cells);
// Returns the number of live cells.
size_t amno_mark_live(amno_machine *machine);
// For when the cells become old unseen: drops what was on the trail for the collector alone.
void amno_prune_trail(amno_machine *machine);
// Must follow amno_mark_live. The heap may change its capacity only if `old_top` is its base.
void amno_compact(amno_machine *machine, size_t capacity);

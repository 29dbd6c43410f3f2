// Handing work on without a root. A hungry rank hints to its helpers, one after another, and each keeps the hint until
// it has work to spare. So where work is scarce, a rank that finds some already knows who wants it. A hint is not
// taken back: a bundle that comes to a busy rank waits there, and is the first to be passed on. For scheduler/ alone.
#pragma once

#include "scheduler/message.h"
#include "scheduler/neighbourhood.h"

// All zeros is a rank that has neither sent nor got any.
typedef struct {
    bool is_away[SCHED_MOST_HELPERS]; // for each helper
    uint32_t held_count;
    sched_ticket held[SCHED_MOST_HELPERS]; // oldest first
} sched_hints;

// To the first helper that has none from this rank, if there is one.
void sched_send_hint(sched_hints *hints, const sched_position *position, sched_outlet outlet);
void sched_keep_hint(sched_hints *hints, sched_ticket hint);
// Removes the newest that is held, whose sender is the likeliest to be still hungry.
sched_ticket sched_take_hint(sched_hints *hints);
// One of this rank's own has come back with a bundle.
void sched_end_hint(sched_hints *hints, sched_ticket hint);

#include "scheduler/hints.h"

#include <assert.h>

void sched_send_hint(sched_hints *hints, const sched_position *position, sched_outlet outlet) {
    uint32_t helper = 0;
    while (helper < position->helper_count && hints->is_away[helper]) helper++;
    if (helper == position->helper_count) return;
    hints->is_away[helper] = true;
    const sched_message message = {.kind = SCHED_HINT, .ticket = {.rank = position->rank, .level = helper}};
    outlet.send(outlet.context, position->helpers[helper], &message);
}

void sched_keep_hint(sched_hints *hints, sched_ticket hint) {
    assert(hints->held_count < SCHED_MOST_HELPERS);
    hints->held[hints->held_count++] = hint;
}

sched_ticket sched_take_hint(sched_hints *hints) {
    assert(hints->held_count > 0);
    return hints->held[--hints->held_count];
}

void sched_end_hint(sched_hints *hints, sched_ticket hint) {
    hints->is_away[hint.level] = false;
}

#include "engine/job/cadence.h"

#include <math.h>

// A kill then loses a tenth of the leg at most, and a long job leaves a shared file system in peace.
static const double SHORTEST_INTERVAL = 2, LONGEST_INTERVAL = 600, SHARE_OF_THE_LEG = 0.1;
// More than the 50 that would keep the cost under 2%, since the next save may take longer than it seems it will.
static const double WORK_FOR_A_SAVE = 75;
static const double FIRST_WAIT = 0.2;
// Of memory, until a save has been timed.
static const double BYTES_IN_A_SECOND = 200e6;

static double cost_interval(const engine_cadence *cadence, uint64_t memory) {
    const double then = (double)cadence->memory, now = fmax((double)memory, then);
    if (cadence->is_measured) return WORK_FOR_A_SAVE * cadence->cost * now / fmax(then, 1);
    // Much of the memory may be answers or idle heaps, which are not saved, so this guess must not wait for hours.
    return WORK_FOR_A_SAVE * cadence->cost + fmin(WORK_FOR_A_SAVE * (now - then) / BYTES_IN_A_SECOND, LONGEST_INTERVAL);
}

bool engine_is_save_due(const engine_cadence *cadence, double now, uint64_t memory) {
    const double usual = fmin(fmax(SHORTEST_INTERVAL, SHARE_OF_THE_LEG * now), LONGEST_INTERVAL);
    return now - cadence->ended >= fmax(usual, cost_interval(cadence, memory));
}

bool engine_is_save_cheap(const engine_cadence *cadence, double now, uint64_t memory) {
    const double waited = now - cadence->ended;
    if (cadence->is_measured) return waited >= cost_interval(cadence, memory);
    return waited >= FIRST_WAIT + (double)memory / BYTES_IN_A_SECOND;
}

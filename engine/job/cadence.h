// When to save, in a run that was given no interval. All times are seconds since the leg began.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double ended, cost; // of the last save: from the moment that it held the job up
    uint64_t memory;    // of the job, then
    bool is_measured;   // false until a save has held a search that was under way
} engine_cadence;

// `memory` is that of the job now, in bytes.
bool engine_is_save_due(const engine_cadence *cadence, double now, uint64_t memory);
// The same for a save that someone is waiting for.
bool engine_is_save_cheap(const engine_cadence *cadence, double now, uint64_t memory);

// The progress line. On a terminal it is rewritten in place; in a log it is a line at growing intervals.
#pragma once

#include "scheduler/message.h"

#include <stdbool.h>

typedef struct {
    bool is_on, is_in_place, is_showing;
    double next, last; // seconds since the start
    uint64_t last_substitutions;
} engine_progress;

// Unless it is asked for, it shows only on a terminal, and only once the run has proved long.
void engine_progress_init(engine_progress *progress, bool is_asked_for);
void engine_progress_update(engine_progress *progress, double elapsed, const sched_counts *totals, uint64_t workers);
// Before anything else is written to the terminal.
void engine_progress_erase(engine_progress *progress);

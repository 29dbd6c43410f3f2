// The progress line. On a terminal it is rewritten in place; in a log it is a line at growing intervals.
#pragma once

#include "netfmt/bytes.h"
#include "scheduler/message.h"

#include <stdbool.h>

typedef struct {
    bool is_on, is_in_place, is_showing;
    double next, last; // seconds since the start
    uint64_t last_substitutions;
} engine_progress;

// Unless it is asked for, it shows only on a terminal, and only once the run has proved long.
void engine_progress_init(engine_progress *progress, bool is_asked_for);
static inline bool engine_progress_is_due(const engine_progress *progress, double elapsed) {
    return progress->is_on && elapsed >= progress->next;
}
// `found` says what the run has so far.
void engine_progress_update(engine_progress *progress, double elapsed, const sched_counts *totals, uint64_t workers,
                            netfmt_bytes found);
// Writes a line after the time, whether or not the progress is on. It has its line feed.
void engine_progress_announce(engine_progress *progress, double elapsed, netfmt_bytes line);
// Before anything else is written to the terminal.
void engine_progress_erase(engine_progress *progress);

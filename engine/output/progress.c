#include "engine/output/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

// In seconds.
static const double LONG_RUN = 2, FIRST_LINE = 0.5, TERMINAL_INTERVAL = 0.5, LOG_INTERVAL = 1;
static const double LOG_GROWTH = 0.05;

static const char ERASE_LINE[] = "\r\033[K";

void engine_progress_init(engine_progress *progress, bool is_asked_for) {
    // A job in the background leaves the terminal to the shell.
    const bool is_in_place = tcgetpgrp(STDERR_FILENO) == getpgrp();
    *progress = (engine_progress){
        .is_on = is_asked_for || is_in_place,
        .is_in_place = is_in_place,
        .next = is_asked_for ? FIRST_LINE : LONG_RUN,
    };
}

#define TIME_FORMAT "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64
#define TIME_OF(elapsed) (uint64_t)(elapsed) / 3600, (uint64_t)(elapsed) / 60 % 60, (uint64_t)(elapsed) % 60

void engine_progress_announce(engine_progress *progress, double elapsed, netfmt_bytes line) {
    engine_progress_erase(progress);
    fprintf(stderr, TIME_FORMAT "  %.*s", TIME_OF(elapsed), (int)line.length, (const char *)line.data);
}

void engine_progress_update(engine_progress *progress, double elapsed, const sched_counts *totals, uint64_t workers,
                            netfmt_bytes found) {
    const uint64_t done =
        totals->substitutions > progress->last_substitutions ? totals->substitutions - progress->last_substitutions : 0;
    fprintf(stderr, "%s" TIME_FORMAT "  %.*s  %.1fM substitutions/s  %" PRIu64 " of %" PRIu64 " workers busy%s",
            progress->is_in_place ? ERASE_LINE : "", TIME_OF(elapsed), (int)found.length, (const char *)found.data,
            1e-6 * (double)done / (elapsed - progress->last), totals->busy_workers, workers,
            progress->is_in_place ? "" : "\n");
    progress->is_showing = progress->is_in_place;
    progress->last = elapsed;
    progress->last_substitutions += done;
    progress->next = elapsed + (progress->is_in_place ? TERMINAL_INTERVAL : LOG_INTERVAL + LOG_GROWTH * elapsed);
}

void engine_progress_erase(engine_progress *progress) {
    if (progress->is_showing) fputs(ERASE_LINE, stderr);
    progress->is_showing = false;
}

#include "engine/commands/prepare.h"

#include "engine/base/clock.h"
#include "engine/base/signals.h"
#include "engine/job/load.h"
#include "engine/job/paths.h"
#include "engine/rank/driver.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// Twice the 90 s for which Linux's NFSv4 server keeps the locks of a silent client.
enum { LOCK_WAIT_SECONDS = 180 };

static const double LOCK_POLL_SECONDS = 0.1;

int64_t engine_test_setting(const char *variable) {
    const char *text = getenv(variable);
    const int64_t number = text ? strtoll(text, NULL, 10) : 0;
    return number > 0 ? number : 0;
}

// False if the lock is still held.
static bool await_dump(const char *path) {
    const int64_t forced = engine_test_setting("AMNO_TEST_LOCK_WAIT"), seconds = forced ? forced : LOCK_WAIT_SECONDS;
    fprintf(stderr, "amno: the dump %s is locked by another run; waiting up to %" PRId64 " s\n", path, seconds);
    for (const double deadline = engine_now() + (double)seconds; engine_now() < deadline;) {
        engine_nap(LOCK_POLL_SECONDS);
        if (!netfmt_dump_is_locked(path)) return true;
    }
    return false;
}

typedef struct {
    engine_job *job;
    const engine_options *options;
    engine_status status;
} loading;

static void load(void *context) {
    loading *self = context;
    self->status = engine_job_load(self->job, self->options);
    const char *dump = self->status == ENGINE_SUCCESS && self->options->resume ? self->job->dump_path : NULL;
    if (!dump || !netfmt_dump_is_locked(dump) || !await_dump(dump)) return;
    // The holder may have been alive, and saved again.
    engine_job_free(self->job);
    *self->job = (engine_job){0};
    self->status = engine_job_load(self->job, self->options);
}

engine_status engine_prepare_job(engine_job *job, const engine_options *options, double started) {
    loading *task = netfmt_duplicate(&(loading){.job = job, options}, 1, sizeof *task);
    if (!engine_finish_by(options->time_limit > 0 ? started + options->time_limit : HUGE_VAL, load, task)) {
        if (!options->leg)
            fprintf(stderr, "amno: stopped %s while loading; no file was changed\n",
                    engine_is_signalled() ? "by a signal" : "at the time limit (--time-limit)");
        return ENGINE_INCOMPLETE;
    }
    const engine_status status = task->status;
    free(task);
    return status == ENGINE_SUCCESS ? engine_check_paths(job, options) : status;
}

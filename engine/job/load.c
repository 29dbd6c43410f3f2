#include "engine/job/load.h"

#include "engine/base/console.h"
#include "engine/base/replacement.h"
#include "engine/job/checkpoint.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void take_paths(engine_job *job, const engine_options *options) {
    if (options->dump) {
        free(job->dump_path);
        job->dump_path = netfmt_duplicate(options->dump, strlen(options->dump) + 1, 1);
    }
    job->checkpoint_path = options->checkpoint ? options->checkpoint : options->resume;
    if (options->checkpoint_every > 0) job->checkpoint_every = options->checkpoint_every;
    job->settings.has_dump = job->dump_path != NULL;
    job->settings.has_checkpoint = job->checkpoint_path != NULL;
}

static engine_status compile(engine_job *job, const engine_options *options) {
    netfmt_flogol_request request = engine_request_of(options);
    request.table_paths = &job->table_paths;
    netfmt_buffer diagnostics = {0};
    job->grammar = netfmt_flogol_load(&request, &diagnostics);
    engine_report(&diagnostics);
    if (!job->grammar) return ENGINE_FAILURE;
    job->mark.run_id = options->run_id;
    if (!options->run_id && getentropy(&job->mark.run_id, sizeof job->mark.run_id) != 0)
        return engine_fail(ENGINE_FAILURE, "cannot choose a number for the run: %s", strerror(errno));
#define X(name, type, most) job->settings.name = (type)options->name;
    ENGINE_SETTINGS(X)
#undef X
    if (options->sort && !options->count && !engine_goal_output(&job->settings)) {
        job->settings.first = options->limit;
        job->settings.limit = 0;
    }
    const uint32_t outputs = netfmt_signature_of(job->grammar).outputs;
    if (engine_goal_output(&job->settings) <= outputs) return ENGINE_SUCCESS;
    return engine_fail(ENGINE_USAGE, "--%s %u names no output: the query has %u",
                       options->minimize ? "minimize" : "maximize", engine_goal_output(&job->settings), outputs);
}

// The name of an option that was given with another value than the checkpoint's, or NULL.
static const char *changed_option(const engine_settings *settings, const engine_options *options) {
#define X(name, type, most) \
    if (engine_option_is_given(options, #name) && settings->name != (type)options->name) return #name;
    ENGINE_SETTINGS(X)
#undef X
    return options->dump && !settings->has_dump ? "dump" : NULL;
}

static engine_status resume(engine_job *job, const engine_options *options) {
    netfmt_buffer error = {0};
    // The dump is beside the file itself. The link that stands for a pipe leads to no name.
    char *target = engine_follow_links(options->resume);
    const bool is_read = engine_checkpoint_read(access(target, F_OK) == 0 ? target : options->resume, job, &error);
    free(target);
    if (!is_read) return engine_fail_with(ENGINE_FAILURE, &error);
    if (engine_option_is_given(options, "run-id") && options->run_id != job->mark.run_id) {
        return engine_fail(ENGINE_USAGE, "%s belongs to another run; give each run its own dump and checkpoint",
                           options->resume);
    }
    const char *changed = changed_option(&job->settings, options);
    if (!changed) return ENGINE_SUCCESS;
    return engine_fail(ENGINE_USAGE, "--%s cannot change on resuming: %s keeps the options of its run", changed,
                       options->resume);
}

engine_status engine_job_load(engine_job *job, const engine_options *options) {
    const engine_status status = options->resume ? resume(job, options) : compile(job, options);
    if (status == ENGINE_SUCCESS) take_paths(job, options);
    return status;
}

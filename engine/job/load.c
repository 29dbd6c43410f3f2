#include "engine/job/load.h"

#include "engine/base/console.h"
#include "engine/base/replacement.h"
#include "engine/job/checkpoint.h"
#include "netfmt/datalog/remember.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// The first bytes of a path, and an ending.
static char *new_path(const char *path, size_t length, const char *ending) {
    netfmt_buffer text = {0};
    netfmt_put(&text, path, length);
    netfmt_put(&text, ending, strlen(ending) + 1);
    return (char *)text.items;
}

static void take_paths(engine_job *job, const engine_options *options) {
    engine_settings *settings = &job->settings;
    job->checkpoint_path = options->checkpoint ? options->checkpoint : options->resume;
    if (options->dump && (job->checkpoint_path || !settings->has_text)) {
        free(job->dump_path);
        job->dump_path = new_path(options->dump, strlen(options->dump), settings->has_text ? ENGINE_DUMP_ENDING : "");
    }
    if (options->command == ENGINE_LAUNCH && options->checkpoint && !options->resume &&
        !engine_needs_no_dump(options)) {
        settings->has_spool = true;
        job->dump_path = new_path(job->checkpoint_path, strlen(job->checkpoint_path), ENGINE_SPOOL_ENDING);
    }
    if (settings->has_text)
        job->text_path = options->dump
                             ? new_path(options->dump, strlen(options->dump), "")
                             : new_path(job->dump_path, strlen(job->dump_path) - strlen(ENGINE_DUMP_ENDING), "");
    if (options->checkpoint_every > 0) job->checkpoint_every = options->checkpoint_every;
    settings->has_dump = job->dump_path != NULL;
    settings->has_checkpoint = job->checkpoint_path != NULL;
    settings->shows_improvements = options->improvements;
}

static void note_input(engine_job *job, const char *path) {
    char *absolute = realpath(path, NULL);
    if (absolute) netfmt_put(&job->input_paths, absolute, strlen(absolute) + 1);
    free(absolute);
}

static engine_status compile(engine_job *job, const engine_options *options) {
    netfmt_flogol_request request = engine_request_of(options);
    netfmt_buffer tables = {0}, diagnostics = {0};
    request.table_paths = &tables;
    job->grammar = netfmt_flogol_load(&request, &diagnostics);
    engine_report(&diagnostics);
    for (size_t at = 0; at < tables.count; at += strlen((const char *)tables.items + at) + 1)
        note_input(job, (const char *)tables.items + at);
    free(tables.items);
    if (!job->grammar) return ENGINE_FAILURE;
    for (size_t i = 0; i < job->grammar->sources.count; i++) note_input(job, job->grammar->sources.items[i].name);
    job->mark.run_id = options->run_id;
    if (!options->run_id && getentropy(&job->mark.run_id, sizeof job->mark.run_id) != 0)
        return engine_fail(ENGINE_FAILURE, "cannot choose a number for the run: %s", strerror(errno));
    job->settings = engine_settings_of(options);
    netfmt_remember_cycles(job->grammar, !engine_machine_options(&job->settings).drops_repeats);
    const netfmt_signature signature = netfmt_signature_of(job->grammar);
    const uint32_t objective = netfmt_stray_place(&job->settings.objectives, signature.outputs);
    if (objective != NETFMT_NONE)
        return engine_fail(ENGINE_USAGE, "--%s %u names no output: the query has %u",
                           options->minimize.count ? "minimize" : "maximize", objective, signature.outputs);
    return engine_check_order(options, signature);
}

static bool are_same(const netfmt_places *one, const netfmt_places *other) {
    return memcmp(one, other, sizeof *one) == 0;
}

// The name of an option that was given with another value than the checkpoint's, or NULL.
static const char *changed_option(const engine_settings *kept, const engine_options *options) {
    const engine_settings given = engine_settings_of(options);
    const bool has_same_goal = given.goal == kept->goal && are_same(&given.objectives, &kept->objectives);
    const struct {
        const char *name;
        bool is_same;
    } rows[] = {
        {"search", given.search == kept->search},
        {"select", given.select == kept->select},
        {"minimize", has_same_goal},
        {"maximize", has_same_goal},
        {"limit", options->limit == kept->limit + kept->first},
        {"count", kept->count},
        {"all", kept->all},
        {"sort", kept->sort},
        {"order-by", are_same(&given.order_by, &kept->order_by)},
        {"format", given.format == kept->format},
        {"header", kept->header},
        {"dump", kept->has_dump && !kept->has_spool},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (!rows[i].is_same && engine_option_is_given(options, rows[i].name)) return rows[i].name;
    return NULL;
}

engine_status engine_check_order(const engine_options *options, netfmt_signature signature) {
    const uint32_t width = signature.inputs + signature.outputs, place = netfmt_stray_place(&options->order_by, width);
    if (place == NETFMT_NONE) return ENGINE_SUCCESS;
    return engine_fail(ENGINE_USAGE, "--order-by %u names no place: an answer has %u inputs and outputs", place, width);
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
    if (job->settings.has_spool && options->command != ENGINE_LAUNCH && !options->leg)
        return engine_fail(ENGINE_USAGE, "%s is of a run that prints its answers; go on with 'amno launch --resume'",
                           options->resume);
    if (job->settings.has_text && options->dump && !engine_settings_of(options).has_text)
        return engine_fail(ENGINE_USAGE,
                           "%s is of a run that writes text, so -o names that file, such as out.csv; "
                           "its dump must then be out.csv" ENGINE_DUMP_ENDING,
                           options->resume);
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

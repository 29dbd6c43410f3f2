#include "engine/commands/launch.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/shell.h"
#include "engine/base/signals.h"
#include "engine/cluster/launcher.h"
#include "engine/commands/prepare.h"
#include "engine/job/paths.h"
#include "engine/launch/files.h"
#include "engine/launch/leg.h"
#include "engine/launch/probe.h"
#include "netfmt/text.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TRIES = 5, NOT_RUN = 127 };

// In seconds. The timeout grows with the ranks, so that the launcher carries a few thousand beats in a second at most.
static const double HANG_TIMEOUT = 20, TIMEOUT_FOR_A_RANK = 2e-3, LEAST_PROBE_TIMEOUT = 10, SHORTEST_LEG = 1e-3;

typedef struct {
    engine_options options; // with a checkpoint
    double started, timeout;
    engine_starter starter;
    engine_hosts hosts; // none for this host, or until a leg in an allocation fails
    uint32_t ranks;
    engine_job job;
    engine_spool spool;
    uint32_t legs, fruitless; // the second are the last failures, which no save has come between
    bool has_work_done;       // in the checkpoint
    bool is_over;
} launch;

static engine_status read_hostfile(launch *self) {
    const char *path = self->options.hostfile;
    netfmt_buffer text = {0}, diagnostics = {0};
    if (!netfmt_read_file(path, &text))
        netfmt_put_format(&diagnostics, "amno: error: cannot read %s: %s\n", path, strerror(errno));
    const bool is_read = diagnostics.count == 0 && engine_parse_hosts(&text, path, &self->hosts, &diagnostics);
    engine_report(&diagnostics);
    free(text.items);
    return is_read ? ENGINE_SUCCESS : ENGINE_FAILURE;
}

static engine_status find_hosts(launch *self) {
    const engine_options *options = &self->options;
    netfmt_buffer error = {0};
    if (engine_find_launcher().least_tasks > 1) {
        netfmt_put_text(&error, "launch starts the ranks itself: run it without mpirun or srun");
        return engine_refuse_tasks(&error);
    }
    if (!engine_starter_init(&self->starter, options->passed, &error)) return engine_fail_with(ENGINE_FAILURE, &error);
    if (options->hostfile && read_hostfile(self) != ENGINE_SUCCESS) return ENGINE_FAILURE;
    const uint64_t hosts = self->hosts.count ? self->hosts.count : self->starter.slurm_nodes;
    self->ranks = (uint32_t)(options->ranks ? options->ranks : hosts ? hosts : 1);
    self->timeout = options->hang_timeout > 0 ? options->hang_timeout : HANG_TIMEOUT + TIMEOUT_FOR_A_RANK * self->ranks;
    engine_spread_ranks(&self->hosts, self->ranks);
    return ENGINE_SUCCESS;
}

static double time_left(const launch *self) {
    return self->options.time_limit - (engine_now() - self->started);
}

// The checkpoint keeps the rest, or they are given anew for each leg.
static bool is_passed_on(const launch *self, const engine_given_option *given) {
    static const char *const own[] = {"checkpoint", "resume", "run-id", "stats-json", "time-limit", "hang-timeout"};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (strcmp(given->name, own[i]) == 0) return false;
    if (strcmp(given->name, "force") == 0) return self->options.resume && self->legs == 1;
    return given->commands & ENGINE_RESUME && (self->options.resume || strcmp(given->name, "dump") != 0);
}

static engine_words arguments_of_leg(const launch *self, const char *leg, const char *statistics) {
    engine_words words = {0};
    char *checkpoint = realpath(self->job.checkpoint_path, NULL);
    engine_add_word(&words, "--resume=%s", checkpoint ? checkpoint : self->job.checkpoint_path);
    free(checkpoint);
    engine_add_word(&words, "--run-id=%" PRIu64, self->job.mark.run_id);
    engine_add_word(&words, "--leg=%s", leg);
    engine_add_word(&words, "--hang-timeout=%f", self->timeout);
    if (self->options.stats_json) engine_add_word(&words, "--stats-json=%s", statistics);
    const double left = time_left(self);
    if (self->options.time_limit > 0)
        engine_add_word(&words, "--time-limit=%f", left > SHORTEST_LEG ? left : SHORTEST_LEG);
    for (size_t i = 0; i < self->options.given.count; i++) {
        const engine_given_option *given = &self->options.given.items[i];
        if (is_passed_on(self, given))
            engine_add_word(&words, "--%s%s%s", given->name, given->value ? "=" : "", given->value ? given->value : "");
    }
    return words;
}

static engine_status pass_on_results(launch *self, const char *leg, const char *statistics, engine_status status) {
    engine_spool_copy(&self->spool, leg);
    netfmt_buffer text = {0};
    if (netfmt_read_file(statistics, &text) &&
        engine_write_report(ENGINE_STATISTICS, self->options.stats_json, self->options.force, netfmt_bytes_of(&text)) !=
            ENGINE_SUCCESS)
        status = ENGINE_FAILURE;
    free(text.items);
    return status;
}

static engine_leg_outcome run_leg(launch *self) {
    engine_leg_outcome outcome = {.has_ended = true, .status = ENGINE_FAILURE};
    netfmt_buffer error = {0}, name = {0};
    char *leg = engine_create_leg_file(self->job.checkpoint_path, &error);
    if (leg) {
        self->legs++;
        netfmt_put_format(&name, "%s.json%c", leg, 0);
        const char *statistics = (const char *)name.items;
        const engine_words arguments = arguments_of_leg(self, leg, statistics);
        const engine_layout layout = {self->hosts.items, self->hosts.count, self->ranks, false};
        engine_child launcher;
        if (engine_start_tasks(&self->starter, layout, &arguments, &launcher, &error))
            outcome = engine_watch_leg(&launcher, self->ranks, self->timeout, &self->spool);
        while (engine_spool_print(&self->spool)) continue;
        if (outcome.has_ended) outcome.status = pass_on_results(self, leg, statistics, outcome.status);
        unlink(leg);
        unlink(statistics);
        free(arguments.items);
    }
    engine_fail_with(ENGINE_FAILURE, &error);
    free(leg);
    free(name.items);
    return outcome;
}

static void tell_of_failure(const launch *self, const engine_leg_outcome *outcome) {
    netfmt_buffer text = {0};
    netfmt_put_text(&text, "amno: ");
    netfmt_put(&text, outcome->silence.items, outcome->silence.count);
    if (outcome->silence.count == 0)
        netfmt_put_format(&text, "%s: %s ended with status %d", outcome->was_heard ? "a rank died" : "no rank began",
                          basename(self->starter.launcher), outcome->launcher_status);
    netfmt_put_format(&text, "; up to %.1f s of work since the last save is lost\n", outcome->unsaved_seconds);
    engine_report(&text);
}

// No host gets more ranks than one had before. False if that changes nothing.
static bool drop_lost_hosts(launch *self) {
    engine_hosts *hosts = &self->hosts;
    if (hosts->count == 0 && self->starter.slurm_nodes > 1 && engine_list_slurm_nodes(hosts))
        engine_spread_ranks(hosts, self->ranks);
    uint64_t most = 0;
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].ranks > most) most = hosts->items[i].ranks;
    netfmt_buffer names = {0};
    const double timeout = self->timeout > LEAST_PROBE_TIMEOUT ? self->timeout : LEAST_PROBE_TIMEOUT;
    engine_drop_lost_hosts(&self->starter, hosts, timeout, &names);
    if (names.count == 0) return false;
    fprintf(stderr, "amno: lost, as no task can be started there: %.*s\n", (int)names.count, (const char *)names.items);
    free(names.items);
    if (self->ranks > most * hosts->count) self->ranks = (uint32_t)(most * hosts->count);
    engine_spread_ranks(hosts, self->ranks);
    return true;
}

// ENGINE_SUCCESS if another leg is to follow.
static engine_status recover(launch *self, const engine_leg_outcome *outcome) {
    const bool is_late = self->options.time_limit > 0 && time_left(self) <= 0;
    if (!outcome->was_heard && outcome->launcher_status == NOT_RUN) return ENGINE_FAILURE;
    if (outcome->launcher_status != 0 || outcome->silence.count || !(is_late || engine_is_signalled()))
        tell_of_failure(self, outcome);
    self->fruitless = outcome->has_advanced ? 0 : self->fruitless + 1;
    if (!is_late && engine_spool_is_open(&self->spool) && drop_lost_hosts(self)) self->fruitless = 0;
    if (is_late || engine_is_signalled() || !engine_spool_is_open(&self->spool)) return ENGINE_INCOMPLETE;
    if (self->ranks == 0) return engine_fail(ENGINE_FAILURE, "no host is left");
    if (self->fruitless == MOST_TRIES)
        return engine_fail(ENGINE_FAILURE, "%d tries in a row made no progress", MOST_TRIES);
    netfmt_buffer error = {0};
    if (self->job.dump_path && !engine_reclaim_dump(self->job.dump_path, &error))
        return engine_fail_with(ENGINE_FAILURE, &error);
    fprintf(stderr, "amno: resuming on %" PRIu32 " rank%s\n", self->ranks, self->ranks == 1 ? "" : "s");
    return ENGINE_SUCCESS;
}

static engine_status run_legs(launch *self) {
    for (engine_status status = ENGINE_SUCCESS; engine_spool_is_open(&self->spool);) {
        const engine_leg_outcome outcome = run_leg(self);
        self->has_work_done |= outcome.has_advanced || outcome.is_final;
        self->is_over = outcome.has_ended && outcome.is_final && outcome.status != ENGINE_FAILURE;
        status = outcome.has_ended ? outcome.status : recover(self, &outcome);
        free(outcome.silence.items);
        if (status == ENGINE_INCOMPLETE && (!outcome.has_ended || (engine_is_signalled() && !outcome.is_final)))
            fprintf(stderr, "amno: stopped %s; the last checkpoint holds\n",
                    engine_is_signalled() ? "by a signal" : "before the end");
        if (outcome.has_ended || status != ENGINE_SUCCESS) return status;
    }
    return ENGINE_INCOMPLETE;
}

static engine_status conclude(launch *self, engine_status status, bool is_disposable) {
    const engine_sink *sink = &self->spool.sink;
    if (sink->has_failed) status = engine_fail_with(ENGINE_FAILURE, &self->spool.sink.error);
    // Ctrl-C ends the reader of a pipeline too, which says nothing of what the user wants.
    const bool is_unwanted = sink->has_lost_reader && is_disposable && !engine_is_signalled();
    const bool owes_results =
        sink->has_lost_reader && !is_unwanted && (self->job.settings.has_spool || !self->job.dump_path);
    if (is_unwanted && status == ENGINE_INCOMPLETE) status = ENGINE_SUCCESS;
    if (owes_results && status == ENGINE_SUCCESS) status = ENGINE_INCOMPLETE;
    const bool is_over = status == ENGINE_SUCCESS || (self->is_over && !sink->has_failed && !owes_results) ||
                         (is_disposable && !self->has_work_done);
    engine_spool_close(&self->spool, is_over);
    if (is_over) {
        engine_remove_saved(&self->job);
        return status;
    }
    netfmt_buffer text = {0};
    netfmt_put_text(&text, "amno: to go on: amno launch --resume ");
    engine_put_shell_word(&text, self->job.checkpoint_path);
    if (self->options.ranks) netfmt_put_format(&text, " --ranks %" PRIu64, self->options.ranks);
    if (self->options.hostfile) netfmt_put_text(&text, " --hostfile ");
    if (self->options.hostfile) engine_put_shell_word(&text, self->options.hostfile);
    for (size_t i = 0; i < self->options.passed.count; i++) {
        netfmt_put_text(&text, i ? " " : " -- ");
        engine_put_shell_word(&text, self->options.passed.items[i]);
    }
    netfmt_put_text(&text, "\n");
    engine_report(&text);
    return status;
}

// A run is disposable if the user has named none of its files.
static engine_status run(launch *self, bool is_disposable) {
    engine_status status = engine_prepare_job(&self->job, &self->options, self->started);
    if (status == ENGINE_INCOMPLETE) _Exit((int)status);
    if (status != ENGINE_SUCCESS) return status;
    // A checkpoint holds the tables, and the user has not chosen where this one lies.
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    if (!is_disposable) umask(mask);
    if (!self->options.resume) status = engine_create_files(&self->job, &self->options);
    if (status == ENGINE_SUCCESS) {
        engine_lighten_job(&self->job);
        engine_spool_open(&self->spool, &self->job, &self->options, is_disposable);
    }
    umask(mask);
    return status == ENGINE_SUCCESS ? conclude(self, run_legs(self), is_disposable) : status;
}

engine_status engine_launch(const engine_options *options, double started) {
    engine_catch_signals();
    signal(SIGCHLD, SIG_DFL);
    launch self = {.options = *options, .started = started};
    engine_status status = find_hosts(&self);
    char *checkpoint = NULL;
    if (!options->checkpoint && !options->resume)
        self.options.checkpoint = checkpoint =
            engine_choose_checkpoint(options, self.hosts.count || self.starter.slurm_nodes);
    if (status == ENGINE_SUCCESS) status = run(&self, checkpoint && !options->dump);
    engine_job_free(&self.job);
    engine_hosts_free(&self.hosts);
    engine_starter_free(&self.starter);
    free(checkpoint);
    return status;
}

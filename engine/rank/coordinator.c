#include "engine/rank/coordinator.h"

#include "engine/base/console.h"
#include "engine/base/replacement.h"
#include "engine/base/resources.h"
#include "engine/base/shell.h"
#include "engine/job/backlog.h"
#include "engine/rank/driver.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static const double TENDING_INTERVAL = 0.25;
// Finding a line to quote takes a pass over its source, so later warnings give their position alone.
enum { QUOTED_WARNINGS = 100 };

void engine_keeper_init(engine_keeper *keeper, const engine_options *options, const engine_job *job, engine_crew *crew,
                        double started) {
    *keeper = (engine_keeper){.options = options, .job = job, .crew = crew, .started = started};
    keeper->sink = (engine_sink){.settings = &job->settings, .budget = crew->budget, .room = crew->answers_wanted};
    engine_progress_init(&keeper->progress, options->progress);
    if (options->trace && !options->progress) keeper->progress.is_on = false;
}

static void fail(engine_keeper *keeper, netfmt_buffer *message) {
    engine_progress_erase(&keeper->progress);
    keeper->has_failed = true;
    engine_fail_with(ENGINE_FAILURE, message);
    engine_crew_stop(keeper->crew, SCHED_ERROR);
}

static void heed_sink(engine_keeper *keeper) {
    engine_sink *sink = &keeper->sink;
    if (sink->error.count > 0) fail(keeper, &sink->error);
    if (sink->has_lost_reader) engine_crew_stop(keeper->crew, SCHED_LIMIT);
    if (!sink->lacks_memory) return;
    sink->lacks_memory = false;
    const engine_note note = engine_plain_note(ENGINE_NO_MEMORY, "no memory is left for the answers that --sort keeps");
    engine_crew_tell(keeper->crew, &note);
}

static engine_ledger ledger_of(engine_keeper *keeper, const sched_counts *totals) {
    const engine_ledger *before = &keeper->job->before;
    const uint64_t wanted = keeper->crew->answers_wanted;
    engine_ledger ledger = {
        .answers = before->answers + (totals->answers < wanted ? totals->answers : wanted),
        .substitutions = before->substitutions + totals->substitutions,
        .milliseconds = before->milliseconds + (uint64_t)(1e3 * (engine_now() - keeper->started)),
        .is_undecided = before->is_undecided || keeper->is_undecided,
    };
    ledger.has_best = engine_crew_copy_best(keeper->crew, &ledger.best) > 0;
    return ledger;
}

void engine_keeper_take_saved(engine_keeper *keeper, netfmt_bytes records) {
    if (!keeper->draft) {
        keeper->draft = engine_checkpoint_begin(keeper->job);
        keeper->saved_sum = 0;
    }
    engine_checkpoint_add(keeper->draft, records);
    for (netfmt_reader reader = netfmt_reader_of(records); netfmt_remaining(&reader);) {
        const uint64_t tag = netfmt_get_unsigned(&reader);
        keeper->saved_sum += engine_hash_of_saved(tag, netfmt_get_bytes(&reader));
    }
}

static void take_record(void *keeper, netfmt_bytes record) {
    engine_keeper_take_saved(keeper, record);
}

// As if each worker held as much as those of this rank.
static uint64_t job_memory(const engine_keeper *keeper) {
    return engine_resident_memory() / keeper->crew->size * keeper->job_workers;
}

static void note_save(engine_keeper *keeper, bool is_measured) {
    const double now = engine_now();
    keeper->cadence =
        (engine_cadence){now - keeper->started, now - keeper->held_since, job_memory(keeper), is_measured};
    keeper->held_since = -1;
}

// Finding the size of the process takes some microseconds, so that waits for a time of tending.
static bool is_save_due(const engine_keeper *keeper, double now) {
    const engine_job *job = keeper->job;
    const double elapsed = now - keeper->started;
    if (!job->checkpoint_path || keeper->held_since >= 0) return false;
    if (job->checkpoint_every > 0) return elapsed - keeper->cadence.ended >= job->checkpoint_every;
    return now >= keeper->next_tending && engine_is_save_due(&keeper->cadence, elapsed, job_memory(keeper));
}

// The dump reaches the disk first, so that no checkpoint counts an answer which a power cut could take.
static void commit(engine_keeper *keeper, const sched_counts *totals) {
    if (!keeper->draft) engine_keeper_take_saved(keeper, (netfmt_bytes){0});
    netfmt_buffer error = {0};
    netfmt_dump_mark mark = {.run_id = keeper->job->mark.run_id};
    engine_ledger ledger = ledger_of(keeper, totals);
    if (keeper->has_failed || (keeper->sink.dump && !netfmt_dump_sync(keeper->sink.dump, &mark, &error))) {
        engine_checkpoint_abandon(keeper->draft);
        keeper->sink.has_failed = true;
    } else if (engine_checkpoint_commit(keeper->draft, &ledger, mark, &error) && keeper->sink.dump) {
        netfmt_dump_note_save(keeper->sink.dump);
    }
    keeper->draft = NULL;
    if (error.count > 0) fail(keeper, &error);
    free(ledger.best.items);
}

static bool create_dump(engine_keeper *keeper, netfmt_buffer *error) {
    const engine_options *options = keeper->options;
    netfmt_dump_header header = {
        .run_id = keeper->job->mark.run_id,
        .started = (uint64_t)time(NULL),
        .release = AMNO_VERSION,
        .program = options->file,
        .arguments = options->words.items,
        .argument_count = options->words.count,
        .signature = netfmt_signature_of(keeper->job->grammar),
    };
    keeper->sink.dump = netfmt_dump_create(keeper->job->dump_path, &header, options->force, error);
    return keeper->sink.dump != NULL;
}

static bool open_files(engine_keeper *keeper, netfmt_answer_visitor *recall, void *context, netfmt_buffer *error) {
    const engine_options *options = keeper->options;
    const engine_job *job = keeper->job;
    if (!job->dump_path) return true;
    if (!options->resume) return create_dump(keeper, error);
    keeper->sink.dump = netfmt_dump_reopen(job->dump_path, job->mark, options->force, recall, context, error);
    return keeper->sink.dump != NULL;
}

engine_status engine_keeper_open(engine_keeper *keeper, netfmt_answer_visitor *recall, void *context) {
    const engine_job *job = keeper->job;
    netfmt_buffer error = {0};
    if (!open_files(keeper, recall, context, &error)) return engine_fail_with(ENGINE_FAILURE, &error);
    const netfmt_bytes bundles = netfmt_bytes_of(&job->bundles);
    keeper->given_sum = keeper->options->resume ? job->saved_sum : engine_hash_of_saved(ENGINE_RECORD_BUNDLES, bundles);
    keeper->held_since = engine_now();
    // A first checkpoint shows at once whether one can be written, and lets a job that is killed early be resumed.
    if (job->checkpoint_path && job->checkpoint_path != keeper->options->resume) {
        engine_saver saver = {.take = take_record, keeper};
        engine_saver_add(&saver, bundles);
        engine_backlog_save(job->backlog, &saver);
        engine_saver_finish(&saver);
        commit(keeper, &(sched_counts){0});
    }
    if (job->checkpoint_path) note_save(keeper, false);
    if (keeper->has_failed) {
        engine_sink_close(&keeper->sink, NULL);
        free(keeper->sink.error.items);
        return ENGINE_FAILURE;
    }
    for (netfmt_reader reader = netfmt_reader_of(bundles); netfmt_remaining(&reader);) {
        engine_crew_put(keeper->crew, netfmt_get_bytes(&reader));
    }
    return ENGINE_SUCCESS;
}

void engine_keeper_take_results(engine_keeper *keeper, netfmt_bytes batch) {
    if (keeper->progress.is_showing && !keeper->sink.dump && isatty(STDOUT_FILENO)) {
        engine_progress_erase(&keeper->progress);
    }
    engine_sink_take(&keeper->sink, batch);
    heed_sink(keeper);
}

void engine_keeper_take_note(engine_keeper *keeper, const engine_note *note) {
    netfmt_buffer message = {0}, text = {0};
    netfmt_put(&message, note->content.data, note->content.length);
    NETFMT_PUSH(message, '\0');
    const bool is_warning = note->kind == ENGINE_WARNING || note->kind == ENGINE_UNDECIDED;
    const char *severity = is_warning ? "warning" : "error";
    if (note->position.source < keeper->job->grammar->sources.count) {
        netfmt_source source = keeper->job->grammar->sources.items[note->position.source];
        if (is_warning && ++keeper->warning_count > QUOTED_WARNINGS) source.text.length = 0;
        netfmt_put_diagnostic_in(&text, &source, note->position.line, note->position.column, severity,
                                 (const char *)message.items);
    } else {
        netfmt_put_format(&text, "amno: %s: %s\n", severity, (const char *)message.items);
    }
    free(message.items);
    keeper->is_undecided |= note->kind == ENGINE_UNDECIDED;
    keeper->has_failed |= note->kind == ENGINE_ERROR;
    // The search may yet finish, or reach its limit, while the job is stopping.
    if (note->kind == ENGINE_NO_MEMORY) engine_move(&keeper->memory_message, &text);
    if (text.count > 0) engine_progress_erase(&keeper->progress);
    engine_report(&text);
}

void engine_keeper_tend(engine_keeper *keeper, sched_census *census, double now) {
    sched_counts totals = sched_census_totals(census);
    const double elapsed = now - keeper->started, time_limit = keeper->options->time_limit;
    if (time_limit > 0 && elapsed >= time_limit) engine_crew_stop(keeper->crew, SCHED_TIME);
    if (totals.answers >= keeper->crew->answers_wanted) engine_crew_stop(keeper->crew, SCHED_LIMIT);
    if (sched_census_has_gathered(census)) {
        commit(keeper, &totals);
        note_save(keeper, true);
        if (keeper->has_failed) sched_census_stop(census, SCHED_ERROR);
        sched_census_confirm_save(census);
    } else if (is_save_due(keeper, now)) {
        keeper->held_since = now;
        sched_census_request_save(census);
    }
    if (now >= keeper->next_tending) {
        keeper->next_tending = now + TENDING_INTERVAL;
        engine_sink_tend(&keeper->sink);
        heed_sink(keeper);
    }
    if (totals.answers > keeper->crew->answers_wanted) totals.answers = keeper->crew->answers_wanted;
    totals.answers += keeper->job->before.answers;
    engine_progress_update(&keeper->progress, elapsed, &totals, keeper->job_workers);
}

static netfmt_outcome outcome_of(const engine_keeper *keeper, sched_stop stop, const sched_counts *totals) {
    if (keeper->has_failed) return NETFMT_OUTCOME_ERROR;
    if (stop == SCHED_LIMIT || totals->answers >= keeper->crew->answers_wanted) return NETFMT_OUTCOME_LIMIT;
    if (totals->holders == 0) {
        return keeper->is_undecided || keeper->job->before.is_undecided ? NETFMT_OUTCOME_UNDECIDED
                                                                        : NETFMT_OUTCOME_FINISHED;
    }
    if (stop == SCHED_MEMORY) return NETFMT_OUTCOME_MEMORY;
    return stop == SCHED_SIGNAL ? NETFMT_OUTCOME_SIGNAL : NETFMT_OUTCOME_TIME;
}

engine_status engine_status_of(netfmt_outcome outcome) {
    if (outcome == NETFMT_OUTCOME_ERROR) return ENGINE_FAILURE;
    return outcome == NETFMT_OUTCOME_FINISHED || outcome == NETFMT_OUTCOME_LIMIT ? ENGINE_SUCCESS : ENGINE_INCOMPLETE;
}

static void write_best(engine_keeper *keeper, engine_ledger *ledger) {
    engine_sieve sieve;
    engine_sieve_init(&sieve, keeper->job, &(engine_world){.size = 1}, NULL);
    engine_sieve_deliver(&sieve, netfmt_bytes_of(&ledger->best));
    engine_sink_take(&keeper->sink, netfmt_bytes_of(&sieve.results));
    engine_sieve_free(&sieve);
    ledger->answers = 1;
}

static void explain_stop(engine_keeper *keeper, netfmt_outcome outcome, netfmt_buffer *text) {
    const engine_job *job = keeper->job;
    if (outcome == NETFMT_OUTCOME_MEMORY) engine_move(text, &keeper->memory_message);
    const char *cause = "by a signal";
    if (outcome == NETFMT_OUTCOME_TIME) cause = "at the time limit (--time-limit)";
    if (outcome == NETFMT_OUTCOME_MEMORY) cause = "at the memory limit (--memory-limit)";
    const char *result = engine_goal_output(&job->settings) ? "a better answer may exist" : "there may be more answers";
    netfmt_put_format(text, "amno: stopped %s; %s\n", cause, result);
    if (!job->checkpoint_path) {
        netfmt_put_text(text, "amno: a run with --checkpoint FILE can go on later from where it stops\n");
        return;
    }
    netfmt_put_text(text, "amno: to go on: amno --resume ");
    engine_put_shell_word(text, job->checkpoint_path);
    netfmt_put_text(text, "\n");
}

static void explain(engine_keeper *keeper, netfmt_outcome outcome) {
    netfmt_buffer text = {0};
    if (outcome == NETFMT_OUTCOME_TIME || outcome == NETFMT_OUTCOME_MEMORY || outcome == NETFMT_OUTCOME_SIGNAL) {
        explain_stop(keeper, outcome, &text);
    } else if (outcome != NETFMT_OUTCOME_ERROR && keeper->job->checkpoint_path) {
        engine_remove_target(keeper->job->checkpoint_path); // nothing is left to resume
    }
    if (outcome == NETFMT_OUTCOME_UNDECIDED) {
        netfmt_put_text(&text, "amno: some nets stayed undecided, so there may be more answers\n");
    }
    engine_report(&text);
}

engine_ending engine_keeper_close(engine_keeper *keeper, sched_stop stop, const sched_counts *totals) {
    engine_progress_erase(&keeper->progress);
    engine_ending ending = {.ledger = ledger_of(keeper, totals)};
    engine_ledger *ledger = &ending.ledger;
    if (!keeper->has_failed && ledger->has_best) write_best(keeper, ledger);
    heed_sink(keeper);
    // The dump is whole even if the count cannot be printed.
    const netfmt_dump_ending record = {outcome_of(keeper, stop, totals), ledger->substitutions, ledger->milliseconds};
    // A count that an error has cut short would pass for a result.
    if (!keeper->has_failed || !keeper->job->settings.count) engine_sink_finish(&keeper->sink, ledger->answers);
    heed_sink(keeper);
    // The checkpoint is about to go, so the answers must be safe without it.
    netfmt_dump_mark mark;
    if (keeper->sink.dump && keeper->job->checkpoint_path && !keeper->sink.has_failed) {
        keeper->sink.has_failed = !netfmt_dump_sync(keeper->sink.dump, &mark, &keeper->sink.error);
    }
    engine_sink_close(&keeper->sink, &record);
    heed_sink(keeper);
    ending.outcome = outcome_of(keeper, stop, totals);
    ending.output_seconds = keeper->sink.seconds;
    const bool is_where_it_was = totals->holders > 0 && totals->answers == 0 && keeper->saved_sum == keeper->given_sum;
    ending.has_advanced = totals->holders == 0 || (totals->substitutions + totals->answers > 0 && !is_where_it_was);
    explain(keeper, ending.outcome);
    free(keeper->memory_message.items);
    return ending;
}

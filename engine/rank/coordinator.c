#include "engine/rank/coordinator.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/replacement.h"
#include "engine/base/resources.h"
#include "engine/base/shell.h"
#include "engine/job/backlog.h"
#include "engine/output/final.h"
#include "netfmt/answer/place_names.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const double TENDING_INTERVAL = 0.25;
// Finding a line to quote takes a pass over its source, so later warnings give their position alone.
enum { QUOTED_WARNINGS = 100 };

void engine_coordinator_init(engine_coordinator *coordinator, const engine_options *options, const engine_job *job,
                             engine_worker_pool *pool, double started) {
    *coordinator = (engine_coordinator){.options = options, .job = job, .pool = pool, .started = started};
    coordinator->sink = (engine_sink){.settings = &job->settings, .budget = pool->budget, .room = pool->answers_wanted};
    coordinator->standings = (engine_standings){.program = pool->program, pool->budget, job->settings.all};
    if (job->before.has_best) engine_standings_add(&coordinator->standings, netfmt_bytes_of(&job->before.best));
    for (netfmt_reader ties = netfmt_reader_of(netfmt_bytes_of(&job->ties)); netfmt_remaining(&ties);)
        engine_standings_add(&coordinator->standings, netfmt_get_bytes(&ties));
    engine_progress_init(&coordinator->progress, options->progress);
    if (options->trace && !options->progress) coordinator->progress.is_on = false;
}

static void fail(engine_coordinator *coordinator, netfmt_buffer *message) {
    engine_progress_erase(&coordinator->progress);
    coordinator->has_failed = true;
    engine_fail_with(ENGINE_FAILURE, message);
    engine_worker_pool_stop(coordinator->pool, SCHED_ERROR);
}

static void heed_sink(engine_coordinator *coordinator) {
    engine_sink *sink = &coordinator->sink;
    if (sink->error.count > 0) fail(coordinator, &sink->error);
    if (sink->has_lost_reader) engine_worker_pool_stop(coordinator->pool, SCHED_LIMIT);
    if (!sink->lacks_memory && !coordinator->standings.lacks_memory) return;
    const engine_note note = engine_plain_note(
        ENGINE_NO_MEMORY, sink->lacks_memory ? "no memory is left for the answers that are to be sorted"
                                             : "no memory is left for the answers that tie");
    sink->lacks_memory = coordinator->standings.lacks_memory = false;
    engine_worker_pool_tell(coordinator->pool, &note);
}

static engine_run_totals run_totals_of(engine_coordinator *coordinator, const sched_counts *totals) {
    const engine_run_totals *before = &coordinator->job->before;
    const uint64_t wanted = coordinator->pool->answers_wanted;
    engine_run_totals run_totals = {
        .answers = before->answers + (totals->answers < wanted ? totals->answers : wanted),
        .substitutions = before->substitutions + totals->substitutions,
        .milliseconds = before->milliseconds + (uint64_t)(1e3 * (engine_now() - coordinator->started)),
        .is_undecided = before->is_undecided || coordinator->is_undecided,
    };
    run_totals.has_best = engine_worker_pool_copy_best(coordinator->pool, &run_totals.best) > 0;
    return run_totals;
}

void engine_coordinator_take_saved(engine_coordinator *coordinator, netfmt_bytes records) {
    if (!coordinator->replacement) {
        coordinator->replacement = engine_checkpoint_begin(coordinator->job);
        coordinator->saved_sum = 0;
    }
    engine_checkpoint_add(coordinator->replacement, records);
    for (netfmt_reader reader = netfmt_reader_of(records); netfmt_remaining(&reader);) {
        const uint64_t tag = netfmt_get_unsigned(&reader);
        coordinator->saved_sum += engine_hash_of_saved(tag, netfmt_get_bytes(&reader));
    }
}

static void take_record(void *coordinator, netfmt_bytes record) {
    engine_coordinator_take_saved(coordinator, record);
}

// As if each worker held as much as those of this rank.
static uint64_t job_memory(const engine_coordinator *coordinator) {
    return engine_resident_memory() / coordinator->pool->size * coordinator->job_workers;
}

static void note_save(engine_coordinator *coordinator, bool is_measured) {
    const double now = engine_now();
    coordinator->cadence = (engine_cadence){now - coordinator->started, now - coordinator->held_since,
                                            job_memory(coordinator), is_measured};
    coordinator->held_since = -1;
}

// Finding the size of the process takes some microseconds, so that waits for a time of tending.
static bool is_save_due(const engine_coordinator *coordinator, double now) {
    const engine_job *job = coordinator->job;
    const double elapsed = now - coordinator->started;
    if (!job->checkpoint_path || coordinator->held_since >= 0) return false;
    if (job->checkpoint_every > 0) return elapsed - coordinator->cadence.ended >= job->checkpoint_every;
    return now >= coordinator->next_tending &&
           engine_is_save_due(&coordinator->cadence, elapsed, job_memory(coordinator));
}

// The dump reaches the disk first, so that no checkpoint counts an answer which a power cut could take.
static void commit(engine_coordinator *coordinator, const sched_counts *totals) {
    if (!coordinator->replacement) engine_coordinator_take_saved(coordinator, (netfmt_bytes){0});
    netfmt_buffer error = {0};
    netfmt_dump_mark mark = {.run_id = coordinator->job->mark.run_id};
    engine_run_totals run_totals = run_totals_of(coordinator, totals);
    const netfmt_bytes ties =
        netfmt_bytes_of(coordinator->job->settings.all ? &coordinator->standings.answers : &(netfmt_buffer){0});
    if (coordinator->has_failed ||
        (coordinator->sink.dump && !netfmt_dump_sync(coordinator->sink.dump, &mark, &error))) {
        engine_checkpoint_abandon(coordinator->replacement);
        coordinator->sink.has_failed = true;
    } else if (engine_checkpoint_commit(coordinator->replacement, &run_totals, mark, ties, &error) &&
               coordinator->sink.dump) {
        netfmt_dump_note_save(coordinator->sink.dump);
    }
    coordinator->replacement = NULL;
    if (error.count > 0) fail(coordinator, &error);
    free(run_totals.best.items);
}

static bool create_dump(engine_coordinator *coordinator, netfmt_buffer *error) {
    const engine_options *options = coordinator->options;
    const char **names = netfmt_query_names(coordinator->job->grammar);
    netfmt_dump_header header = {
        .run_id = coordinator->job->mark.run_id,
        .started = (uint64_t)time(NULL),
        .release = AMNO_VERSION,
        .program = options->file,
        .arguments = options->words.items,
        .argument_count = options->words.count,
        .signature = netfmt_signature_of(coordinator->job->grammar),
        .names = names,
    };
    coordinator->sink.dump = netfmt_dump_create(coordinator->job->dump_path, &header, options->force, error);
    free(names);
    return coordinator->sink.dump != NULL;
}

static bool open_files(engine_coordinator *coordinator, netfmt_answer_visitor *recall, void *context,
                       netfmt_buffer *error) {
    const engine_options *options = coordinator->options;
    const engine_job *job = coordinator->job;
    if (job->text_path &&
        !engine_sink_open_text(&coordinator->sink, job->text_path, !options->resume, options->force)) {
        engine_move(error, &coordinator->sink.error);
        return false;
    }
    engine_sink_begin(&coordinator->sink, job);
    if (!job->dump_path) return true;
    if (!options->resume) return create_dump(coordinator, error);
    coordinator->sink.dump = netfmt_dump_reopen(job->dump_path, job->mark, options->force, recall, context, error);
    return coordinator->sink.dump != NULL;
}

static void give_up(engine_coordinator *coordinator) {
    engine_sink_close_dump(&coordinator->sink, NULL);
    engine_sink_close_text(&coordinator->sink);
    engine_sink_free(&coordinator->sink);
    engine_standings_free(&coordinator->standings);
}

engine_status engine_coordinator_open(engine_coordinator *coordinator, netfmt_answer_visitor *recall, void *context) {
    const engine_job *job = coordinator->job;
    netfmt_buffer error = {0};
    if (!open_files(coordinator, recall, context, &error)) {
        give_up(coordinator);
        return engine_fail_with(ENGINE_FAILURE, &error);
    }
    const netfmt_bytes bundles = netfmt_bytes_of(&job->bundles);
    coordinator->given_sum =
        coordinator->options->resume ? job->saved_sum : engine_hash_of_saved(ENGINE_RECORD_BUNDLES, bundles);
    coordinator->held_since = engine_now();
    // A first checkpoint shows at once whether one can be written, and lets a job that is killed early be resumed.
    if (job->checkpoint_path && job->checkpoint_path != coordinator->options->resume) {
        engine_saver saver = {.take = take_record, coordinator};
        engine_saver_add(&saver, bundles);
        engine_backlog_save(job->backlog, &saver);
        engine_saver_finish(&saver);
        commit(coordinator, &(sched_counts){0});
    }
    if (job->checkpoint_path) note_save(coordinator, false);
    if (coordinator->has_failed) {
        give_up(coordinator);
        return ENGINE_FAILURE;
    }
    for (netfmt_reader reader = netfmt_reader_of(bundles); netfmt_remaining(&reader);) {
        engine_worker_pool_put(coordinator->pool, netfmt_get_bytes(&reader));
    }
    return ENGINE_SUCCESS;
}

static void take_contenders(engine_coordinator *coordinator, netfmt_bytes batch) {
    netfmt_printer *printer = netfmt_printer_new(netfmt_signature_of(coordinator->job->grammar), NETFMT_FORMAT_FLG);
    netfmt_buffer line = {0};
    for (netfmt_reader reader = netfmt_reader_of(batch); netfmt_remaining(&reader); line.count = 0) {
        const netfmt_bytes answer = netfmt_get_bytes(&reader);
        if (!engine_standings_add(&coordinator->standings, answer) || !coordinator->options->improvements) continue;
        netfmt_put_answer(printer, answer, &line);
        engine_progress_announce(&coordinator->progress, engine_now() - coordinator->started, netfmt_bytes_of(&line));
    }
    free(line.items);
    netfmt_printer_free(printer);
}

void engine_coordinator_take_results(engine_coordinator *coordinator, netfmt_bytes batch) {
    if (coordinator->progress.is_showing && !coordinator->sink.dump && isatty(STDOUT_FILENO)) {
        engine_progress_erase(&coordinator->progress);
    }
    if (coordinator->job->settings.goal)
        take_contenders(coordinator, batch);
    else
        engine_sink_take(&coordinator->sink, batch);
    heed_sink(coordinator);
}

void engine_coordinator_take_note(engine_coordinator *coordinator, const engine_note *note) {
    netfmt_buffer message = {0}, text = {0};
    netfmt_put(&message, note->content.data, note->content.length);
    NETFMT_PUSH(message, '\0');
    const bool is_warning = note->kind == ENGINE_WARNING || note->kind == ENGINE_UNDECIDED;
    const char *severity = is_warning ? "warning" : "error";
    if (note->position.source < coordinator->job->grammar->sources.count) {
        netfmt_source source = coordinator->job->grammar->sources.items[note->position.source];
        if (is_warning && ++coordinator->warning_count > QUOTED_WARNINGS) source.text.length = 0;
        netfmt_put_diagnostic_in(&text, &source, note->position.line, note->position.column, severity,
                                 (const char *)message.items);
    } else {
        netfmt_put_format(&text, "amno: %s: %s\n", severity, (const char *)message.items);
    }
    free(message.items);
    coordinator->is_undecided |= note->kind == ENGINE_UNDECIDED;
    coordinator->has_failed |= note->kind == ENGINE_ERROR;
    // The search may yet finish, or reach its limit, while the job is stopping.
    if (note->kind == ENGINE_NO_MEMORY) engine_move(&coordinator->memory_message, &text);
    if (text.count > 0) engine_progress_erase(&coordinator->progress);
    engine_report(&text);
}

static void show_progress(engine_coordinator *coordinator, double elapsed, const sched_counts *totals) {
    const engine_run_totals so_far = run_totals_of(coordinator, totals);
    netfmt_buffer found = {0};
    if (so_far.has_best) {
        netfmt_put_text(&found, "best ");
        engine_put_objectives(coordinator->job, netfmt_bytes_of(&so_far.best), &found);
    } else {
        netfmt_put_format(&found, "%" PRIu64 " answers", so_far.answers);
    }
    engine_progress_update(&coordinator->progress, elapsed, totals, coordinator->job_workers, netfmt_bytes_of(&found));
    free(found.items);
    free(so_far.best.items);
}

void engine_coordinator_tend(engine_coordinator *coordinator, sched_termination *termination, double now) {
    const sched_counts totals = sched_termination_totals(termination);
    const double elapsed = now - coordinator->started, time_limit = coordinator->options->time_limit;
    if (time_limit > 0 && elapsed >= time_limit) engine_worker_pool_stop(coordinator->pool, SCHED_TIME);
    if (totals.answers >= coordinator->pool->answers_wanted) engine_worker_pool_stop(coordinator->pool, SCHED_LIMIT);
    if (sched_termination_has_gathered(termination)) {
        commit(coordinator, &totals);
        note_save(coordinator, true);
        if (coordinator->has_failed) sched_termination_stop(termination, SCHED_ERROR);
        sched_termination_confirm_save(termination);
    } else if (is_save_due(coordinator, now)) {
        coordinator->held_since = now;
        sched_termination_request_save(termination);
    }
    if (now >= coordinator->next_tending) {
        coordinator->next_tending = now + TENDING_INTERVAL;
        engine_sink_tend(&coordinator->sink);
        heed_sink(coordinator);
    }
    if (engine_progress_is_due(&coordinator->progress, elapsed)) show_progress(coordinator, elapsed, &totals);
}

static netfmt_outcome outcome_of(const engine_coordinator *coordinator, sched_stop stop, const sched_counts *totals) {
    if (coordinator->has_failed) return NETFMT_OUTCOME_ERROR;
    if (stop == SCHED_LIMIT || totals->answers >= coordinator->pool->answers_wanted) return NETFMT_OUTCOME_LIMIT;
    if (totals->holders == 0) {
        return coordinator->is_undecided || coordinator->job->before.is_undecided ? NETFMT_OUTCOME_UNDECIDED
                                                                                  : NETFMT_OUTCOME_FINISHED;
    }
    if (stop == SCHED_MEMORY) return NETFMT_OUTCOME_MEMORY;
    return stop == SCHED_SIGNAL ? NETFMT_OUTCOME_SIGNAL : NETFMT_OUTCOME_TIME;
}

engine_status engine_status_of(netfmt_outcome outcome) {
    if (outcome == NETFMT_OUTCOME_ERROR) return ENGINE_FAILURE;
    return outcome == NETFMT_OUTCOME_FINISHED || outcome == NETFMT_OUTCOME_LIMIT ? ENGINE_SUCCESS : ENGINE_INCOMPLETE;
}

static bool is_resumable(netfmt_outcome outcome) {
    return outcome == NETFMT_OUTCOME_TIME || outcome == NETFMT_OUTCOME_MEMORY || outcome == NETFMT_OUTCOME_SIGNAL;
}

static void explain_stop(engine_coordinator *coordinator, netfmt_outcome outcome, netfmt_buffer *text) {
    const engine_job *job = coordinator->job;
    if (outcome == NETFMT_OUTCOME_MEMORY) engine_move(text, &coordinator->memory_message);
    const char *cause = "by a signal";
    if (outcome == NETFMT_OUTCOME_TIME) cause = "at the time limit (--time-limit)";
    if (outcome == NETFMT_OUTCOME_MEMORY) cause = "at the memory limit (--memory-limit)";
    const char *result = job->settings.goal ? "a better answer may exist" : "there may be more answers";
    netfmt_put_format(text, "amno: stopped %s; %s\n", cause, result);
    if (!job->checkpoint_path) {
        netfmt_put_text(text, "amno: a run with --checkpoint FILE can go on later from where it stops\n");
        return;
    }
    if (job->text_path)
        netfmt_put_format(text, "amno: %s is written at the end; the answers so far are in %s\n", job->text_path,
                          job->dump_path);
    netfmt_put_text(text, "amno: to go on: amno --resume ");
    engine_put_shell_word(text, job->checkpoint_path);
    netfmt_put_text(text, "\n");
}

static void explain(engine_coordinator *coordinator, netfmt_outcome outcome) {
    netfmt_buffer text = {0};
    if (is_resumable(outcome)) {
        explain_stop(coordinator, outcome, &text);
    } else if (outcome != NETFMT_OUTCOME_ERROR && coordinator->job->checkpoint_path) {
        engine_remove_target(coordinator->job->checkpoint_path); // nothing is left to resume
    }
    if (outcome == NETFMT_OUTCOME_UNDECIDED) {
        netfmt_put_text(&text, "amno: some nets stayed undecided, so there may be more answers\n");
    }
    engine_report(&text);
}

static void write_last_answers(engine_coordinator *coordinator, engine_run_totals *run_totals) {
    const engine_job *job = coordinator->job;
    if (!coordinator->has_failed && run_totals->has_best) {
        engine_standings_add(&coordinator->standings, netfmt_bytes_of(&run_totals->best));
        run_totals->answers =
            engine_write_best(&coordinator->sink, job, netfmt_bytes_of(&coordinator->standings.answers));
    }
    engine_standings_free(&coordinator->standings);
    engine_sink_finish(&coordinator->sink, job);
    if (job->settings.first && !job->settings.has_dump) run_totals->answers = coordinator->sink.sorted_count;
    heed_sink(coordinator);
}

static void close_files(engine_coordinator *coordinator, const netfmt_dump_ending *record, uint64_t *answers) {
    const engine_job *job = coordinator->job;
    engine_sink *sink = &coordinator->sink;
    // The checkpoint is about to go, so the answers must be safe without it.
    netfmt_dump_mark mark;
    if (sink->dump && job->checkpoint_path && !sink->has_failed)
        sink->has_failed = !netfmt_dump_sync(sink->dump, &mark, &sink->error);
    engine_sink_close_dump(sink, record);
    if (job->text_path && job->dump_path && !sink->has_failed && !coordinator->has_failed &&
        !is_resumable(record->outcome))
        *answers = engine_convert_dump(sink, job);
    engine_sink_close_text(sink);
    heed_sink(coordinator);
}

engine_ending engine_coordinator_close(engine_coordinator *coordinator, sched_stop stop, const sched_counts *totals) {
    engine_progress_erase(&coordinator->progress);
    engine_ending ending = {.run_totals = run_totals_of(coordinator, totals)};
    engine_run_totals *run_totals = &ending.run_totals;
    write_last_answers(coordinator, run_totals);
    const netfmt_dump_ending record = {outcome_of(coordinator, stop, totals), run_totals->substitutions,
                                       run_totals->milliseconds};
    close_files(coordinator, &record, &run_totals->answers);
    // A count that an error has cut short would pass for a result.
    if (coordinator->job->settings.count && !coordinator->has_failed)
        engine_sink_print_count(&coordinator->sink, run_totals->answers);
    heed_sink(coordinator);
    ending.outcome = outcome_of(coordinator, stop, totals);
    ending.output_seconds = coordinator->sink.seconds;
    const bool is_where_it_was =
        totals->holders > 0 && totals->answers == 0 && coordinator->saved_sum == coordinator->given_sum;
    ending.has_advanced = totals->holders == 0 || (totals->substitutions + totals->answers > 0 && !is_where_it_was);
    explain(coordinator, ending.outcome);
    free(coordinator->memory_message.items);
    engine_sink_free(&coordinator->sink);
    return ending;
}

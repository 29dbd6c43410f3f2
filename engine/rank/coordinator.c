#include "engine/rank/coordinator.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/replacement.h"
#include "engine/base/resources.h"
#include "engine/base/shell.h"
#include "engine/cluster/heartbeat.h"
#include "engine/job/first_save.h"
#include "engine/job/paths.h"
#include "engine/output/final.h"
#include "engine/rank/merge_tree.h"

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
    coordinator->sink = (engine_sink){.settings = &job->settings, .room = pool->answers_wanted};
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
    netfmt_buffer message = {0};
    if (sink->lacks_memory)
        engine_put_lack_of_room(&sink->sorter, &message);
    else
        netfmt_put_text(&message, "no memory is left for the answers that tie");
    sink->lacks_memory = coordinator->standings.lacks_memory = false;
    engine_worker_pool_lack_memory(coordinator->pool, &message);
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

engine_checkpoint_writer *engine_coordinator_checkpoint(engine_coordinator *coordinator) {
    if (!coordinator->replacement) coordinator->replacement = engine_checkpoint_begin(coordinator->job);
    return coordinator->replacement;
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
static bool is_save_due(const engine_coordinator *coordinator, double now, const sched_counts *totals) {
    const engine_job *job = coordinator->job;
    const double elapsed = now - coordinator->started;
    if (!job->checkpoint_path || coordinator->held_since >= 0) return false;
    if (job->checkpoint_every > 0 && elapsed - coordinator->cadence.ended >= job->checkpoint_every) return true;
    if (now < coordinator->next_tending) return false;
    // Answers are printed only once they are saved; and a leg that follows a failure may soon meet another.
    const bool is_awaited = (engine_follows_spool(&job->settings) && totals->answers > coordinator->saved_answers) ||
                            (coordinator->options->leg && !coordinator->cadence.is_measured && !job->checkpoint_every);
    if (is_awaited) return engine_is_save_cheap(&coordinator->cadence, elapsed, job_memory(coordinator));
    return !job->checkpoint_every && engine_is_save_due(&coordinator->cadence, elapsed, job_memory(coordinator));
}

static void commit(engine_coordinator *coordinator, const sched_counts *totals, bool is_final) {
    engine_checkpoint_writer *checkpoint = engine_coordinator_checkpoint(coordinator);
    coordinator->replacement = NULL;
    if (coordinator->has_failed) {
        engine_checkpoint_abandon(checkpoint);
        return;
    }
    netfmt_buffer error = {0};
    const engine_run_totals run_totals = run_totals_of(coordinator, totals);
    const netfmt_bytes ties =
        netfmt_bytes_of(coordinator->job->settings.all ? &coordinator->standings.answers : &(netfmt_buffer){0});
    const uint64_t sum = engine_checkpoint_sum(checkpoint);
    const bool is_new = sum != coordinator->saved_sum || totals->answers > coordinator->saved_answers;
    if (engine_checkpoint_commit(checkpoint, &run_totals, coordinator->sink.dump, ties, &error)) {
        coordinator->saved_sum = sum;
        coordinator->saved_answers = totals->answers;
        engine_report_to_launch(ENGINE_SAVED_NOW, run_totals.answers,
                                is_final ? ENGINE_NO_WORK
                                : is_new ? ENGINE_NEW_WORK
                                         : ENGINE_SAME_WORK);
    } else {
        coordinator->sink.has_failed = true;
        fail(coordinator, &error);
    }
    free(run_totals.best.items);
}

static netfmt_dump_writer *reopen_dump(const engine_job *job, bool is_sound, bool overwrite, netfmt_buffer *error) {
    if (is_sound) return netfmt_dump_reopen(job->dump_path, job->mark, overwrite, error);
    if (netfmt_dump_verify(job->dump_path, job->mark, error))
        netfmt_put_format(error, "a rank could not read its share of the dump %s", job->dump_path);
    return NULL;
}

static bool open_files(engine_coordinator *coordinator, bool is_dump_sound, netfmt_buffer *error) {
    const engine_options *options = coordinator->options;
    const engine_job *job = coordinator->job;
    engine_sink *sink = &coordinator->sink;
    const bool overwrite = options->force || job->is_final;
    const bool makes_text = job->text_path && access(job->text_path, F_OK) != 0;
    if (job->text_path && !engine_sink_open_text(sink, job->text_path, !options->resume, overwrite)) {
        engine_move(error, &sink->error);
        return false;
    }
    if (job->dump_path) {
        sink->dump = options->resume ? reopen_dump(job, is_dump_sound, overwrite, error)
                                     : engine_create_dump(job, options, error);
        if (!sink->dump && makes_text) engine_remove_target(job->text_path);
        if (!sink->dump) return false;
    }
    if (!engine_sink_empty_text(sink)) {
        engine_move(error, &sink->error);
        return false;
    }
    engine_sink_begin(sink, job);
    return !job->checkpoint_path || job->checkpoint_path == options->resume ||
           engine_save_first(job, sink->dump, error);
}

static void give_up(engine_coordinator *coordinator) {
    engine_sink_close_dump(&coordinator->sink, NULL);
    engine_sink_close_text(&coordinator->sink);
    engine_sink_free(&coordinator->sink);
    engine_standings_free(&coordinator->standings);
}

engine_status engine_coordinator_open(engine_coordinator *coordinator, bool is_dump_sound) {
    const engine_job *job = coordinator->job;
    netfmt_buffer error = {0};
    coordinator->held_since = engine_now();
    if (!open_files(coordinator, is_dump_sound, &error)) {
        give_up(coordinator);
        return engine_fail_with(ENGINE_FAILURE, &error);
    }
    coordinator->saved_sum = job->saved_sum;
    if (job->checkpoint_path) note_save(coordinator, false);
    const netfmt_bytes bundles = netfmt_bytes_of(&job->bundles);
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
    netfmt_buffer text = {0};
    engine_put_note_text(&text, coordinator->job->grammar, note,
                         !engine_is_warning(note) || ++coordinator->warning_count <= QUOTED_WARNINGS);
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
        commit(coordinator, &totals, false);
        note_save(coordinator, true);
        if (coordinator->has_failed) sched_termination_stop(termination, SCHED_ERROR);
        sched_termination_confirm_save(termination);
    } else if (is_save_due(coordinator, now, &totals)) {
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
    // A launch also sends a signal to a leg that has hung, and then goes on.
    if (!coordinator->options->leg || outcome != NETFMT_OUTCOME_SIGNAL)
        netfmt_put_format(text, "amno: stopped %s; %s\n", cause, result);
    if (job->settings.has_spool && engine_sorts_answers(&job->settings))
        netfmt_put_text(text, "amno: answers in order are printed only when the search ends\n");
    if (!job->checkpoint_path) {
        netfmt_put_text(text, "amno: a run with --checkpoint FILE can go on later from where it stops\n");
        return;
    }
    if (job->text_path)
        netfmt_put_format(text, "amno: %s is written at the end; the answers so far are in %s\n", job->text_path,
                          job->dump_path);
    if (coordinator->options->leg) return;
    netfmt_put_text(text, "amno: to go on: amno --resume ");
    engine_put_shell_word(text, job->checkpoint_path);
    netfmt_put_text(text, "\n");
}

static void explain(engine_coordinator *coordinator, netfmt_outcome outcome) {
    netfmt_buffer text = {0};
    if (is_resumable(outcome)) {
        explain_stop(coordinator, outcome, &text);
    } else if (outcome != NETFMT_OUTCOME_ERROR && !coordinator->options->leg) {
        engine_remove_saved(coordinator->job);
    }
    if (outcome == NETFMT_OUTCOME_UNDECIDED) {
        netfmt_put_text(&text, ENGINE_UNDECIDED_MESSAGE);
    }
    engine_report(&text);
}

static void write_last_answers(engine_coordinator *coordinator, engine_run_totals *run_totals,
                               const sched_position *position) {
    const engine_job *job = coordinator->job;
    if (!coordinator->has_failed && run_totals->has_best) {
        engine_standings_add(&coordinator->standings, netfmt_bytes_of(&run_totals->best));
        run_totals->answers =
            engine_write_best(&coordinator->sink, job, netfmt_bytes_of(&coordinator->standings.answers));
    }
    engine_standings_free(&coordinator->standings);
    engine_merge *merge = engine_sorter_merge(&coordinator->sink.sorter);
    if (engine_ranks_sort(&job->settings)) engine_merge_children(merge, position);
    engine_sink_finish(&coordinator->sink, job, merge);
    if (engine_sorts_answers(&job->settings) && !job->settings.has_dump)
        run_totals->answers = coordinator->sink.sorted_count;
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
    const bool converts =
        !is_resumable(record->outcome) &&
        (job->settings.has_spool ? engine_sorts_answers(&job->settings) : job->text_path && job->dump_path);
    if (converts && !sink->has_failed && !coordinator->has_failed) *answers = engine_convert_dump(sink, job);
    engine_sink_close_text(sink);
    heed_sink(coordinator);
}

engine_ending engine_coordinator_close(engine_coordinator *coordinator, sched_stop stop, const sched_counts *totals,
                                       const sched_position *position) {
    engine_progress_erase(&coordinator->progress);
    // A rank may yet die, and then only the ending need be done again.
    if (coordinator->options->leg && !is_resumable(outcome_of(coordinator, stop, totals)))
        commit(coordinator, totals, true);
    engine_ending ending = {.run_totals = run_totals_of(coordinator, totals)};
    engine_run_totals *run_totals = &ending.run_totals;
    write_last_answers(coordinator, run_totals, position);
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
        totals->holders > 0 && totals->answers == 0 && coordinator->saved_sum == coordinator->job->saved_sum;
    ending.has_advanced = totals->holders == 0 || (totals->substitutions + totals->answers > 0 && !is_where_it_was);
    explain(coordinator, ending.outcome);
    free(coordinator->memory_message.items);
    engine_sink_free(&coordinator->sink);
    return ending;
}

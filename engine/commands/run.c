#include "engine/commands/run.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/resources.h"
#include "engine/cluster/collective.h"
#include "engine/cluster/launcher.h"
#include "engine/commands/prepare.h"
#include "engine/job/first_save.h"
#include "engine/job/part_reader.h"
#include "engine/job/paths.h"
#include "engine/job/perf_map.h"
#include "engine/rank/chain.h"
#include "engine/rank/driver.h"
#include "engine/rank/merge_tree.h"
#include "engine/rank/profile.h"
#include "engine/rank/rank.h"
#include "engine/rank/recall.h"
#include "engine/rank/statistics.h"
#include "netfmt/authors.h"

#include <stdlib.h>

typedef struct {
    const engine_options *options;
    const engine_world *world;
    double started;
    engine_job job;
    engine_placement placement;
    amno_program *program;
    engine_rank rank;
    engine_coordinator coordinator;
    bool *traced; // for each relation, or NULL
    netfmt_buffer samples, chain;
} run_state;

static engine_status choose_traced(run_state *run) {
    const engine_TEXTS *names = &run->options->trace_only;
    const netfmt_grammar *grammar = run->job.grammar;
    if (names->count) run->traced = netfmt_allocate(grammar->relations.count, sizeof *run->traced);
    for (size_t i = 0; i < names->count; i++) {
        if (!netfmt_mark_named(grammar, names->items[i], run->traced))
            return engine_fail(ENGINE_USAGE, "--trace-only: the query reaches no relation '%s'", names->items[i]);
    }
    return ENGINE_SUCCESS;
}

static engine_status prepare(run_state *run) {
    if (run->options->trace && run->world->size > 1)
        return engine_fail(ENGINE_USAGE, "--trace runs on one worker, so on one rank");
    const engine_status status = engine_prepare_job(&run->job, run->options, run->started);
    return status == ENGINE_SUCCESS ? choose_traced(run) : status;
}

static void warn_of_binding(const run_state *run) {
    const engine_core_share *share = &run->placement.share;
    if (!run->world->is_launched || 2 * share->bound_cores >= share->host_cores) return;
    fprintf(stderr, "amno: warning: the ranks on the first host are bound to %u of its %u cores; %s\n",
            share->bound_cores, share->host_cores, engine_binding_advice());
}

static void start_rank(run_state *run) {
    const engine_options *options = run->options;
    engine_job *job = &run->job;
    engine_place(&run->placement, run->world, options->trace ? 1 : (uint32_t)options->threads,
                 (uint32_t)options->radius);
    amno_options machine = engine_machine_options(&job->settings);
    machine.trace = options->trace;
    machine.traced = run->traced;
    machine.trace_depth = (uint32_t)options->trace_depth;
    machine.profiles = engine_profiles(options);
    machine.image = job->image.bytes;
    machine.image_bytes = job->image.size;
    machine.workers = (uint32_t)run->placement.job_workers;
    machine.collect_always = engine_test_setting("AMNO_TEST_COLLECT");
    machine.interpret = options->interpret;
    machine.partitions_at_once = engine_test_setting("AMNO_TEST_PARTITION");
    machine.hot_after = (uint32_t)engine_test_setting("AMNO_TEST_HOT_AFTER");
    if (options->perf_map) engine_begin_perf_map(&machine);
    run->program = amno_program_new(job->grammar, &machine);
    const bool is_top = run->world->rank == 0;
    if (is_top && !options->resume) engine_add_query(job, run->program);
    const engine_rank_setup setup = {
        options,
        run->world,
        &run->placement,
        job,
        run->program,
        is_top ? &run->coordinator : NULL,
        {engine_test_setting("AMNO_TEST_SPLIT_EVERY"), engine_test_setting("AMNO_TEST_FORK_EVERY"),
         engine_test_setting("AMNO_TEST_STOP_AFTER"), engine_test_setting("AMNO_TEST_PAUSE_EVERY")},
        engine_test_setting("AMNO_TEST_POLL"),
        engine_test_setting("AMNO_TEST_REPORT"),
        run->started,
    };
    engine_rank_init(&run->rank, &setup);
    if (!is_top) return;
    warn_of_binding(run);
    engine_coordinator_init(&run->coordinator, options, job, &run->rank.pool, run->started);
    run->coordinator.sink.sorter =
        engine_sorter_for(&job->settings, (uint64_t)run->rank.guard.limit, &run->rank.budget);
    run->coordinator.job_workers = run->placement.job_workers;
}

// Before any file is changed.
static engine_status take_parts(run_state *run) {
    netfmt_buffer error = {0};
    if (!run->options->resume || engine_take_parts(&run->job, run->options->resume, run->world, &error))
        return ENGINE_SUCCESS;
    return engine_fail_with(ENGINE_FAILURE, &error);
}

static engine_status open_files(run_state *run) {
    engine_answer_filter *filter = &run->rank.relay.filter;
    const bool is_dump_sound =
        !run->options->resume || !run->job.settings.has_dump || engine_recall_dump(&run->job, run->world, filter);
    engine_worker_pool_deliver(&run->rank.pool, filter); // the answers may have filled the memory
    const engine_status status =
        run->world->rank == 0 ? engine_coordinator_open(&run->coordinator, is_dump_sound) : ENGINE_SUCCESS;
    free(run->job.bundles.items);
    run->job.bundles = (netfmt_buffer){0};
    return engine_agree(run->world, status);
}

static void send_sorted(const run_state *run) {
    engine_merge *merge = engine_sorter_merge(&run->rank.relay.sorter);
    engine_merge_children(merge, &run->placement.position);
    engine_merge_upward(merge, &run->placement.position);
}

static engine_status write_stacks(const run_state *run) {
    netfmt_buffer text = {0};
    NETFMT_RESERVE(text, 1);
    engine_put_stacks(netfmt_bytes_of(&run->samples), run->job.grammar, &text);
    const engine_status status =
        engine_write_report(ENGINE_STACKS, run->options->profile_stacks, run->options->force, netfmt_bytes_of(&text));
    free(text.items);
    return status;
}

static engine_status conclude(run_state *run, engine_summary *summary) {
    const engine_options *options = run->options;
    const sched_counts totals = sched_termination_totals(run->rank.termination);
    engine_ending ending = engine_coordinator_close(
        &run->coordinator, sched_termination_stop_reason(run->rank.termination), &totals, &run->placement.position);
    engine_status status = engine_status_of(ending.outcome);
    summary->wall_seconds = engine_now() - run->started;
    netfmt_buffer text = {0};
    // Legs that end in time are a routine.
    const bool is_surprise = ending.outcome == NETFMT_OUTCOME_MEMORY ||
                             (ending.outcome == NETFMT_OUTCOME_TIME && !run->job.settings.has_checkpoint);
    if (is_surprise) netfmt_put(&text, run->chain.items, run->chain.count);
    if (options->stats) engine_put_summary(&text, summary, &run->job, &ending);
    if (options->profile) engine_put_profile(netfmt_bytes_of(&run->samples), run->job.grammar, summary, &text);
    engine_report(&text);
    if (options->profile_stacks && write_stacks(run) != ENGINE_SUCCESS) status = ENGINE_FAILURE;
    if (options->stats_json &&
        engine_write_summary(options->stats_json, options->force, summary, &run->job, &ending) != ENGINE_SUCCESS) {
        status = ENGINE_FAILURE;
    }
    free(ending.run_totals.best.items);
    return status;
}

static engine_status search(run_state *run) {
    const double start = engine_now();
    const double polling = engine_drive(&run->rank);
    const double search_seconds = engine_now() - start;
    engine_counters counters = engine_rank_counters(&run->rank);
    counters.polling = (uint64_t)(1e6 * polling);
    counters.peak_memory = engine_peak_memory();
    engine_transport_drain(run->rank.transport);

    engine_summary summary;
    engine_summary_gather(&summary, run->world, &counters, run->program, run->job.grammar);
    summary.search_seconds = search_seconds;
    run->samples = engine_gather_samples(&run->rank);
    engine_gather_chain(&run->rank, &run->chain);
    if (run->rank.relay.sorts) send_sorted(run);
    const engine_status status = run->world->rank == 0 ? conclude(run, &summary) : ENGINE_SUCCESS;
    engine_summary_free(&summary);
    // A launcher kills the other ranks when one exits with an error, so none may leave before all is written.
    return engine_agree(run->world, status);
}

engine_status engine_run(const engine_options *options, const engine_world *world, double started) {
    run_state *run = netfmt_allocate(1, sizeof *run);
    *run = (run_state){.options = options, .world = world, .started = started};
    engine_status status = engine_agree(world, world->rank == 0 ? prepare(run) : ENGINE_SUCCESS);
    if (status == ENGINE_INCOMPLETE) {
        engine_world_close(world);
        _Exit(options->leg ? ENGINE_SUCCESS : (int)status);
    }
    if (status == ENGINE_SUCCESS) {
        engine_job_share(&run->job, world);
        status = take_parts(run);
    }
    if (status == ENGINE_SUCCESS) {
        start_rank(run);
        status = open_files(run);
        if (status == ENGINE_SUCCESS) status = search(run);
        engine_rank_free(&run->rank);
        amno_program_free(run->program);
        engine_placement_free(&run->placement);
    }
    engine_job_free(&run->job);
    free(run->traced);
    free(run->samples.items);
    free(run->chain.items);
    free(run);
    return status;
}

#include "engine/commands/run.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/resources.h"
#include "engine/base/signals.h"
#include "engine/cluster/launcher.h"
#include "engine/job/load.h"
#include "engine/job/paths.h"
#include "engine/job/perf_map.h"
#include "engine/rank/driver.h"
#include "engine/rank/rank.h"
#include "engine/rank/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    RECALL_BYTES = 1 << 22,
    LOCK_WAIT_SECONDS = 180, // twice the 90 s for which Linux's NFSv4 server keeps the locks of a silent client
};

static const double LOCK_POLL_SECONDS = 0.1;

typedef struct {
    const engine_options *options;
    const engine_world *world;
    double started;
    engine_job job;
    engine_status load_status;
    engine_placement placement;
    amno_program *program;
    engine_rank rank;
    engine_coordinator coordinator;
    netfmt_buffer recalled;
} run_state;

static int64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    const int64_t number = text ? strtoll(text, NULL, 10) : 0;
    return number > 0 ? number : 0;
}

static engine_status check_launch(const engine_options *options, const engine_world *world) {
    if (options->trace && world->size > 1)
        return engine_fail(ENGINE_USAGE, "--trace runs on one worker, so on one rank");
    return ENGINE_SUCCESS;
}

// False if the lock is still held.
static bool await_dump(const char *path) {
    const int64_t forced = number_in("AMNO_TEST_LOCK_WAIT"), seconds = forced ? forced : LOCK_WAIT_SECONDS;
    fprintf(stderr, "amno: the dump %s is locked by another run; waiting up to %" PRId64 " s\n", path, seconds);
    for (const double deadline = engine_now() + (double)seconds; engine_now() < deadline;) {
        engine_nap(LOCK_POLL_SECONDS);
        if (!netfmt_dump_is_locked(path)) return true;
    }
    return false;
}

static void load(void *context) {
    run_state *run = context;
    run->load_status = engine_job_load(&run->job, run->options);
    const char *dump = run->load_status == ENGINE_SUCCESS && run->options->resume ? run->job.dump_path : NULL;
    if (!dump || !netfmt_dump_is_locked(dump) || !await_dump(dump)) return;
    // The holder may have been alive, and saved again.
    engine_job_free(&run->job);
    run->job = (engine_job){0};
    run->load_status = engine_job_load(&run->job, run->options);
}

// ENGINE_INCOMPLETE means that the loading is still under way.
static engine_status prepare(run_state *run) {
    const engine_options *options = run->options;
    const engine_status status = check_launch(options, run->world);
    if (status != ENGINE_SUCCESS) return status;
    if (!engine_finish_by(options->time_limit > 0 ? run->started + options->time_limit : HUGE_VAL, load, run)) {
        fprintf(stderr, "amno: stopped %s while loading; no file was changed\n",
                engine_is_signalled() ? "by a signal" : "at the time limit (--time-limit)");
        return ENGINE_INCOMPLETE;
    }
    return run->load_status == ENGINE_SUCCESS ? engine_check_paths(&run->job, options) : run->load_status;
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
    engine_place(&run->placement, run->world, options->trace ? 1 : (uint32_t)options->threads);
    amno_options machine = engine_machine_options(&job->settings);
    machine.trace = options->trace;
    machine.image = job->image.bytes;
    machine.image_bytes = job->image.size;
    machine.workers = (uint32_t)run->placement.job_workers;
    machine.collect_always = number_in("AMNO_TEST_COLLECT");
    machine.interpret = options->interpret;
    machine.partitions_at_once = number_in("AMNO_TEST_PARTITION");
    machine.hot_after = (uint32_t)number_in("AMNO_TEST_HOT_AFTER");
    if (options->perf_map) engine_begin_perf_map(&machine);
    run->program = amno_program_new(job->grammar, &machine);
    const bool is_top = run->world->rank == 0;
    if (is_top && !options->resume) {
        netfmt_buffer query = {0};
        amno_pack_query(run->program, &query);
        netfmt_put_bytes(&job->bundles, netfmt_bytes_of(&query));
        free(query.items);
    }
    const engine_rank_setup setup = {
        options,
        run->world,
        &run->placement,
        job,
        run->program,
        is_top ? &run->coordinator : NULL,
        {number_in("AMNO_TEST_SPLIT_EVERY"), number_in("AMNO_TEST_FORK_EVERY"), number_in("AMNO_TEST_STOP_AFTER"),
         number_in("AMNO_TEST_PAUSE_EVERY")},
        number_in("AMNO_TEST_POLL"),
        number_in("AMNO_TEST_REPORT"),
        run->started,
    };
    engine_rank_init(&run->rank, &setup);
    if (!is_top) return;
    warn_of_binding(run);
    engine_coordinator_init(&run->coordinator, options, job, &run->rank.pool, run->started);
    run->coordinator.job_workers = run->placement.job_workers;
}

// Every rank sees every answer of the dump, and keeps its own share. False at the empty batch that ends them.
static bool share_recalled(run_state *run) {
    engine_broadcast(run->world, &run->recalled);
    const bool has_answers = run->recalled.count > 0;
    engine_answer_filter_recall(&run->rank.relay.filter, netfmt_bytes_of(&run->recalled));
    run->recalled.count = 0;
    return has_answers;
}

static void recall(void *context, netfmt_bytes answer) {
    run_state *run = context;
    netfmt_put_bytes(&run->recalled, answer);
    if (run->recalled.count >= RECALL_BYTES) share_recalled(run);
}

static engine_status open_files(run_state *run) {
    const bool recalls = run->options->resume && run->rank.set;
    engine_status status = ENGINE_SUCCESS;
    if (run->world->rank == 0) status = engine_coordinator_open(&run->coordinator, recalls ? recall : NULL, run);
    while (recalls && share_recalled(run)) continue;
    engine_worker_pool_deliver(&run->rank.pool, &run->rank.relay.filter); // they may have filled the memory
    free(run->recalled.items);
    free(run->job.bundles.items);
    run->job.bundles = (netfmt_buffer){0};
    return engine_agree(run->world, status);
}

static engine_status conclude(run_state *run, engine_summary *summary) {
    const engine_options *options = run->options;
    const sched_counts totals = sched_termination_totals(run->rank.termination);
    engine_ending ending =
        engine_coordinator_close(&run->coordinator, sched_termination_stop_reason(run->rank.termination), &totals);
    engine_status status = engine_status_of(ending.outcome);
    summary->wall_seconds = engine_now() - run->started;
    netfmt_buffer text = {0};
    if (options->stats) engine_put_summary(&text, summary, &run->job, &ending);
    engine_report(&text);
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
        _Exit((int)status);
    }
    if (status == ENGINE_SUCCESS) {
        engine_job_share(&run->job, world);
        start_rank(run);
        status = open_files(run);
        if (status == ENGINE_SUCCESS) status = search(run);
        engine_rank_free(&run->rank);
        amno_program_free(run->program);
        engine_placement_free(&run->placement);
    }
    engine_job_free(&run->job);
    free(run);
    return status;
}

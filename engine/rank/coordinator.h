// Rank 0's dealings with the user and the disk: answers, messages, the time limit, checkpoints, and how the run ended.
#pragma once

#include "engine/job/cadence.h"
#include "engine/job/checkpoint.h"
#include "engine/output/progress.h"
#include "engine/output/sink.h"
#include "engine/output/standings.h"
#include "engine/worker/worker_pool.h"
#include "scheduler/termination.h"

typedef struct {
    const engine_options *options;
    const engine_job *job;
    engine_worker_pool *pool;
    double started; // the process
    uint64_t job_workers;
    engine_sink sink;
    engine_standings standings;
    engine_progress progress;
    double next_tending;
    engine_cadence cadence;
    double held_since; // for a save that is under way; otherwise negative

    engine_checkpoint_writer *replacement;
    uint64_t saved_sum;     // of engine_hash_of_saved, in the last checkpoint
    uint64_t saved_answers; // of this leg
    bool has_failed, is_undecided;
    uint64_t warning_count;
    netfmt_buffer memory_message;
} engine_coordinator;

// All that it is given must outlive it. It prints its own messages.
void engine_coordinator_init(engine_coordinator *coordinator, const engine_options *options, const engine_job *job,
                             engine_worker_pool *pool, double started);
// Makes or reopens the run's files, and gives the pool its first work. After a failure the coordinator needs no more
// calls.
engine_status engine_coordinator_open(engine_coordinator *coordinator, bool is_dump_sound);

void engine_coordinator_take_results(engine_coordinator *coordinator, netfmt_bytes batch);
void engine_coordinator_take_note(engine_coordinator *coordinator, const engine_note *note);
// The checkpoint that is being written, which this may begin.
engine_checkpoint_writer *engine_coordinator_checkpoint(engine_coordinator *coordinator);
// In each communication step.
void engine_coordinator_tend(engine_coordinator *coordinator, sched_termination *termination, double now);

typedef struct {
    netfmt_outcome outcome;
    engine_run_totals run_totals; // the caller frees `best`
    bool has_advanced;            // false if another leg like this one would bring the end no nearer
    double output_seconds;
} engine_ending;

// After the job has ended: writes what is left, which its children may send sorted, and says how to go on.
engine_ending engine_coordinator_close(engine_coordinator *coordinator, sched_stop stop, const sched_counts *totals,
                                       const sched_position *position);
engine_status engine_status_of(netfmt_outcome outcome);

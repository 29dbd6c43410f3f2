// One rank during the search: its workers, and the communication step that joins them to the scheduler and the
// transport.
#pragma once

#include "engine/cluster/placement.h"
#include "engine/job/backlog.h"
#include "engine/rank/relay.h"
#include "engine/worker/worker.h"
#include "scheduler/balancer.h"

typedef struct engine_rank {
    const engine_world *world;
    const engine_placement *placement;
    bool is_alone;    // the job has no other rank
    bool takes_turns; // one thread should call both the communication step and the only worker's
    amno_budget budget;
    engine_answer_set *set; // NULL unless answers must be distinct
    engine_worker_pool pool;
    engine_guard guard;
    engine_worker **workers;

    engine_backlog *backlog; // NULL unless it has been dealt saved work

    engine_transport *transport;
    engine_relay relay;
    sched_balancer *balancer;
    sched_termination *termination;
    sched_order order; // as last obeyed
    bool has_saved;
    double last_activity;
    bool is_active, polls_always; // the first is for this step
    uint64_t polls;
} engine_rank;

typedef struct {
    const engine_options *options;
    const engine_world *world;
    const engine_placement *placement;
    const engine_job *job;
    amno_program *program;
    engine_coordinator *coordinator; // NULL but at rank 0; it need not be ready before the first step
    engine_forcing forcing;
    bool polls_always;   // for tests: as often as just after a message
    bool reports_always; // for tests: at every poll
    double started;      // the time limit counts from here
} engine_rank_setup;

// All that the setup points to must outlive the rank, which must not move.
void engine_rank_init(engine_rank *rank, const engine_rank_setup *setup);
void engine_rank_free(engine_rank *rank);

// Waits for no other rank. False once the job has ended; otherwise call it again after `*rest` seconds, or sooner if
// the pool's bell rings.
bool engine_rank_step(engine_rank *rank, double *rest);

// Ends the job with a message and an errno.
void engine_rank_fail(engine_rank *rank, const char *message, int error);

// While no worker runs.
engine_counters engine_rank_counters(const engine_rank *rank);

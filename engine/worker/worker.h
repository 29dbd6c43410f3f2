// A worker runs machines in slices of fuel, and between slices answers to the pool.
#pragma once

#include "engine/worker/guard.h"
#include "engine/worker/run_queue.h"

typedef struct engine_worker engine_worker;

// For tests, in fuel; 0 means never.
typedef struct {
    int64_t split_every, fork_every, stop_after, pause_every;
} engine_forcing;

// All of it must outlive the workers.
typedef struct {
    engine_worker_pool *pool;
    const engine_job *job;
    const engine_world *world;
    amno_program *program;
    engine_answer_set *set;
    engine_forcing forcing;
    bool takes_turns; // with the communication step, in one thread
    engine_guard *guard;
    uint64_t nonce; // see amno_station_setup
    bool profiles;
} engine_worker_setup;

engine_worker *engine_worker_new(const engine_worker_setup *setup, uint32_t index);
void engine_worker_free(engine_worker *worker);

// For the worker's own thread. A step is one slice; false means that it cannot go on now, and only the wait blocks.
bool engine_worker_step(engine_worker *worker);
// For a worker that takes turns: its next slices should last about this long, since nothing can reach it before then.
void engine_worker_allow(engine_worker *worker, double seconds);
// False if the job has ended.
bool engine_worker_wait(engine_worker *worker);

typedef struct {
    uint64_t fuel, substitutions, spare;
} engine_worker_gauges;

// For any thread: adds their values as of the last slice.
void engine_worker_read(const engine_worker *worker, engine_worker_gauges *sum);

// Only while the worker does not run. Saving needs all forks of the job to have been recalled.
void engine_worker_recall(engine_worker *worker);
bool engine_worker_has_waiting_nets(const engine_worker *worker);
void engine_worker_save(engine_worker *worker, amno_sink sink);
const engine_counters *engine_worker_counters(const engine_worker *worker);
// NULL unless it profiles.
const amno_sampler *engine_worker_sampler(const engine_worker *worker);
#define ENGINE_CHAIN_HEADING "amno: the search was in these calls, the innermost first:\n"
// As amno_put_chain, for the machine that it ran last.
uint64_t engine_worker_put_chain(const engine_worker *worker, netfmt_buffer *out);

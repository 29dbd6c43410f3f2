// One worker's machines: which are ready, which are parked until a fork or a letter comes, and which do forks for
// others.
//
// A fork goes out as a bundle does, to whoever is idle, and then letters pass between the two workers: "I have it",
// "here is its result" and "drop it". For the worker's own thread, or for the communication step while that is
// held.
#pragma once

#include "engine/base/counters.h"
#include "engine/job/work.h"
#include "engine/worker/worker_pool.h"

typedef struct {
    amno_machine *machine;
    uint64_t fork; // the id of the fork that it does, or zero
    engine_address owner;
} engine_task;

typedef struct {
    uint64_t id;
    amno_machine *owner;
    bool is_taken;
    engine_address holder;
} engine_absent_fork;

// Zeroed but for its first five fields, a run queue is empty.
typedef struct {
    engine_worker_pool *pool;
    amno_station *station; // its number is the worker's times `ranks`, plus the rank
    engine_counters *counters;
    engine_address address;
    uint32_t ranks;

    NETFMT_VECTOR(engine_task) ready, parked; // the last that is ready runs
    NETFMT_VECTOR(amno_machine *) idle;
    NETFMT_VECTOR(engine_absent_fork) absent;
    uint64_t last_id;
    uint64_t changes; // of the machine that runs
    engine_mail mail;
} engine_run_queue;

// The fuel that moving each of a bundle's nets costs. Zero for a fork, whose owner keeps its own accounts.
uint64_t engine_cost_of_a_net(netfmt_bytes work);

void engine_run_queue_free(engine_run_queue *queue);

static inline amno_machine *engine_run_queue_current(const engine_run_queue *queue) {
    return queue->ready.items[queue->ready.count - 1].machine;
}

// Takes a bundle or a fork, and frees it. With `joins`, a bundle goes to the machine that runs if that can take it.
void engine_run_queue_take(engine_run_queue *queue, netfmt_buffer buffer, bool joins);
// Acts on the event that ended the slice of the machine that runs. True if that is no longer ready.
bool engine_run_queue_end_slice(engine_run_queue *queue, const amno_event *event);
// Lets the next machine that is ready run.
void engine_run_queue_rotate(engine_run_queue *queue);
// Also sends what its station has to send.
void engine_run_queue_read_mail(engine_run_queue *queue);

// Whether it has a parked machine whose nets could give answers.
bool engine_run_queue_has_waiting_nets(const engine_run_queue *queue);
// How many alternatives and forks its machines might give away.
uint64_t engine_run_queue_spare(engine_run_queue *queue);
// These append work for engine_run_queue_take, if there is any to spare.
bool engine_run_queue_split(engine_run_queue *queue, bool at_any_cost, netfmt_buffer *work);
bool engine_run_queue_fork(engine_run_queue *queue, bool at_any_cost, netfmt_buffer *work);

// Sends home, as far as they got, the forks that wait for none of their own.
void engine_run_queue_recall(engine_run_queue *queue);
// Sends home the forks that wait in the pool. True if there were any.
bool engine_recall_pooled(engine_worker_pool *pool);
// Once all forks of the job are home, and all letters have been read.
void engine_run_queue_save(engine_run_queue *queue, amno_sink sink);

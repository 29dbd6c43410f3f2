// All that a rank's workers and its communication step share, under one lock. Between slices of fuel a worker reads
// only atomic fields, so it takes the lock a few times for each bundle or batch, never for each answer.
//
// A worker *holds* work while it has a machine that is ready, and *runs* between entering and leaving. While none runs
// and the pool is held, the communication step may use their machines.
#pragma once

#include "engine/base/note.h"
#include "engine/output/answer_filter.h"
#include "scheduler/message.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum {
    ENGINE_HELD = 1 << 0,      // by termination detection, or for good by a stop
    ENGINE_CONGESTED = 1 << 1, // answers are not being taken
    ENGINE_WANTED = 1 << 2,    // someone waits for a bundle
    ENGINE_SURPLUS = 1 << 3,   // a bundle waits for someone
};

typedef struct {
    uint32_t rank, worker;
} engine_address;

typedef struct {
    engine_address to;  // any number of a worker leads to one
    bool is_about_fork; // or else it is for the worker's station
    netfmt_buffer bytes;
} engine_mail_item;

typedef NETFMT_VECTOR(engine_mail_item) engine_mail;

typedef struct {
    bool holds_work;
    _Atomic bool has_mail;
    engine_mail mail;
} engine_mailbox;

typedef struct {
    // These do not change.
    uint32_t rank, size;
    engine_mailbox *mailboxes; // one for each worker
    const amno_program *program;
    amno_budget *budget;
    uint64_t answers_wanted; // what is left of --limit, or UINT64_MAX

    _Atomic uint32_t flags;
    _Atomic bool has_backlog;      // see job/backlog.h
    _Atomic uint64_t best_version; // 0 until there is an answer
    _Atomic uint64_t answers;      // new ones, in this leg
    // For sched_rest_after: splits in a row that left little to the taker, and to the giver.
    _Atomic uint32_t brief_gifts, brief_remainders;

    pthread_mutex_t lock;
    pthread_cond_t chance, bell; // for workers, and for the communication step
    bool has_rung, is_held, has_ended, owes;
    sched_stop stop;
    uint32_t holding, running, splitting, unread; // numbers of workers
    NETFMT_VECTOR(netfmt_buffer) bundles;         // from `oldest` on
    size_t oldest;
    netfmt_buffer results, candidates, notes, best;
    engine_mail outbox; // for other ranks
} engine_worker_pool;

void engine_worker_pool_init(engine_worker_pool *pool, uint32_t rank, uint32_t size, const amno_program *program,
                             amno_budget *budget, uint64_t answers_wanted);
void engine_worker_pool_free(engine_worker_pool *pool);

// For any thread. Only the two that say so block. A bundle's buffer goes with it.

void engine_worker_pool_put(engine_worker_pool *pool, netfmt_bytes bundle);
void engine_worker_pool_put_buffer(engine_worker_pool *pool, netfmt_buffer bundle);
// Letters from one worker to another arrive in order.
void engine_worker_pool_post(engine_worker_pool *pool, engine_mail_item item);
// Empties the filter, and stops the pool if the limit is reached or the filter lacks memory.
void engine_worker_pool_deliver(engine_worker_pool *pool, engine_answer_filter *filter);
void engine_worker_pool_count(engine_worker_pool *pool, uint64_t answers);
// Stops the pool too, if the note is of that kind.
void engine_worker_pool_tell(engine_worker_pool *pool, const engine_note *note);
// The same for a message in a buffer, which it frees.
void engine_worker_pool_lack_memory(engine_worker_pool *pool, netfmt_buffer *message);
void engine_worker_pool_stop(engine_worker_pool *pool, sched_stop reason);
// Returns the new version, or 0 if the answer is no better.
uint64_t engine_worker_pool_offer_best(engine_worker_pool *pool, netfmt_bytes answer);
// Replaces `answer`, and returns the version.
uint64_t engine_worker_pool_copy_best(engine_worker_pool *pool, netfmt_buffer *answer);

// For workers.

// False if it may not run now. A worker that has neither work nor mail gets a bundle.
bool engine_worker_pool_enter(engine_worker_pool *pool, uint32_t worker, netfmt_buffer *bundle);
void engine_worker_pool_leave(engine_worker_pool *pool, uint32_t worker, bool holds_work);
// Blocks until it may enter. False if the job has ended.
bool engine_worker_pool_wait(engine_worker_pool *pool, uint32_t worker);
// Exchanges its letters for the empty `mail`. False if it has none.
bool engine_worker_pool_fetch_mail(engine_worker_pool *pool, uint32_t worker, engine_mail *mail);
// The newest bundle, for a worker that has run out; the oldest that nobody waits for, for one that has not.
bool engine_worker_pool_take(engine_worker_pool *pool, netfmt_buffer *bundle);
bool engine_worker_pool_take_surplus(engine_worker_pool *pool, netfmt_buffer *bundle);
// Keeps all workers from splitting for one that is idle. A claim is settled with the bundle, or with an empty buffer.
bool engine_worker_pool_claim(engine_worker_pool *pool);
void engine_worker_pool_settle(engine_worker_pool *pool, netfmt_buffer *bundle);

// For the communication step.

typedef struct {
    uint32_t holding, running;
    size_t pooled;
    bool has_answers, has_mail; // left in the pool
    sched_stop stop;
    uint64_t best_version;
} engine_worker_pool_state;

// Moves the outbox to an empty one, the notes to the end of their buffer, and the answers likewise unless theirs is
// NULL.
engine_worker_pool_state engine_worker_pool_collect(engine_worker_pool *pool, netfmt_buffer *notes, engine_mail *outbox,
                                                    netfmt_buffer *results, netfmt_buffer *candidates);
engine_worker_pool_state engine_worker_pool_look(engine_worker_pool *pool);
void engine_worker_pool_hold(engine_worker_pool *pool, bool is_held);
// Whether it is held and no worker runs. Only then may the next two be used.
bool engine_worker_pool_is_still(engine_worker_pool *pool);
void engine_worker_pool_set_holding(engine_worker_pool *pool, uint32_t worker, bool holds_work);
bool engine_worker_pool_take_such(engine_worker_pool *pool, bool (*is_such)(netfmt_bytes bundle),
                                  netfmt_buffer *bundle);
// Says whether another rank waits for a bundle, and takes one for it if there is one that no worker waits for.
bool engine_worker_pool_export(engine_worker_pool *pool, bool owes, netfmt_buffer *bundle);
// Writes the pooled bundles. The pool must be still.
void engine_worker_pool_save(const engine_worker_pool *pool, amno_sink sink);
void engine_worker_pool_end(engine_worker_pool *pool);
// Blocks until a worker has news, or the time of CLOCK_MONOTONIC.
void engine_worker_pool_await_bell(engine_worker_pool *pool, struct timespec deadline);

// Frees the letters, and keeps the room for more.
void engine_discard_mail(engine_mail *mail);
// Appends `from` to `to`, and empties it.
void engine_move(netfmt_buffer *to, netfmt_buffer *from);

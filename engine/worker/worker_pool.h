// All that a rank's workers and its communication step share, under one lock. Between slices of fuel a worker reads
// only atomic fields, so it takes the lock a few times for each bundle or batch, never for each answer.
//
// A worker *holds* work while it has a machine that is ready, and *runs* between entering and leaving. While none runs
// and the crew is held, the communication step may use their machines.
#pragma once

#include "engine/base/note.h"
#include "engine/output/answer_filter.h"
#include "scheduler/message.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum {
    ENGINE_HELD = 1 << 0,      // by the census, or for good by a stop
    ENGINE_CONGESTED = 1 << 1, // answers are not being taken
    ENGINE_WANTED = 1 << 2,    // someone waits for a bundle
    ENGINE_SURPLUS = 1 << 3,   // a bundle waits for someone
};

typedef struct {
    uint32_t rank, worker;
} engine_address;

typedef struct {
    bool holds_work;
    _Atomic bool has_mail;
    netfmt_buffer mail;
} engine_seat;

typedef struct {
    // These do not change.
    uint32_t rank, size;
    engine_seat *seats; // one for each worker
    const amno_program *program;
    amno_budget *budget;
    uint64_t answers_wanted; // what is left of --limit, or UINT64_MAX

    _Atomic uint32_t flags;
    _Atomic bool has_backlog;      // see backlog.h
    _Atomic uint64_t best_version; // 0 until there is an answer
    _Atomic uint64_t answers;      // new ones, in this leg
    // For sched_rest_after: splits in a row that left little to the taker, and to the giver.
    _Atomic uint32_t brief_gifts, brief_remainders;

    pthread_mutex_t lock;
    pthread_cond_t chance, bell; // for workers, and for the communication step
    bool has_rung, is_held, has_ended, owes;
    sched_stop stop;
    uint32_t holding, running, splitting, unread; // numbers of workers
    NETFMT_VECTOR(netfmt_buffer) pool;            // from `oldest` on
    size_t oldest;
    netfmt_buffer results, candidates, notes, best;
    netfmt_buffer outbox; // letters for other ranks: each a rank, a worker and bytes
} engine_crew;

void engine_crew_init(engine_crew *crew, uint32_t rank, uint32_t size, const amno_program *program, amno_budget *budget,
                      uint64_t answers_wanted);
void engine_crew_free(engine_crew *crew);

// For any thread. Only the two that say so block. A bundle's buffer goes with it.

void engine_crew_put(engine_crew *crew, netfmt_bytes bundle);
void engine_crew_put_buffer(engine_crew *crew, netfmt_buffer bundle);
// Letters from one worker to another arrive in order.
void engine_crew_post(engine_crew *crew, engine_address to, netfmt_bytes letter);
// Empties the sieve, and stops the crew if the limit is reached or the sieve lacks memory.
void engine_crew_deliver(engine_crew *crew, engine_sieve *sieve);
void engine_crew_count(engine_crew *crew, uint64_t answers);
// Stops the crew too, if the note is of that kind.
void engine_crew_tell(engine_crew *crew, const engine_note *note);
void engine_crew_stop(engine_crew *crew, sched_stop reason);
// Returns the new version, or 0 if the answer is no better.
uint64_t engine_crew_offer_best(engine_crew *crew, netfmt_bytes answer);
// Replaces `answer`, and returns the version.
uint64_t engine_crew_copy_best(engine_crew *crew, netfmt_buffer *answer);

// For workers.

// False if it may not run now. A worker that has neither work nor mail gets a bundle.
bool engine_crew_enter(engine_crew *crew, uint32_t worker, netfmt_buffer *bundle);
void engine_crew_leave(engine_crew *crew, uint32_t worker, bool holds_work);
// Blocks until it may enter. False if the job has ended.
bool engine_crew_wait(engine_crew *crew, uint32_t worker);
// Appends its letters, each through netfmt_put_bytes. False if it has none.
bool engine_crew_fetch_mail(engine_crew *crew, uint32_t worker, netfmt_buffer *mail);
// The newest bundle, for a worker that has run out; the oldest that nobody waits for, for one that has not.
bool engine_crew_take(engine_crew *crew, netfmt_buffer *bundle);
bool engine_crew_take_surplus(engine_crew *crew, netfmt_buffer *bundle);
// Keeps all workers from splitting for one that is idle. A claim is settled with the bundle, or with an empty buffer.
bool engine_crew_claim(engine_crew *crew);
void engine_crew_settle(engine_crew *crew, netfmt_buffer *bundle);

// For the communication step.

typedef struct {
    uint32_t holding, running;
    size_t pooled;
    bool has_answers, has_mail; // left in the crew
    sched_stop stop;
    uint64_t best_version;
} engine_crew_state;

// Moves the notes and the outbox to the ends of the first two buffers, and the answers likewise unless theirs are NULL.
engine_crew_state engine_crew_collect(engine_crew *crew, netfmt_buffer *notes, netfmt_buffer *outbox,
                                      netfmt_buffer *results, netfmt_buffer *candidates);
engine_crew_state engine_crew_look(engine_crew *crew);
void engine_crew_hold(engine_crew *crew, bool is_held);
// Whether it is held and no worker runs. Only then may the next two be used.
bool engine_crew_is_still(engine_crew *crew);
void engine_crew_set_holding(engine_crew *crew, uint32_t worker, bool holds_work);
bool engine_crew_take_such(engine_crew *crew, bool (*is_such)(netfmt_bytes bundle), netfmt_buffer *bundle);
// Says whether another rank waits for a bundle, and takes one for it if there is one that no worker waits for.
bool engine_crew_export(engine_crew *crew, bool owes, netfmt_buffer *bundle);
// Writes the pooled bundles. The crew must be still.
void engine_crew_save(const engine_crew *crew, amno_sink sink);
void engine_crew_end(engine_crew *crew);
// Blocks until a worker has news, or the time of CLOCK_MONOTONIC.
void engine_crew_await_bell(engine_crew *crew, struct timespec deadline);

// Appends `from` to `to`, and empties it.
void engine_move(netfmt_buffer *to, netfmt_buffer *from);

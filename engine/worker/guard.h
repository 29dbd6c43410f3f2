// Holds a rank to its limits where the budget and the fuel cannot.
//
// The budget knows only what is charged to it, so an audit also charges whatever else the process has resident. Fuel
// stops a machine only between steps, so long steps are watched (netfmt/watch.h): one that would pass the memory
// limit, or holds up a stop, is given up unless a checkpoint needs its machine.
#pragma once

#include "engine/worker/worker_pool.h"

// Shared by the threads of a rank.
typedef struct engine_guard {
    engine_worker_pool *pool;
    int64_t limit;   // in bytes
    double deadline; // for a thread that is too busy to hear of the time limit
    bool may_give_up;
    bool is_guest; // in another program's process, so only the budget and the fuel hold

    _Atomic int64_t unaccounted; // what the audits have charged
    _Atomic int64_t promised;    // to steps that may not have touched it yet
    atomic_bool is_auditing;
    _Atomic sched_stop stop;
    _Atomic double stopped_at;
    atomic_bool has_given_up;  // so the search is incomplete, whatever else is left of it
    atomic_bool has_left_task; // its machine takes that for a lack of memory
} engine_guard;

// The pool's budget must be what is left of `limit`.
void engine_guard_init(engine_guard *guard, engine_worker_pool *pool, int64_t limit, double deadline,
                       bool has_checkpoint);

// Tells it that the job is stopping for good, unless the reason is SCHED_NO_STOP.
void engine_guard_note_stop(engine_guard *guard, sched_stop reason);
// Whether the process should leave its machines for the system to free, as millions of blocks would take seconds.
bool engine_guard_is_hurried(engine_guard *guard);
// Takes some microseconds. It stops the job if the process is over its limit. Returns the fuel after which the
// next is due.
uint64_t engine_guard_audit(engine_guard *guard);

// Does a step under watch. False if it was given up: the job is then stopping, with `excuse` if for lack of memory,
// and what the step was changing must not be used again, nor freed.
bool engine_guarded(engine_guard *guard, const char *excuse, void (*step)(void *context), void *context);

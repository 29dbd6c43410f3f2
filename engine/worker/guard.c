#include "engine/worker/guard.h"

#include "engine/base/clock.h"
#include "engine/base/resources.h"
#include "engine/base/signals.h"
#include "netfmt/watch.h"

#include <errno.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdlib.h>

enum {
    // The budget aims at the limit itself. These parts of it are allowed on top, before an audit or a watch steps in.
    AUDIT_MARGIN = 50,
    WATCH_MARGIN = 20,
    // Blocks over this part of the limit go back to the system when they are freed, and grow without a copy.
    MAPPED_PART = 256,
    LEAST_MAPPED = 1 << 17,
    MOST_MAPPED = 1 << 25,   // as malloc has it
    LEAST_HURRIED = 1 << 28, // bytes
    // Audits come sooner as memory runs short: before a unit of fuel could take this much of what is left.
    BYTES_FOR_A_FUEL = 256,
    LEAST_AUDIT_FUEL = 1 << 13,
    MOST_AUDIT_FUEL = 1 << 17,
    WAIT_NANOSECONDS = 20000000,
    NANOSECONDS = 1000000000,
};

// How long a step may hold up a stop, in seconds. Most end sooner by themselves.
static const double GRACE = 0.2;

// A sanitizer's own memory, and what it keeps of freed blocks, would pass for ours.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#elif defined(__has_feature)
#define IS_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define IS_SANITIZED false
#endif

static atomic_bool has_leaked;

// What is given up is left for the end of the process. LeakSanitizer asks this before it looks.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void) {
    return atomic_load(&has_leaked);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

void engine_guard_init(engine_guard *guard, engine_worker_pool *pool, int64_t limit, double deadline,
                       bool has_checkpoint) {
    *guard = (engine_guard){.pool = pool, .limit = limit, .deadline = deadline, .may_give_up = !has_checkpoint};
    const int64_t mapped = limit / MAPPED_PART > LEAST_MAPPED ? limit / MAPPED_PART : LEAST_MAPPED;
    if (mapped >= MOST_MAPPED) return;
    mallopt(M_MMAP_THRESHOLD, (int)mapped);
    mallopt(M_TRIM_THRESHOLD, (int)(2 * mapped));
}

void engine_guard_note_stop(engine_guard *guard, sched_stop reason) {
    if (reason == SCHED_NO_STOP || atomic_load(&guard->stop) != SCHED_NO_STOP) return;
    atomic_store(&guard->stopped_at, engine_now());
    atomic_store(&guard->stop, reason);
}

// Simulated ranks share one process.
static int64_t resident(void) {
    return !IS_SANITIZED && engine_has_threads() ? (int64_t)engine_resident_memory() : 0;
}

bool engine_guard_is_hurried(engine_guard *guard) {
    return !guard->is_guest && atomic_load(&guard->stop) != SCHED_NO_STOP && resident() > LEAST_HURRIED;
}

// What malloc keeps for later is given back before it is held against the run.
static int64_t resident_within(int64_t most) {
    const int64_t bytes = resident();
    return bytes > most && malloc_trim(0) ? resident() : bytes;
}

static void lack_memory(const engine_guard *guard, const char *excuse) {
    const engine_note note = engine_plain_note(ENGINE_NO_MEMORY, excuse);
    engine_worker_pool_tell(guard->pool, &note);
}

static void audit(engine_guard *guard) {
    if (atomic_exchange(&guard->is_auditing, true)) return;
    _Atomic int64_t *remaining = &guard->pool->budget->remaining;
    const int64_t most = guard->limit + guard->limit / AUDIT_MARGIN, before = atomic_load(&guard->unaccounted);
    const int64_t charged = guard->limit - atomic_load(remaining) - before, bytes = resident_within(most);
    const int64_t after = bytes > charged ? bytes - charged : 0;
    atomic_store(&guard->unaccounted, after);
    atomic_fetch_sub(remaining, after - before);
    // A machine that has just met the limit itself has more to say.
    if (bytes > most && !(atomic_load(&guard->pool->flags) & ENGINE_HELD)) lack_memory(guard, "no memory is left");
    atomic_store(&guard->is_auditing, false);
}

uint64_t engine_guard_audit(engine_guard *guard) {
    if (!guard->is_guest) audit(guard);
    const int64_t fuel = atomic_load(&guard->pool->budget->remaining) / BYTES_FOR_A_FUEL;
    return fuel < LEAST_AUDIT_FUEL ? LEAST_AUDIT_FUEL : fuel > MOST_AUDIT_FUEL ? MOST_AUDIT_FUEL : (uint64_t)fuel;
}

typedef struct {
    netfmt_watch watch;
    engine_guard *guard;
    const char *excuse;
    int64_t promised;
    jmp_buf escape;
} attempt;

// The thread may be the one that would otherwise look at the signals and the clock.
static bool holds_up_stop(engine_guard *guard) {
    if (!engine_has_threads()) return false;
    const double now = engine_now();
    if (engine_is_signalled()) engine_guard_note_stop(guard, SCHED_SIGNAL);
    if (now >= guard->deadline) engine_guard_note_stop(guard, SCHED_TIME);
    const sched_stop stop = atomic_load(&guard->stop);
    if (stop == SCHED_NO_STOP) return false;
    engine_worker_pool_stop(guard->pool, stop);
    return now >= atomic_load(&guard->stopped_at) + GRACE;
}

// A step has used what it was promised by the time that it asks again.
static int64_t promise(attempt *self, int64_t bytes) {
    const int64_t change = bytes - self->promised;
    self->promised = bytes;
    return atomic_fetch_add(&self->guard->promised, change) + change;
}

static void check_in(netfmt_watch *watch, size_t bytes) {
    attempt *self = (attempt *)watch;
    engine_guard *guard = self->guard;
    if (!guard->may_give_up) return;
    netfmt_set_watch(NULL);
    const int64_t most = guard->limit + guard->limit / WATCH_MARGIN - promise(self, (int64_t)bytes);
    const bool is_too_much = bytes > 0 && resident_within(most) > most;
    if (is_too_much || holds_up_stop(guard)) {
        atomic_store(&guard->has_given_up, true);
        atomic_store(&has_leaked, true);
        if (is_too_much) lack_memory(guard, self->excuse);
        longjmp(self->escape, 1);
    }
    netfmt_set_watch(watch);
}

typedef struct {
    void (*run)(void *data);
    void *data;
} task_call;

static void *run_task(void *context) {
    const task_call *call = context;
    call->run(call->data);
    return NULL;
}

static bool ends_soon(pthread_t thread) {
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_sec += (soon.tv_nsec + WAIT_NANOSECONDS) / NANOSECONDS;
    soon.tv_nsec = (soon.tv_nsec + WAIT_NANOSECONDS) % NANOSECONDS;
    return pthread_timedjoin_np(thread, NULL, &soon) != ETIMEDOUT;
}

static bool must_leave(netfmt_watch *watch) {
    engine_guard *guard = ((attempt *)watch)->guard;
    const bool must = holds_up_stop(guard);
    if (must) atomic_store(&guard->has_left_task, true);
    return must;
}

static bool run_aside(netfmt_watch *watch, void (*task)(void *data), void *data) {
    task_call *call = netfmt_duplicate(&(task_call){task, data}, 1, sizeof *call);
    pthread_t thread;
    if (!engine_has_threads() || pthread_create(&thread, NULL, run_task, call) != 0) {
        task(data);
    } else {
        while (!ends_soon(thread)) {
            if (!must_leave(watch)) continue;
            pthread_detach(thread);
            atomic_store(&has_leaked, true);
            return false;
        }
    }
    free(call);
    return true;
}

static bool try_step(attempt *self, void (*step)(void *context), void *context) {
    if (setjmp(self->escape)) return false;
    step(context);
    return true;
}

bool engine_guarded(engine_guard *guard, const char *excuse, void (*step)(void *context), void *context) {
    if (guard->is_guest) {
        step(context);
        return true;
    }
    attempt self; // its jump buffer is large, and a slice may be short
    self.watch = (netfmt_watch){check_in, run_aside, must_leave};
    self.guard = guard;
    self.excuse = excuse;
    self.promised = 0;
    netfmt_watch *outer = netfmt_set_watch(&self.watch);
    const bool is_done = try_step(&self, step, context);
    netfmt_set_watch(outer);
    if (self.promised) promise(&self, 0);
    return is_done;
}

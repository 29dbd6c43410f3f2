#include "engine/rank/driver.h"

#include "engine/base/clock.h"
#include "engine/base/console.h"
#include "engine/base/signals.h"
#include "engine/rank/rank.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

enum {
    TIMER_SLACK_NANOSECONDS = 5000, // Linux's default would double the shortest sleep
    POLLS_FOR_A_SAMPLE = 61,
    TASK_STACK_BYTES = 16 << 20, // at least what a main thread has
};

static const double SIGNAL_CHECK_INTERVAL = 0.02;

typedef struct {
    pthread_t thread;
    const engine_placement *placement;
    engine_worker *worker;
    uint32_t index;
} worker_thread;

static void *work(void *context) {
    const worker_thread *self = context;
    engine_bind_worker(self->placement, self->index);
    do {
        while (engine_worker_step(self->worker)) continue;
    } while (engine_worker_wait(self->worker));
    return NULL;
}

static double thread_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static double drive_with_threads(engine_rank *rank) {
    const double used = thread_seconds();
    const uint32_t count = rank->pool.size;
    worker_thread *threads = netfmt_allocate(count, sizeof *threads);
    uint32_t started = 0;
    for (; started < count; started++) {
        threads[started] = (worker_thread){.placement = rank->placement, .worker = rank->workers[started], started};
        const int error = pthread_create(&threads[started].thread, NULL, work, &threads[started]);
        if (error == 0) continue;
        engine_rank_fail(rank, "cannot start a worker; give a lower -j", error);
        break;
    }
    for (double rest = 0; engine_rank_step(rank, &rest);) {
        if (rest > 0) engine_worker_pool_await_bell(&rank->pool, engine_timespec_of(engine_now() + rest));
    }
    for (uint32_t i = 0; i < started; i++) pthread_join(threads[i].thread, NULL);
    free(threads);
    return thread_seconds() - used;
}

// The thread's own clock leaves out other programs, but takes longer to read than a poll does. So only a sample is
// timed, and that clock only bounds the other.
static bool step_and_time(engine_rank *rank, double *rest, double *seconds) {
    if (rank->polls % POLLS_FOR_A_SAMPLE != POLLS_FOR_A_SAMPLE - 1) return engine_rank_step(rank, rest);
    const double used = thread_seconds(), start = engine_now();
    const bool goes_on = engine_rank_step(rank, rest);
    const double elapsed = engine_now() - start;
    *seconds += fmin(elapsed, thread_seconds() - used) * POLLS_FOR_A_SAMPLE;
    return goes_on;
}

static double drive_in_turns(engine_rank *rank) {
    engine_bind_worker(rank->placement, 0);
    double polling = 0, rest = 0;
    while (step_and_time(rank, &rest, &polling)) {
        double now = engine_now();
        // The worker always gets a turn, or a root that is flooded with messages would sit on its work.
        const double deadline = now + rest;
        do {
            engine_worker_allow(rank->workers[0], deadline - now);
            const bool is_idle = !engine_worker_step(rank->workers[0]) && !rank->pool.has_rung;
            if (is_idle && deadline - now >= ENGINE_SHORTEST_NAP) engine_nap(deadline - now);
            now = engine_now();
        } while (deadline - now > ENGINE_TURN_SLACK * rest && !rank->pool.has_rung);
    }
    return polling;
}

double engine_drive(engine_rank *rank) {
    prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK_NANOSECONDS, 0UL, 0UL, 0UL);
    return rank->takes_turns ? drive_in_turns(rank) : drive_with_threads(rank);
}

typedef struct {
    void (*run)(void *context);
    void *context;
} task_call;

static void *run_task(void *context) {
    const task_call *call = context;
    call->run(call->context);
    return NULL;
}

bool engine_finish_by(double deadline, void (*task)(void *context), void *context) {
    static task_call call; // outlives this function if the task does
    call = (task_call){task, context};
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TASK_STACK_BYTES);
    if (pthread_create(&thread, &attributes, run_task, &call) != 0) netfmt_out_of_memory();
    pthread_attr_destroy(&attributes);
    for (;;) {
        struct timespec today;
        clock_gettime(CLOCK_REALTIME, &today);
        const struct timespec soon =
            engine_timespec_of((double)today.tv_sec + 1e-9 * (double)today.tv_nsec + SIGNAL_CHECK_INTERVAL);
        if (pthread_timedjoin_np(thread, NULL, &soon) != ETIMEDOUT) return true;
        if (engine_is_signalled() || engine_now() >= deadline) return false;
    }
}

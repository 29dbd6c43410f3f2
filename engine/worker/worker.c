#include "engine/worker/worker.h"

#include "engine/base/clock.h"
#include "netfmt/watch.h"
#include "scheduler/load.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SHARED_SLICE = 1 << 11, // fuel: how long a request for work may wait
    FIRST_SLICE = 1 << 7,   // just after a trade
    LONE_SLICE = 1 << 15,   // when nobody can ask
    TURN = 1 << 20,         // of one machine, when a worker has several
    NEGLECT = 1 << 24,      // how long a bundle may wait for a worker
    LONG_NEGLECT = 1 << 29,
    BATCH_BYTES = 1 << 15,
    LENGTH_BYTES = 10,
};

static const double BATCH_SECONDS = 0.005, WAIT_SECONDS = 20e-6;

// Whether the work after a split was worth it, which shows when the next slice or the work has ended.
typedef struct {
    bool is_open;
    uint64_t since, cost; // in fuel
} trial;

struct engine_worker {
    engine_worker_setup setup;
    int64_t slice, first_slice;
    bool is_shared, is_forced, is_depth_first, has_goal, keeps_ties, counts_only;

    engine_run_queue queue;
    uint64_t changes_seen; // of the run queue, as of the last slice
    bool is_running, is_stalled, was_refused, has_begun;
    bool has_given_up; // in the middle of a step, so its machines are of no more use
    double since;      // it last entered or left
    uint64_t last_trade, last_split, next_turn, next_audit, neglected;
    trial gift, remainder;

    netfmt_buffer batch;
    uint64_t batch_count, batch_room;
    double last_delivery;
    engine_answer_filter filter;

    netfmt_buffer best;
    bool has_found_best;
    uint64_t best_version;

    amno_sampler *sampler;
    engine_counters counters;
    _Atomic uint64_t fuel, substitutions, spare;
};

engine_worker *engine_worker_new(const engine_worker_setup *setup, uint32_t index) {
    const amno_options options = engine_machine_options(&setup->job->settings);
    engine_worker *worker = netfmt_allocate(1, sizeof *worker);
    worker->setup = *setup;
    const uint32_t ranks = setup->world->size, rank = setup->pool->rank;
    amno_station *station =
        amno_station_new(setup->program, setup->pool->budget,
                         (amno_station_setup){(uint64_t)index * ranks + rank, setup->nonce, ranks == 1});
    worker->queue = (engine_run_queue){.pool = setup->pool, station, &worker->counters, {rank, index}, ranks};
    const engine_forcing *forcing = &setup->forcing;
    worker->is_shared = setup->pool->size > 1 || setup->world->size > 1 || forcing->pause_every;
    worker->slice = worker->is_shared ? SHARED_SLICE : LONE_SLICE;
    if (forcing->pause_every) worker->slice = forcing->pause_every;
    if (forcing->split_every) worker->slice = forcing->split_every;
    if (forcing->fork_every) worker->slice = forcing->fork_every;
    if (forcing->stop_after && forcing->stop_after < worker->slice) worker->slice = forcing->stop_after;
    worker->is_forced = forcing->split_every || forcing->fork_every || forcing->stop_after || forcing->pause_every;
    worker->first_slice = worker->is_shared && !worker->is_forced ? FIRST_SLICE : worker->slice;
    worker->is_depth_first = options.search == AMNO_DEPTH;
    worker->has_goal = options.goal != AMNO_EVERY_ANSWER;
    worker->keeps_ties = options.keeps_ties;
    worker->counts_only = options.count_only;
    worker->last_delivery = -BATCH_SECONDS;
    worker->next_audit = (uint64_t)worker->slice;
    engine_answer_filter_init(&worker->filter, setup->job, setup->world, setup->set);
    worker->filter.guard = setup->guard;
    worker->filter.guarded = engine_guarded;
    if (setup->profiles) worker->sampler = amno_sampler_new(setup->program);
    return worker;
}

void engine_worker_free(engine_worker *worker) {
    if (!worker->has_given_up && !engine_guard_is_hurried(worker->setup.guard)) engine_run_queue_free(&worker->queue);
    if (worker->sampler) amno_sampler_free(worker->sampler);
    free(worker->batch.items);
    free(worker->best.items);
    engine_answer_filter_free(&worker->filter);
    free(worker);
}

static amno_machine *current(const engine_worker *worker) {
    return engine_run_queue_current(&worker->queue);
}

static bool holds_work(const engine_worker *worker) {
    return worker->queue.ready.count > 0;
}

static void give(engine_worker *worker, netfmt_buffer *work, bool joins) {
    engine_run_queue_take(&worker->queue, *work, joins);
    worker->has_begun = false;
    worker->last_trade = worker->counters.fuel;
}

static void open_trial(const engine_worker *worker, trial *test, uint64_t cost) {
    *test = (trial){true, worker->counters.fuel, cost};
}

static void judge(const engine_worker *worker, trial *test, bool has_ended, _Atomic uint32_t *streak) {
    const uint64_t lasted = worker->counters.fuel - test->since, gain = lasted > test->cost ? lasted - test->cost : 0;
    if (!test->is_open || (!has_ended && gain < SHARED_SLICE)) return;
    test->is_open = false;
    atomic_store(streak, sched_streak_after(atomic_load(streak), gain,
                                            worker->setup.takes_turns ? SCHED_BRIEF_NET_IN_TURNS : SCHED_BRIEF_NET));
}

static uint64_t microseconds_since_change(engine_worker *worker) {
    const double then = worker->since;
    worker->since = engine_now();
    return (uint64_t)((worker->since - then) * 1e6);
}

static bool enter(engine_worker *worker) {
    netfmt_buffer bundle = {0};
    if (!engine_worker_pool_enter(worker->setup.pool, worker->queue.address.worker, &bundle)) return false;
    const uint64_t waited = microseconds_since_change(worker);
    if (worker->is_stalled) worker->counters.stalled += waited;
    worker->is_running = true;
    if (!bundle.items) return true;
    open_trial(worker, &worker->gift, engine_cost_of_a_net(netfmt_bytes_of(&bundle)));
    give(worker, &bundle, false);
    return true;
}

static void deliver(engine_worker *worker) {
    if (worker->batch_count == 0) return;
    netfmt_watch *watch = netfmt_set_watch(NULL);
    engine_answer_filter_pass(&worker->filter, netfmt_bytes_of(&worker->batch));
    engine_worker_pool_deliver(worker->setup.pool, &worker->filter);
    netfmt_set_watch(watch);
    worker->batch.count = 0;
    worker->batch_count = 0;
    worker->last_delivery = engine_now();
}

static bool is_delivery_due(const engine_worker *worker) {
    return engine_now() - worker->last_delivery >= BATCH_SECONDS;
}

static void leave(engine_worker *worker, bool is_stalled) {
    deliver(worker);
    worker->is_running = false;
    worker->is_stalled = is_stalled;
    worker->counters.busy += microseconds_since_change(worker);
    atomic_store_explicit(&worker->spare, 0, memory_order_relaxed);
    engine_worker_pool_leave(worker->setup.pool, worker->queue.address.worker, holds_work(worker));
}

// False if the answer is of no use to rank 0's standings. The machine has looked only at the first objective.
static bool take_best(engine_worker *worker, netfmt_bytes answer) {
    const engine_settings *settings = &worker->setup.job->settings;
    const int32_t order = worker->best.count && worker->keeps_ties
                              ? amno_rank_answers(worker->setup.program, answer, netfmt_bytes_of(&worker->best))
                              : -1;
    if (order < 0) {
        worker->best.count = 0;
        netfmt_put(&worker->best, answer.data, answer.length);
        worker->has_found_best = true;
    }
    return engine_has_standings(settings) && (order < 0 || (order == 0 && settings->all));
}

// True if the batch should go now: it is full, may reach the limit, or follows a pause, so more may be long in coming.
static bool take_answer(engine_worker *worker, netfmt_bytes answer) {
    // Room comes first, so that what was found before stays whole if there is none.
    NETFMT_RESERVE(worker->batch, answer.length + LENGTH_BYTES);
    if (worker->has_goal) NETFMT_RESERVE(worker->best, answer.length);
    if (worker->has_goal && !take_best(worker, answer)) return false;
    netfmt_put_bytes(&worker->batch, answer);
    if (worker->batch_count++ == 0) {
        const engine_worker_pool *pool = worker->setup.pool;
        const uint64_t found = atomic_load_explicit(&pool->answers, memory_order_relaxed);
        worker->batch_room =
            is_delivery_due(worker) || found >= pool->answers_wanted ? 1 : pool->answers_wanted - found;
    }
    return worker->batch.count >= BATCH_BYTES || worker->batch_count >= worker->batch_room;
}

static void tell(const engine_worker *worker, engine_note_kind kind, const amno_event *event) {
    if (kind == ENGINE_NO_MEMORY && atomic_load(&worker->setup.guard->has_left_task)) return;
    netfmt_watch *watch = netfmt_set_watch(NULL);
    engine_worker_pool_tell(worker->setup.pool, &(engine_note){kind, event->position, event->bytes});
    netfmt_set_watch(watch);
}

// False ends the slice.
static bool handle(engine_worker *worker, const amno_event *event) {
    switch (event->kind) {
    case AMNO_ANSWER:
        if (!take_answer(worker, event->bytes)) return true;
        deliver(worker);
        return false;
    case AMNO_WARNING: tell(worker, ENGINE_WARNING, event); return true;
    case AMNO_UNDECIDED: tell(worker, ENGINE_UNDECIDED, event); return true;
    case AMNO_NO_MEMORY: tell(worker, ENGINE_NO_MEMORY, event); return false;
    case AMNO_ERROR: tell(worker, ENGINE_ERROR, event); return false;
    case AMNO_TRACE:
        if (fwrite(event->bytes.data, 1, event->bytes.length, stderr) == event->bytes.length) return true;
        engine_worker_pool_stop(worker->setup.pool, SCHED_LIMIT); // its reader has gone
        return false;
    case AMNO_IDLE:
    case AMNO_PARKED:
    case AMNO_RETURNED:
    case AMNO_PAUSED: break;
    }
    return false;
}

static void learn_best(engine_worker *worker) {
    engine_worker_pool *pool = worker->setup.pool;
    if (atomic_load_explicit(&pool->best_version, memory_order_relaxed) == worker->best_version) return;
    worker->best_version = engine_worker_pool_copy_best(pool, &worker->best);
    amno_offer_bound(current(worker), netfmt_bytes_of(&worker->best));
}

// Trades come in bursts, in which a request that waits out a whole slice holds up every taker after it.
static int64_t next_slice(const engine_worker *worker) {
    const int64_t grown = worker->first_slice + (int64_t)((worker->counters.fuel - worker->last_trade) / 4);
    return grown < worker->slice ? grown : worker->slice;
}

typedef struct {
    engine_worker *worker;
    int64_t fuel;
    amno_event last;
} slice_state;

static void burn_fuel(void *context) {
    slice_state *state = context;
    amno_machine *machine = current(state->worker);
    // An event costs fuel too, so that a slice ends even if a range gives answers without any substitution.
    do {
        state->last = amno_run(machine, &state->fuel);
    } while (handle(state->worker, &state->last) && --state->fuel > 0);
}

// The clock is not read at each answer, of which there may be millions.
static void burn_fuel_sampling(void *context) {
    slice_state *state = context;
    amno_machine *machine = current(state->worker);
    amno_sampler *sampler = state->worker->sampler;
    amno_attach_sampler(machine, sampler);
    double since = engine_now();
    for (bool goes_on = true; goes_on;) {
        state->last = amno_run(machine, &state->fuel);
        goes_on = (state->last.kind == AMNO_PAUSED || handle(state->worker, &state->last)) && --state->fuel > 0;
        if (goes_on && state->last.kind == AMNO_ANSWER) continue;
        const double now = engine_now();
        amno_sampler_add_time(sampler, now - since);
        since = now;
    }
}

// Returns the last event.
static amno_event run_slice(engine_worker *worker) {
    amno_machine *machine = current(worker);
    const amno_statistics before = *amno_statistics_of(machine);
    const int64_t slice = next_slice(worker);
    slice_state state = {.worker = worker, .fuel = slice};
    worker->has_given_up = !engine_guarded(worker->setup.guard, "one step of the search needs more memory than is left",
                                           worker->sampler ? burn_fuel_sampling : burn_fuel, &state);

    const amno_statistics *after = amno_statistics_of(machine);
    engine_counters *counters = &worker->counters;
    counters->fuel += (uint64_t)(slice - state.fuel);
    counters->substitutions += after->substitutions - before.substitutions;
    counters->general_substitutions += after->general_substitutions - before.general_substitutions;
    counters->collections += after->collections - before.collections;
    counters->partitions += after->partitions - before.partitions;
    counters->rounds += after->rounds - before.rounds;
    counters->nodes += after->nodes - before.nodes;
    counters->failures += after->failures - before.failures;
    counters->propagations += after->propagations - before.propagations;
    counters->native_bytes += after->native_bytes - before.native_bytes;
    atomic_store_explicit(&worker->fuel, counters->fuel, memory_order_relaxed);
    atomic_store_explicit(&worker->substitutions, counters->substitutions, memory_order_relaxed);
    if (worker->counts_only) engine_worker_pool_count(worker->setup.pool, after->answers - before.answers);
    // The machine that it waits for may need this core.
    if (after->waits != before.waits && state.last.kind != AMNO_PARKED && worker->queue.ready.count == 1 &&
        !worker->setup.takes_turns)
        engine_nap(WAIT_SECONDS);
    if (counters->fuel >= worker->next_audit)
        worker->next_audit = counters->fuel + engine_guard_audit(worker->setup.guard);
    return state.last;
}

static bool is_rested(const engine_worker *worker) {
    const engine_worker_pool *pool = worker->setup.pool;
    const uint32_t gifts = atomic_load_explicit(&pool->brief_gifts, memory_order_relaxed);
    const uint32_t remainders = atomic_load_explicit(&pool->brief_remainders, memory_order_relaxed);
    const uint64_t rest = sched_rest_after(gifts > remainders ? gifts : remainders);
    return worker->counters.fuel - worker->last_split >= rest * (1 + worker->remainder.cost / SHARED_SLICE);
}

static void publish_spare(engine_worker *worker) {
    const uint64_t spare = !worker->was_refused && is_rested(worker) ? engine_run_queue_spare(&worker->queue) : 0;
    atomic_store_explicit(&worker->spare, spare, memory_order_relaxed);
}

// True if it has given work away.
static bool share_work(engine_worker *worker, uint32_t flags) {
    engine_worker_pool *pool = worker->setup.pool;
    worker->was_refused = false;
    if (!(flags & ENGINE_WANTED) || !is_rested(worker) || engine_run_queue_spare(&worker->queue) == 0 ||
        !engine_worker_pool_claim(pool)) {
        return false;
    }
    netfmt_buffer bundle = {0};
    const bool has_split =
        engine_run_queue_split(&worker->queue, false, &bundle) || engine_run_queue_fork(&worker->queue, false, &bundle);
    const uint64_t cost = engine_cost_of_a_net(netfmt_bytes_of(&bundle));
    engine_worker_pool_settle(pool, &bundle);
    free(bundle.items);
    worker->was_refused = !has_split;
    if (!has_split) return false;
    worker->last_trade = worker->last_split = worker->counters.fuel;
    open_trial(worker, &worker->remainder, cost);
    publish_spare(worker);
    return true;
}

static void force_events(engine_worker *worker) {
    const engine_forcing *forcing = &worker->setup.forcing;
    if (forcing->stop_after && worker->counters.substitutions >= (uint64_t)forcing->stop_after)
        engine_worker_pool_stop(worker->setup.pool, SCHED_TIME);
    netfmt_buffer work = {0};
    if (forcing->split_every && engine_run_queue_split(&worker->queue, true, &work))
        engine_worker_pool_put(worker->setup.pool, netfmt_bytes_of(&work));
    work.count = 0;
    if (forcing->fork_every && engine_run_queue_fork(&worker->queue, true, &work))
        engine_worker_pool_put(worker->setup.pool, netfmt_bytes_of(&work));
    free(work.items);
}

// One more machine may take as much memory as the others have.
static uint64_t patience(const engine_worker *worker) {
    const int64_t remaining = atomic_load_explicit(&worker->setup.pool->budget->remaining, memory_order_relaxed);
    return remaining > worker->setup.guard->limit / 4 * 3 ? NEGLECT : LONG_NEGLECT;
}

// No bundle may wait for ever: it could hold the answer that one worker would have reached first, while this worker
// is in a branch that never ends. A fair search takes it in at once. Depth first, it gets a machine that takes turns.
static void tend_surplus(engine_worker *worker, uint32_t flags) {
    const size_t count = worker->queue.ready.count;
    worker->neglected = flags & ENGINE_SURPLUS ? worker->neglected + (uint64_t)worker->slice : 0;
    netfmt_buffer bundle = {0};
    if (worker->neglected > (worker->is_depth_first ? patience(worker) * count : 0) &&
        engine_worker_pool_take_surplus(worker->setup.pool, &bundle)) {
        worker->neglected = 0;
        give(worker, &bundle, !worker->is_depth_first);
    } else if (count > 1 && worker->counters.fuel >= worker->next_turn) {
        engine_run_queue_rotate(&worker->queue);
    }
}

// A machine that is parked may have more to do than its current element.
static bool find_more_work(engine_worker *worker) {
    netfmt_buffer work = {0};
    if (engine_worker_pool_take(worker->setup.pool, &work) || engine_run_queue_split(&worker->queue, false, &work) ||
        engine_run_queue_fork(&worker->queue, false, &work)) {
        give(worker, &work, false);
        return true;
    }
    free(work.items);
    return false;
}

static void work_a_slice(engine_worker *worker) {
    engine_worker_pool *pool = worker->setup.pool;
    if (worker->changes_seen != worker->queue.changes) {
        worker->changes_seen = worker->queue.changes;
        worker->best_version = 0;
        worker->next_turn = worker->counters.fuel + TURN;
    }
    if (worker->has_goal) learn_best(worker);
    const amno_event last = run_slice(worker);
    const bool has_ended = worker->has_given_up || engine_run_queue_end_slice(&worker->queue, &last);
    worker->has_begun = true;
    if (worker->has_found_best) engine_worker_pool_offer_best(pool, netfmt_bytes_of(&worker->best));
    worker->has_found_best = false;
    judge(worker, &worker->gift, has_ended, &pool->brief_gifts);
    judge(worker, &worker->remainder, has_ended, &pool->brief_remainders);
    if (worker->batch_count > 0 && is_delivery_due(worker)) deliver(worker);
    if (!has_ended) force_events(worker);
}

bool engine_worker_step(engine_worker *worker) {
    const engine_worker_pool *pool = worker->setup.pool;
    if (!worker->is_running && !enter(worker)) return false;
    // A bundle is begun before any of it is given on, or it could go round the ranks for ever.
    if (worker->has_begun && share_work(worker, atomic_load_explicit(&pool->flags, memory_order_relaxed))) return true;
    if (holds_work(worker)) work_a_slice(worker);
    if (worker->has_given_up) {
        leave(worker, false);
        return false;
    }
    engine_run_queue_read_mail(&worker->queue);

    const bool goes_on = holds_work(worker) || find_more_work(worker);
    const uint32_t flags = atomic_load_explicit(&pool->flags, memory_order_relaxed);
    if (!goes_on || flags & (ENGINE_HELD | ENGINE_CONGESTED)) {
        leave(worker, goes_on && !(flags & ENGINE_HELD));
        return false;
    }
    tend_surplus(worker, flags);
    if (worker->is_shared) publish_spare(worker);
    return true;
}

void engine_worker_allow(engine_worker *worker, double seconds) {
    if (worker->is_forced) return;
    const double fuel = seconds / SCHED_FUEL_SECONDS;
    worker->first_slice = worker->slice = fuel < FIRST_SLICE  ? FIRST_SLICE
                                          : fuel > LONE_SLICE ? LONE_SLICE
                                                              : (int64_t)fuel;
}

bool engine_worker_wait(engine_worker *worker) {
    return engine_worker_pool_wait(worker->setup.pool, worker->queue.address.worker);
}

void engine_worker_read(const engine_worker *worker, engine_worker_gauges *sum) {
    sum->fuel += atomic_load_explicit(&worker->fuel, memory_order_relaxed);
    sum->substitutions += atomic_load_explicit(&worker->substitutions, memory_order_relaxed);
    sum->spare += atomic_load_explicit(&worker->spare, memory_order_relaxed);
}

void engine_worker_recall(engine_worker *worker) {
    if (worker->has_given_up) {
        engine_worker_pool_fetch_mail(worker->setup.pool, worker->queue.address.worker, &worker->queue.mail);
        engine_discard_mail(&worker->queue.mail);
        return;
    }
    engine_run_queue_read_mail(&worker->queue);
    engine_run_queue_recall(&worker->queue);
    engine_worker_pool_set_holding(worker->setup.pool, worker->queue.address.worker, holds_work(worker));
}

bool engine_worker_has_waiting_nets(const engine_worker *worker) {
    return engine_run_queue_has_waiting_nets(&worker->queue);
}

void engine_worker_save(engine_worker *worker, amno_sink sink) {
    engine_run_queue_save(&worker->queue, sink);
}

const engine_counters *engine_worker_counters(const engine_worker *worker) {
    return &worker->counters;
}

const amno_sampler *engine_worker_sampler(const engine_worker *worker) {
    return worker->sampler;
}

uint64_t engine_worker_put_chain(const engine_worker *worker, netfmt_buffer *out) {
    return !worker->has_given_up && holds_work(worker) ? amno_put_chain(current(worker), out) : 0;
}

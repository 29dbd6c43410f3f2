#include "engine/rank/rank.h"

#include "engine/base/clock.h"
#include "engine/base/resources.h"
#include "engine/base/signals.h"
#include "engine/job/part_writer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_LETTERS_IN_A_STEP = 256,
    SPARE_IN_A_BUNDLE = 32, // a guess; a far larger one would spoil what the balancer learns of an alternative
    SMALL_SHARE = 16,
    // Of the memory limit.
    SHARE_FOR_SAVING = 32,
    SHARE_FOR_REPEATS = 8,
};

// In seconds.
static const double REPORT_INTERVAL = 0.25, LIMIT_REPORT_INTERVAL = 0.01, TRANSFER_REST = 5e-6, LONE_QUIET = 1e9;
static const double BACKLOG_REST = 0.005, POST_REST = 100e-6;

// Reports and hints flow for as long as the job runs, and wait for no answer, so they must not keep ranks polling
// quickly.
static bool is_activity(const sched_message *message) {
    return message->kind != SCHED_LOAD && message->kind != SCHED_REPORT && message->kind != SCHED_HINT;
}

static void put_ticket(netfmt_buffer *out, sched_ticket ticket) {
    netfmt_put_unsigned(out, ticket.rank);
    netfmt_put_unsigned(out, ticket.serial);
    netfmt_put_unsigned(out, ticket.level);
    netfmt_put_unsigned(out, ticket.age);
}

static sched_ticket get_ticket(netfmt_reader *reader) {
    sched_ticket ticket = {.rank = (uint32_t)netfmt_get_unsigned(reader)};
    ticket.serial = (uint32_t)netfmt_get_unsigned(reader);
    ticket.level = (uint32_t)netfmt_get_unsigned(reader);
    ticket.age = netfmt_get_unsigned(reader);
    return ticket;
}

#define MESSAGE_FIELDS(X) \
    X(kind, sched_message_kind) \
    X(level, uint32_t) \
    X(supply.work, uint64_t) \
    X(supply.donors, uint32_t) \
    X(edition, uint64_t) \
    X(wave, uint64_t) \
    X(order, sched_order) \
    X(stop, sched_stop)

static void send_control(void *context, uint32_t to, const sched_message *message) {
    engine_rank *rank = context;
    netfmt_buffer encoded = {0};
    NETFMT_RESERVE(encoded, 64);
#define X(field, type) netfmt_put_unsigned(&encoded, message->field);
    MESSAGE_FIELDS(X)
#undef X
#define X(name) netfmt_put_unsigned(&encoded, message->counts.name);
    SCHED_COUNTS(X)
#undef X
    put_ticket(&encoded, message->ticket);
    engine_transport_send(rank->transport, to, ENGINE_CONTROL, &encoded);
    rank->is_active |= is_activity(message);
}

static void receive_control(engine_rank *rank, uint32_t from, netfmt_reader *reader) {
    sched_message message;
#define X(field, type) message.field = (type)netfmt_get_unsigned(reader);
    MESSAGE_FIELDS(X)
#undef X
#define X(name) message.counts.name = netfmt_get_unsigned(reader);
    SCHED_COUNTS(X)
#undef X
    message.ticket = get_ticket(reader);
    rank->is_active |= is_activity(&message);
    if (message.kind >= SCHED_WAVE) {
        sched_termination_receive(rank->termination, from, &message);
    } else {
        sched_balancer_receive(rank->balancer, from, &message);
    }
}

static void join_scheduler(engine_rank *rank, const engine_rank_setup *setup) {
    const engine_settings *settings = &setup->job->settings;
    const sched_position *position = &setup->placement->position;
    const sched_outlet outlet = {send_control, rank};
    rank->balancer = sched_balancer_new(position, outlet);
    const double interval = settings->limit ? LIMIT_REPORT_INTERVAL : REPORT_INTERVAL;
    rank->termination =
        sched_termination_new(position, outlet, settings->has_checkpoint, setup->reports_always ? 0 : interval);
    if (!rank->balancer || !rank->termination) netfmt_out_of_memory();
}

static int64_t memory_limit(const engine_rank_setup *setup) {
    const uint64_t given = setup->options->memory_limit;
    const uint32_t ranks = setup->placement->local_ranks;
    // Each rank counts all of what it shares, and the host has that only once.
    const uint64_t shared = setup->job->image.is_shared ? setup->job->image.size : 0;
    const uint64_t limit = given ? given : engine_default_memory(ranks) + shared - shared / ranks;
    return (int64_t)(setup->job->settings.has_checkpoint ? limit - limit / SHARE_FOR_SAVING : limit);
}

// The limit is for the whole process, so what the grammar and its code already take is spent. The bundles of a
// checkpoint are counted when they join the pool.
static int64_t free_memory(const engine_rank_setup *setup) {
    return memory_limit(setup) - (int64_t)engine_resident_memory() + (int64_t)setup->job->bundles.count;
}

void engine_rank_init(engine_rank *rank, const engine_rank_setup *setup) {
    const engine_job *job = setup->job;
    const uint32_t count = setup->placement->share.workers;
    *rank = (engine_rank){.world = setup->world,
                          .placement = setup->placement,
                          .is_alone = setup->world->size == 1,
                          .budget = {free_memory(setup)}};
    // On a rank with one core, waking a second thread to poll costs the worker many times what the poll itself does.
    // But where ranks outnumber cores, only a thread that has slept is sure to run soon.
    rank->takes_turns = count == 1 && !rank->is_alone && !setup->placement->share.is_crowded;
    rank->backlog = job->backlog;
    rank->polls_always = setup->polls_always;
    if (engine_is_distinct(&job->settings)) {
        rank->set = engine_answer_set_new(count + !rank->is_alone, &rank->budget);
        if (engine_sorts_answers(&job->settings))
            engine_answer_set_bound(rank->set, (size_t)memory_limit(setup) / SHARE_FOR_REPEATS);
    }
    const bool has_limit = job->settings.limit && !job->settings.goal;
    const uint64_t wanted = has_limit ? job->settings.limit - job->before.answers : UINT64_MAX;
    engine_worker_pool_init(&rank->pool, setup->world->rank, count, setup->program, &rank->budget, wanted);
    const double time_limit = setup->options->time_limit,
                 deadline = time_limit > 0 ? setup->started + time_limit : HUGE_VAL;
    engine_guard_init(&rank->guard, &rank->pool, memory_limit(setup), deadline, job->settings.has_checkpoint);
    rank->pool.has_backlog = engine_backlog_count(rank->backlog) > 0;
    if (job->before.has_best) engine_worker_pool_offer_best(&rank->pool, netfmt_bytes_of(&job->before.best));

    uint64_t nonce = 0;
    if (getentropy(&nonce, sizeof nonce) != 0) nonce = job->before.substitutions;
    const engine_worker_setup hiring = {&rank->pool,
                                        job,
                                        setup->world,
                                        setup->program,
                                        rank->set,
                                        setup->forcing,
                                        rank->takes_turns,
                                        &rank->guard,
                                        nonce,
                                        engine_profiles(setup->options)};
    rank->workers = netfmt_allocate(count, sizeof *rank->workers);
    for (uint32_t i = 0; i < count; i++) rank->workers[i] = engine_worker_new(&hiring, i);

    rank->transport = engine_transport_open(setup->world);
    join_scheduler(rank, setup);
    rank->relay =
        (engine_relay){.transport = rank->transport, &setup->placement->position, &rank->pool, setup->coordinator};
    engine_answer_filter_init(&rank->relay.filter, job, setup->world, rank->set);
    rank->relay.filter.guard = &rank->guard;
    rank->relay.filter.guarded = engine_guarded;
    rank->relay.router = engine_router_new(rank->transport, setup->world, setup->placement->radius);
    rank->relay.sorts = engine_ranks_sort(&job->settings) && !setup->coordinator;
    rank->relay.sorter = engine_sorter_for(&job->settings, (uint64_t)rank->guard.limit, &rank->budget);
    engine_relay_init(&rank->relay);
}

void engine_rank_free(engine_rank *rank) {
    engine_transport_close(rank->transport);
    engine_relay_free(&rank->relay);
    sched_termination_free(rank->termination);
    sched_balancer_free(rank->balancer);
    for (uint32_t i = 0; i < rank->pool.size; i++) engine_worker_free(rank->workers[i]);
    free(rank->workers);
    engine_worker_pool_free(&rank->pool);
    engine_answer_set_free(rank->set);
}

// True if there may be more.
static bool receive_letters(engine_rank *rank, double now) {
    engine_letter letter;
    for (uint32_t count = 0; count < MOST_LETTERS_IN_A_STEP; count++) {
        if (!engine_transport_receive(rank->transport, engine_relay_open_channels(&rank->relay), &letter)) {
            return rank->relay.intake > 0;
        }
        netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&letter.content));
        if (letter.channel == ENGINE_CONTROL) {
            receive_control(rank, letter.from, &reader);
        } else if (letter.channel == ENGINE_NETS) {
            sched_balancer_feed(rank->balancer, get_ticket(&reader));
            // A bundle may be large, so it is not copied.
            const size_t length = netfmt_remaining(&reader);
            memmove(letter.content.items, reader.at, length);
            engine_worker_pool_put_buffer(
                &rank->pool, (netfmt_buffer){netfmt_reallocate(letter.content.items, length, 1), length, length});
            continue;
        } else {
            engine_relay_receive(&rank->relay, &letter, now);
        }
        free(letter.content.items);
    }
    return true;
}

// The order to save comes only when every worker of the job has paused, and stands until every rank has obeyed it.
static void save(engine_rank *rank) {
    engine_coordinator *coordinator = rank->relay.coordinator;
    engine_part_writer part = {.world = rank->world,
                               coordinator ? engine_coordinator_checkpoint(coordinator) : NULL,
                               (uint64_t)rank->guard.limit,
                               engine_relay_save,
                               &rank->relay};
    engine_part_begin(&part);
    engine_saver saver = {.rank = rank->pool.rank, engine_part_add, &part};
    engine_backlog_save(rank->backlog, &saver);
    engine_worker_pool_save(&rank->pool, engine_saver_sink(&saver));
    for (uint32_t i = 0; i < rank->pool.size; i++) engine_worker_save(rank->workers[i], engine_saver_sink(&saver));
    engine_saver_finish(&saver);
    engine_part_end(&part);
}

// A circle of waiting would look just like the end of the search, and must not pass for it.
static void check_end(const engine_rank *rank) {
    for (uint32_t i = 0; i < rank->pool.size; i++) {
        if (!engine_worker_has_waiting_nets(rank->workers[i])) continue;
        fputs("amno: internal error: workers wait for each other, so the search is not finished\n", stderr);
        abort();
    }
}

static void obey(engine_rank *rank) {
    const sched_order order = sched_termination_order(rank->termination);
    if (order == rank->order) return;
    if (order == SCHED_END && rank->order == SCHED_RUN &&
        sched_termination_stop_reason(rank->termination) == SCHED_NO_STOP)
        check_end(rank);
    rank->order = order;
    rank->has_saved = order == SCHED_SAVE;
    engine_worker_pool_hold(&rank->pool, order != SCHED_RUN);
    if (order == SCHED_END) engine_worker_pool_end(&rank->pool);
    if (order == SCHED_SAVE) save(rank);
}

static void put_in_pool(void *pool, netfmt_buffer bundle) {
    engine_worker_pool_put_buffer(pool, bundle);
}

// Saved work is read while it takes little of the memory, and otherwise only when someone waits for it.
static void read_backlog(engine_rank *rank) {
    while (engine_backlog_count(rank->backlog) > 0) {
        const engine_worker_pool_state pool = engine_worker_pool_look(&rank->pool);
        if (pool.stop != SCHED_NO_STOP) return;
        const engine_item_size size = engine_backlog_next(rank->backlog);
        const int64_t leaving = (int64_t)(engine_transport_traffic(rank->transport, ENGINE_NETS)->pending_bytes +
                                          engine_transport_traffic(rank->transport, ENGINE_LETTERS)->pending_bytes);
        const int64_t remaining = atomic_load(&rank->budget.remaining) - leaving;
        const bool is_idle = pool.holding + pool.pooled == 0 && leaving == 0;
        const bool is_for_a_worker = pool.holding < rank->pool.size;
        const bool is_wanted = pool.pooled == 0 && (is_for_a_worker || sched_balancer_owes(rank->balancer));
        const int64_t needed = (int64_t)(is_for_a_worker ? size.unpacked : size.packed);
        if (is_idle && needed > remaining) {
            const engine_note note =
                engine_plain_note(ENGINE_NO_MEMORY, "the saved search needs more memory than is left");
            engine_worker_pool_tell(&rank->pool, &note);
            return;
        }
        if (!is_idle && (int64_t)size.unpacked > remaining / SMALL_SHARE && !(is_wanted && needed <= remaining)) return;
        engine_backlog_take(rank->backlog, put_in_pool, &rank->pool);
        atomic_store(&rank->pool.has_backlog, engine_backlog_count(rank->backlog) > 0);
    }
}

// A job that holds calls its forks home, so that their progress is in their owners' nets. False if it cannot yet.
static bool recall_forks(engine_rank *rank) {
    if (!engine_worker_pool_is_still(&rank->pool)) return false;
    while (engine_recall_pooled(&rank->pool)) continue;
    for (uint32_t i = 0; i < rank->pool.size; i++) engine_worker_recall(rank->workers[i]);
    return true;
}

// True if a bundle has left.
static bool pay_debt(engine_rank *rank, bool may_trade) {
    netfmt_buffer bundle = {0}, message = {0};
    if (!engine_worker_pool_export(&rank->pool, may_trade && sched_balancer_owes(rank->balancer), &bundle))
        return false;
    const sched_ticket ticket = sched_balancer_pay(rank->balancer);
    put_ticket(&message, ticket);
    NETFMT_RESERVE(bundle, message.count);
    memmove(bundle.items + message.count, bundle.items, bundle.count);
    memcpy(bundle.items, message.items, message.count);
    bundle.count += message.count;
    free(message.items);
    engine_transport_send(rank->transport, ticket.rank, ENGINE_NETS, &bundle);
    return true;
}

static void balance(engine_rank *rank, double now, const engine_worker_pool_state *pool,
                    const engine_worker_gauges *gauges) {
    const bool may_trade = rank->order == SCHED_RUN && pool->stop == SCHED_NO_STOP;
    const size_t idle = rank->pool.size - pool->holding;
    size_t pooled = pool->pooled + engine_backlog_count(rank->backlog);
    if (pay_debt(rank, may_trade) && pooled > 0) pooled--;
    const uint64_t spare = gauges->spare + (pooled > idle ? pooled - idle : 0) * SPARE_IN_A_BUNDLE;
    const sched_work_state state = {
        .spent = gauges->fuel,
        .spare = may_trade ? spare : 0,
        .holds_work = pool->holding + pooled > 0,
        .is_hungry = may_trade && idle > pooled && spare == 0,
    };
    sched_balancer_update(rank->balancer, now, &state);
    pay_debt(rank, may_trade); // the update may have made a debt, or ended one
}

static sched_rank_state state_of(const engine_rank *rank, const engine_worker_pool_state *pool,
                                 uint64_t substitutions) {
    sched_rank_state state = {
        .counts = {.holders = pool->holding + pool->pooled + engine_backlog_count(rank->backlog) > 0 ||
                              atomic_load(&rank->guard.has_given_up),
                   .answers = atomic_load(&rank->pool.answers),
                   .substitutions = substitutions,
                   .busy_workers = pool->running},
        .is_drained =
            pool->running == 0 && !pool->has_answers && !pool->has_mail && engine_relay_is_empty(&rank->relay),
        .has_saved = rank->has_saved,
    };
    for (engine_channel channel = ENGINE_NETS; channel < ENGINE_CHANNEL_COUNT; channel++) {
        state.counts.sent += engine_transport_traffic(rank->transport, channel)->sent;
        state.counts.received += engine_transport_traffic(rank->transport, channel)->received;
    }
    return state;
}

bool engine_rank_step(engine_rank *rank, double *rest) {
    const double now = engine_now();
    rank->is_active = rank->polls++ == 0 || rank->polls_always;
    bool is_urgent = receive_letters(rank, now);
    if (engine_is_signalled()) engine_worker_pool_stop(&rank->pool, SCHED_SIGNAL);
    if (rank->relay.coordinator) engine_coordinator_tend(rank->relay.coordinator, rank->termination, now);
    obey(rank);
    if (rank->order == SCHED_END) return false;
    if (rank->order == SCHED_RUN) read_backlog(rank);

    const bool is_holding = rank->order == SCHED_HOLD, owes_recall = is_holding && !recall_forks(rank);
    // From here on nothing is received, so a rank that is settled in this state still is when the next wave comes.
    const engine_worker_pool_state pool = engine_relay_send(&rank->relay, now);
    engine_worker_gauges gauges = {0};
    for (uint32_t i = 0; i < rank->pool.size; i++) engine_worker_read(rank->workers[i], &gauges);
    if (!rank->is_alone) balance(rank, now, &pool, &gauges);
    const bool has_moved = engine_transport_advance(rank->transport);
    sched_termination_stop(rank->termination, pool.stop);
    engine_guard_note_stop(&rank->guard, sched_termination_stop_reason(rank->termination));
    sched_rank_state state = state_of(rank, &pool, gauges.substitutions);
    state.is_drained &= !owes_recall;
    is_urgent |= is_holding && pool.running == 0 && (owes_recall || pool.has_mail);
    is_urgent |= sched_termination_update(rank->termination, now, &state);
    is_urgent |=
        sched_termination_order(rank->termination) != rank->order || engine_transport_has_own_mail(rank->transport);

    if (rank->is_active || has_moved) rank->last_activity = now;
    const double quiet = rank->is_alone ? LONE_QUIET : now - rank->last_activity;
    *rest = rank->takes_turns ? engine_turn_after(quiet, state.counts.holders > 0) : engine_rest_after(quiet);
    if (rank->relay.post.waiting > 0) *rest = fmin(*rest, POST_REST);
    if (engine_transport_is_arriving(rank->transport)) *rest = fmin(*rest, TRANSFER_REST);
    if (engine_backlog_count(rank->backlog) > 0) *rest = fmin(*rest, BACKLOG_REST);
    if (is_urgent) *rest = 0;
    return true;
}

void engine_rank_fail(engine_rank *rank, const char *message, int error) {
    netfmt_buffer text = {0};
    netfmt_put_format(&text, "%s: %s", message, strerror(error));
    engine_worker_pool_tell(&rank->pool, &(engine_note){ENGINE_ERROR, {.source = NETFMT_NONE}, netfmt_bytes_of(&text)});
    free(text.items);
}

engine_counters engine_rank_counters(const engine_rank *rank) {
    engine_counters counters = {
        .root = rank->placement->position.root,
        .workers = rank->pool.size,
        .nets_sent = engine_transport_traffic(rank->transport, ENGINE_NETS)->sent,
        .nets_received = engine_transport_traffic(rank->transport, ENGINE_NETS)->received,
        .control_messages = engine_transport_traffic(rank->transport, ENGINE_CONTROL)->sent,
        .control_peers = engine_transport_control_peers(rank->transport),
        .polls = rank->polls,
        .native_status = amno_native_status_of(rank->pool.program),
        .host_cores = rank->placement->share.host_cores,
        .bound_cores = rank->placement->share.bound_cores,
    };
    for (engine_channel channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        counters.bytes_sent += engine_transport_traffic(rank->transport, channel)->bytes_sent;
    }
    for (uint32_t i = 0; i < rank->pool.size; i++)
        engine_add_counters(&counters, engine_worker_counters(rank->workers[i]));
    return counters;
}

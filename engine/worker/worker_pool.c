#include "engine/worker/worker_pool.h"

#include <stdlib.h>

enum { MOST_WAITING_ANSWERS = 1 << 19 }; // bytes

void engine_move(netfmt_buffer *to, netfmt_buffer *from) {
    if (from->count == 0) return;
    if (to->count == 0) {
        const netfmt_buffer empty = *to;
        *to = *from;
        *from = empty;
        return;
    }
    netfmt_put(to, from->items, from->count);
    from->count = 0;
}

void engine_discard_mail(engine_mail *mail) {
    while (mail->count) free(mail->items[--mail->count].bytes.items);
}

static void exchange_mail(engine_mail *one, engine_mail *other) {
    const engine_mail kept = *one;
    *one = *other;
    *other = kept;
}

void engine_worker_pool_init(engine_worker_pool *pool, uint32_t rank, uint32_t size, const amno_program *program,
                             amno_budget *budget, uint64_t answers_wanted) {
    *pool = (engine_worker_pool){.rank = rank,
                                 .size = size,
                                 .mailboxes = netfmt_allocate(size, sizeof *pool->mailboxes),
                                 .program = program,
                                 .budget = budget,
                                 .answers_wanted = answers_wanted};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->chance, NULL);
    pthread_cond_init(&pool->bell, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void engine_worker_pool_free(engine_worker_pool *pool) {
    for (size_t i = pool->oldest; i < pool->bundles.count; i++) free(pool->bundles.items[i].items);
    free(pool->bundles.items);
    for (uint32_t i = 0; i < pool->size; i++) {
        engine_discard_mail(&pool->mailboxes[i].mail);
        free(pool->mailboxes[i].mail.items);
    }
    free(pool->mailboxes);
    engine_discard_mail(&pool->outbox);
    free(pool->outbox.items);
    free(pool->results.items);
    free(pool->candidates.items);
    free(pool->notes.items);
    free(pool->best.items);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->chance);
    pthread_cond_destroy(&pool->bell);
}

static size_t pooled(const engine_worker_pool *pool) {
    return pool->bundles.count - pool->oldest;
}

static size_t idle_workers(const engine_worker_pool *pool) {
    return pool->size - pool->holding;
}

static uint32_t flags_of(const engine_worker_pool *pool) {
    const size_t waiting = idle_workers(pool) + pool->owes;
    uint32_t flags = 0;
    if (pool->is_held || pool->stop != SCHED_NO_STOP) flags |= ENGINE_HELD;
    if (pool->results.count + pool->candidates.count > MOST_WAITING_ANSWERS) flags |= ENGINE_CONGESTED;
    if (waiting > pooled(pool) + pool->splitting) flags |= ENGINE_WANTED;
    if (waiting < pooled(pool)) flags |= ENGINE_SURPLUS;
    return flags;
}

static bool is_blocked(uint32_t flags) {
    return flags & (ENGINE_HELD | ENGINE_CONGESTED);
}

static void lock(engine_worker_pool *pool) {
    pthread_mutex_lock(&pool->lock);
}

// Every change ends here, so the flags always follow from the state.
static void unlock(engine_worker_pool *pool) {
    const uint32_t before = atomic_load_explicit(&pool->flags, memory_order_relaxed);
    const uint32_t after = flags_of(pool);
    if (after != before) atomic_store_explicit(&pool->flags, after, memory_order_relaxed);
    pthread_mutex_unlock(&pool->lock);
    if (is_blocked(before) && !is_blocked(after)) pthread_cond_broadcast(&pool->chance);
}

// The signal comes after the unlocking, or the woken thread would only wait for the lock.
static void unlock_and_ring(engine_worker_pool *pool, bool rings) {
    const bool is_first = rings && !pool->has_rung;
    pool->has_rung |= rings;
    unlock(pool);
    if (is_first) pthread_cond_signal(&pool->bell);
}

static void push_and_unlock(engine_worker_pool *pool, netfmt_buffer bundle) {
    atomic_fetch_sub(&pool->budget->remaining, (int64_t)bundle.count);
    NETFMT_PUSH(pool->bundles, bundle);
    const bool is_for_a_worker = pooled(pool) <= idle_workers(pool);
    unlock_and_ring(pool, !is_for_a_worker && pool->owes);
    if (is_for_a_worker) pthread_cond_signal(&pool->chance);
}

static bool pop(engine_worker_pool *pool, bool is_oldest, netfmt_buffer *bundle) {
    if (pooled(pool) == 0) return false;
    *bundle = is_oldest ? pool->bundles.items[pool->oldest++] : pool->bundles.items[--pool->bundles.count];
    atomic_fetch_add(&pool->budget->remaining, (int64_t)bundle->count);
    if (pool->oldest > pooled(pool)) {
        memmove(pool->bundles.items, pool->bundles.items + pool->oldest, pooled(pool) * sizeof *pool->bundles.items);
        pool->bundles.count -= pool->oldest;
        pool->oldest = 0;
    }
    return true;
}

void engine_worker_pool_put_buffer(engine_worker_pool *pool, netfmt_buffer bundle) {
    lock(pool);
    push_and_unlock(pool, bundle);
}

void engine_worker_pool_put(engine_worker_pool *pool, netfmt_bytes bundle) {
    engine_worker_pool_put_buffer(
        pool, (netfmt_buffer){netfmt_duplicate(bundle.data, bundle.length, 1), bundle.length, bundle.length});
}

void engine_worker_pool_post(engine_worker_pool *pool, engine_mail_item item) {
    lock(pool);
    if (item.to.rank != pool->rank) {
        NETFMT_PUSH(pool->outbox, item);
        unlock_and_ring(pool, true);
        return;
    }
    engine_mailbox *mailbox = &pool->mailboxes[item.to.worker % pool->size];
    const bool wakes = !mailbox->holds_work && mailbox->mail.count == 0;
    pool->unread += mailbox->mail.count == 0;
    NETFMT_PUSH(mailbox->mail, item);
    atomic_store_explicit(&mailbox->has_mail, true, memory_order_relaxed);
    unlock(pool);
    if (wakes) pthread_cond_broadcast(&pool->chance);
}

bool engine_worker_pool_fetch_mail(engine_worker_pool *pool, uint32_t worker, engine_mail *mail) {
    engine_mailbox *mailbox = &pool->mailboxes[worker];
    if (!atomic_load_explicit(&mailbox->has_mail, memory_order_relaxed)) return false;
    lock(pool);
    exchange_mail(mail, &mailbox->mail);
    atomic_store_explicit(&mailbox->has_mail, false, memory_order_relaxed);
    pool->unread--;
    unlock(pool);
    return true;
}

void engine_worker_pool_stop(engine_worker_pool *pool, sched_stop reason) {
    lock(pool);
    const bool is_news = reason > pool->stop;
    if (is_news) pool->stop = reason;
    unlock_and_ring(pool, is_news);
}

void engine_worker_pool_count(engine_worker_pool *pool, uint64_t answers) {
    if (answers == 0) return;
    if (atomic_fetch_add(&pool->answers, answers) + answers >= pool->answers_wanted)
        engine_worker_pool_stop(pool, SCHED_LIMIT);
}

void engine_worker_pool_deliver(engine_worker_pool *pool, engine_answer_filter *filter) {
    if (filter->results.count + filter->candidates.count > 0) {
        lock(pool);
        engine_move(&pool->results, &filter->results);
        engine_move(&pool->candidates, &filter->candidates);
        unlock_and_ring(pool, true);
    }
    engine_worker_pool_count(pool, filter->new_count);
    filter->new_count = 0;
    if (!filter->lacks_memory) return;
    filter->lacks_memory = false;
    const engine_note note =
        engine_plain_note(ENGINE_NO_MEMORY, "no memory is left to tell answers apart; --all needs none for that");
    engine_worker_pool_tell(pool, &note);
}

void engine_worker_pool_tell(engine_worker_pool *pool, const engine_note *note) {
    lock(pool);
    engine_put_note(&pool->notes, note);
    unlock_and_ring(pool, true);
    if (note->kind == ENGINE_NO_MEMORY) engine_worker_pool_stop(pool, SCHED_MEMORY);
    if (note->kind == ENGINE_ERROR) engine_worker_pool_stop(pool, SCHED_ERROR);
}

void engine_worker_pool_lack_memory(engine_worker_pool *pool, netfmt_buffer *message) {
    engine_worker_pool_tell(pool, &(engine_note){ENGINE_NO_MEMORY, {.source = NETFMT_NONE}, netfmt_bytes_of(message)});
    free(message->items);
}

uint64_t engine_worker_pool_offer_best(engine_worker_pool *pool, netfmt_bytes answer) {
    lock(pool);
    uint64_t version = 0;
    if (atomic_load(&pool->best_version) == 0 ||
        amno_rank_answers(pool->program, answer, netfmt_bytes_of(&pool->best)) < 0) {
        pool->best.count = 0;
        netfmt_put(&pool->best, answer.data, answer.length);
        version = atomic_fetch_add(&pool->best_version, 1) + 1;
    }
    unlock(pool);
    return version;
}

uint64_t engine_worker_pool_copy_best(engine_worker_pool *pool, netfmt_buffer *answer) {
    lock(pool);
    answer->count = 0;
    netfmt_put(answer, pool->best.items, pool->best.count);
    const uint64_t version = atomic_load(&pool->best_version);
    unlock(pool);
    return version;
}

static bool needs_bundle(const engine_worker_pool *pool, uint32_t worker) {
    return !pool->mailboxes[worker].holds_work && pool->mailboxes[worker].mail.count == 0;
}

static bool may_enter(const engine_worker_pool *pool, uint32_t worker) {
    return !pool->has_ended && !is_blocked(flags_of(pool)) && (!needs_bundle(pool, worker) || pooled(pool) > 0);
}

static void set_holding(engine_worker_pool *pool, uint32_t worker, bool holds_work) {
    pool->holding = pool->holding + holds_work - pool->mailboxes[worker].holds_work;
    pool->mailboxes[worker].holds_work = holds_work;
}

bool engine_worker_pool_enter(engine_worker_pool *pool, uint32_t worker, netfmt_buffer *bundle) {
    lock(pool);
    const bool enters = may_enter(pool, worker);
    if (enters) {
        if (needs_bundle(pool, worker)) pop(pool, false, bundle);
        set_holding(pool, worker, true);
        pool->running++;
    }
    unlock(pool);
    return enters;
}

void engine_worker_pool_leave(engine_worker_pool *pool, uint32_t worker, bool holds_work) {
    lock(pool);
    pool->running--;
    set_holding(pool, worker, holds_work);
    unlock_and_ring(pool, pool->running == 0);
}

bool engine_worker_pool_wait(engine_worker_pool *pool, uint32_t worker) {
    lock(pool);
    while (!pool->has_ended && !may_enter(pool, worker)) pthread_cond_wait(&pool->chance, &pool->lock);
    const bool goes_on = !pool->has_ended;
    unlock(pool);
    return goes_on;
}

bool engine_worker_pool_take(engine_worker_pool *pool, netfmt_buffer *bundle) {
    lock(pool);
    const bool is_taken = pop(pool, false, bundle);
    unlock(pool);
    return is_taken;
}

bool engine_worker_pool_take_surplus(engine_worker_pool *pool, netfmt_buffer *bundle) {
    lock(pool);
    const bool is_taken = flags_of(pool) & ENGINE_SURPLUS && pop(pool, true, bundle);
    unlock(pool);
    return is_taken;
}

bool engine_worker_pool_claim(engine_worker_pool *pool) {
    lock(pool);
    const bool is_wanted = flags_of(pool) & ENGINE_WANTED;
    pool->splitting += is_wanted;
    unlock(pool);
    return is_wanted;
}

void engine_worker_pool_settle(engine_worker_pool *pool, netfmt_buffer *bundle) {
    lock(pool);
    pool->splitting--;
    if (bundle->count == 0) {
        unlock(pool);
        return;
    }
    push_and_unlock(pool, *bundle);
    *bundle = (netfmt_buffer){0};
}

static engine_worker_pool_state state_of(const engine_worker_pool *pool) {
    return (engine_worker_pool_state){
        .holding = pool->holding,
        .running = pool->running,
        .pooled = pooled(pool),
        .has_answers = pool->results.count + pool->candidates.count > 0,
        .has_mail = pool->unread > 0,
        .stop = pool->stop,
        .best_version = atomic_load(&pool->best_version),
    };
}

engine_worker_pool_state engine_worker_pool_look(engine_worker_pool *pool) {
    lock(pool);
    const engine_worker_pool_state state = state_of(pool);
    unlock(pool);
    return state;
}

engine_worker_pool_state engine_worker_pool_collect(engine_worker_pool *pool, netfmt_buffer *notes, engine_mail *outbox,
                                                    netfmt_buffer *results, netfmt_buffer *candidates) {
    lock(pool);
    pool->has_rung = false;
    engine_move(notes, &pool->notes);
    exchange_mail(outbox, &pool->outbox);
    if (results) engine_move(results, &pool->results);
    if (candidates) engine_move(candidates, &pool->candidates);
    const engine_worker_pool_state state = state_of(pool);
    unlock(pool);
    return state;
}

void engine_worker_pool_hold(engine_worker_pool *pool, bool is_held) {
    lock(pool);
    pool->is_held = is_held;
    unlock(pool);
}

bool engine_worker_pool_is_still(engine_worker_pool *pool) {
    lock(pool);
    const bool is_still = pool->is_held && pool->running == 0;
    unlock(pool);
    return is_still;
}

void engine_worker_pool_set_holding(engine_worker_pool *pool, uint32_t worker, bool holds_work) {
    lock(pool);
    set_holding(pool, worker, holds_work);
    unlock(pool);
}

bool engine_worker_pool_take_such(engine_worker_pool *pool, bool (*is_such)(netfmt_bytes bundle),
                                  netfmt_buffer *bundle) {
    lock(pool);
    size_t place = pool->oldest;
    while (place < pool->bundles.count && !is_such(netfmt_bytes_of(&pool->bundles.items[place]))) place++;
    const bool is_taken = place < pool->bundles.count;
    if (is_taken) {
        const netfmt_buffer found = pool->bundles.items[place];
        memmove(pool->bundles.items + place, pool->bundles.items + place + 1,
                (pool->bundles.count - place - 1) * sizeof found);
        pool->bundles.items[pool->bundles.count - 1] = found;
        pop(pool, false, bundle);
    }
    unlock(pool);
    return is_taken;
}

bool engine_worker_pool_export(engine_worker_pool *pool, bool owes, netfmt_buffer *bundle) {
    if (!owes && !pool->owes) return false; // only this thread writes it
    lock(pool);
    const bool is_taken = owes && pooled(pool) > idle_workers(pool) && pop(pool, true, bundle);
    pool->owes = owes && !is_taken;
    unlock(pool);
    return is_taken;
}

void engine_worker_pool_save(const engine_worker_pool *pool, amno_sink sink) {
    for (size_t i = pool->oldest; i < pool->bundles.count; i++)
        sink.take(sink.context, netfmt_bytes_of(&pool->bundles.items[i]), true);
}

void engine_worker_pool_end(engine_worker_pool *pool) {
    lock(pool);
    pool->has_ended = true;
    unlock(pool);
    pthread_cond_broadcast(&pool->chance);
}

void engine_worker_pool_await_bell(engine_worker_pool *pool, struct timespec deadline) {
    lock(pool);
    while (!pool->has_rung && pthread_cond_timedwait(&pool->bell, &pool->lock, &deadline) == 0) continue;
    unlock(pool);
}

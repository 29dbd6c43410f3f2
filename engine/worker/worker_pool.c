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

void engine_crew_init(engine_crew *crew, uint32_t rank, uint32_t size, const amno_program *program, amno_budget *budget,
                      uint64_t answers_wanted) {
    *crew = (engine_crew){.rank = rank,
                          .size = size,
                          .seats = netfmt_allocate(size, sizeof *crew->seats),
                          .program = program,
                          .budget = budget,
                          .answers_wanted = answers_wanted};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->chance, NULL);
    pthread_cond_init(&crew->bell, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void engine_crew_free(engine_crew *crew) {
    for (size_t i = crew->oldest; i < crew->pool.count; i++) free(crew->pool.items[i].items);
    free(crew->pool.items);
    for (uint32_t i = 0; i < crew->size; i++) free(crew->seats[i].mail.items);
    free(crew->seats);
    free(crew->outbox.items);
    free(crew->results.items);
    free(crew->candidates.items);
    free(crew->notes.items);
    free(crew->best.items);
    pthread_mutex_destroy(&crew->lock);
    pthread_cond_destroy(&crew->chance);
    pthread_cond_destroy(&crew->bell);
}

static size_t pooled(const engine_crew *crew) {
    return crew->pool.count - crew->oldest;
}

static size_t idle_workers(const engine_crew *crew) {
    return crew->size - crew->holding;
}

static uint32_t flags_of(const engine_crew *crew) {
    const size_t waiting = idle_workers(crew) + crew->owes;
    uint32_t flags = 0;
    if (crew->is_held || crew->stop != SCHED_NO_STOP) flags |= ENGINE_HELD;
    if (crew->results.count + crew->candidates.count > MOST_WAITING_ANSWERS) flags |= ENGINE_CONGESTED;
    if (waiting > pooled(crew) + crew->splitting) flags |= ENGINE_WANTED;
    if (waiting < pooled(crew)) flags |= ENGINE_SURPLUS;
    return flags;
}

static bool is_blocked(uint32_t flags) {
    return flags & (ENGINE_HELD | ENGINE_CONGESTED);
}

static void lock(engine_crew *crew) {
    pthread_mutex_lock(&crew->lock);
}

// Every change ends here, so the flags always follow from the state.
static void unlock(engine_crew *crew) {
    const uint32_t before = atomic_load_explicit(&crew->flags, memory_order_relaxed);
    const uint32_t after = flags_of(crew);
    if (after != before) atomic_store_explicit(&crew->flags, after, memory_order_relaxed);
    pthread_mutex_unlock(&crew->lock);
    if (is_blocked(before) && !is_blocked(after)) pthread_cond_broadcast(&crew->chance);
}

// The signal comes after the unlocking, or the woken thread would only wait for the lock.
static void unlock_and_ring(engine_crew *crew, bool rings) {
    const bool is_first = rings && !crew->has_rung;
    crew->has_rung |= rings;
    unlock(crew);
    if (is_first) pthread_cond_signal(&crew->bell);
}

static void push_and_unlock(engine_crew *crew, netfmt_buffer bundle) {
    atomic_fetch_sub(&crew->budget->remaining, (int64_t)bundle.count);
    NETFMT_PUSH(crew->pool, bundle);
    const bool is_for_a_worker = pooled(crew) <= idle_workers(crew);
    unlock_and_ring(crew, !is_for_a_worker && crew->owes);
    if (is_for_a_worker) pthread_cond_signal(&crew->chance);
}

static bool pop(engine_crew *crew, bool is_oldest, netfmt_buffer *bundle) {
    if (pooled(crew) == 0) return false;
    *bundle = is_oldest ? crew->pool.items[crew->oldest++] : crew->pool.items[--crew->pool.count];
    atomic_fetch_add(&crew->budget->remaining, (int64_t)bundle->count);
    if (crew->oldest > pooled(crew)) {
        memmove(crew->pool.items, crew->pool.items + crew->oldest, pooled(crew) * sizeof *crew->pool.items);
        crew->pool.count -= crew->oldest;
        crew->oldest = 0;
    }
    return true;
}

void engine_crew_put_buffer(engine_crew *crew, netfmt_buffer bundle) {
    lock(crew);
    push_and_unlock(crew, bundle);
}

void engine_crew_put(engine_crew *crew, netfmt_bytes bundle) {
    engine_crew_put_buffer(
        crew, (netfmt_buffer){netfmt_duplicate(bundle.data, bundle.length, 1), bundle.length, bundle.length});
}

void engine_crew_post(engine_crew *crew, engine_address to, netfmt_bytes letter) {
    lock(crew);
    if (to.rank != crew->rank) {
        netfmt_put_unsigned(&crew->outbox, to.rank);
        netfmt_put_unsigned(&crew->outbox, to.worker);
        netfmt_put_bytes(&crew->outbox, letter);
        unlock_and_ring(crew, true);
        return;
    }
    engine_seat *seat = &crew->seats[to.worker];
    const bool wakes = !seat->holds_work && seat->mail.count == 0;
    crew->unread += seat->mail.count == 0;
    netfmt_put_bytes(&seat->mail, letter);
    atomic_store_explicit(&seat->has_mail, true, memory_order_relaxed);
    unlock(crew);
    if (wakes) pthread_cond_broadcast(&crew->chance);
}

bool engine_crew_fetch_mail(engine_crew *crew, uint32_t worker, netfmt_buffer *mail) {
    engine_seat *seat = &crew->seats[worker];
    if (!atomic_load_explicit(&seat->has_mail, memory_order_relaxed)) return false;
    lock(crew);
    engine_move(mail, &seat->mail);
    atomic_store_explicit(&seat->has_mail, false, memory_order_relaxed);
    crew->unread--;
    unlock(crew);
    return true;
}

void engine_crew_stop(engine_crew *crew, sched_stop reason) {
    lock(crew);
    const bool is_news = reason > crew->stop;
    if (is_news) crew->stop = reason;
    unlock_and_ring(crew, is_news);
}

void engine_crew_count(engine_crew *crew, uint64_t answers) {
    if (answers == 0) return;
    if (atomic_fetch_add(&crew->answers, answers) + answers >= crew->answers_wanted)
        engine_crew_stop(crew, SCHED_LIMIT);
}

void engine_crew_deliver(engine_crew *crew, engine_sieve *sieve) {
    if (sieve->results.count + sieve->candidates.count > 0) {
        lock(crew);
        engine_move(&crew->results, &sieve->results);
        engine_move(&crew->candidates, &sieve->candidates);
        unlock_and_ring(crew, true);
    }
    engine_crew_count(crew, sieve->new_count);
    sieve->new_count = 0;
    if (!sieve->lacks_memory) return;
    sieve->lacks_memory = false;
    const engine_note note =
        engine_plain_note(ENGINE_NO_MEMORY, "no memory is left to tell answers apart; --all needs none for that");
    engine_crew_tell(crew, &note);
}

void engine_crew_tell(engine_crew *crew, const engine_note *note) {
    lock(crew);
    engine_put_note(&crew->notes, note);
    unlock_and_ring(crew, true);
    if (note->kind == ENGINE_NO_MEMORY) engine_crew_stop(crew, SCHED_MEMORY);
    if (note->kind == ENGINE_ERROR) engine_crew_stop(crew, SCHED_ERROR);
}

uint64_t engine_crew_offer_best(engine_crew *crew, netfmt_bytes answer) {
    lock(crew);
    uint64_t version = 0;
    if (atomic_load(&crew->best_version) == 0 || amno_is_better(crew->program, answer, netfmt_bytes_of(&crew->best))) {
        crew->best.count = 0;
        netfmt_put(&crew->best, answer.data, answer.length);
        version = atomic_fetch_add(&crew->best_version, 1) + 1;
    }
    unlock(crew);
    return version;
}

uint64_t engine_crew_copy_best(engine_crew *crew, netfmt_buffer *answer) {
    lock(crew);
    answer->count = 0;
    netfmt_put(answer, crew->best.items, crew->best.count);
    const uint64_t version = atomic_load(&crew->best_version);
    unlock(crew);
    return version;
}

static bool needs_bundle(const engine_crew *crew, uint32_t worker) {
    return !crew->seats[worker].holds_work && crew->seats[worker].mail.count == 0;
}

static bool may_enter(const engine_crew *crew, uint32_t worker) {
    return !crew->has_ended && !is_blocked(flags_of(crew)) && (!needs_bundle(crew, worker) || pooled(crew) > 0);
}

static void set_holding(engine_crew *crew, uint32_t worker, bool holds_work) {
    crew->holding = crew->holding + holds_work - crew->seats[worker].holds_work;
    crew->seats[worker].holds_work = holds_work;
}

bool engine_crew_enter(engine_crew *crew, uint32_t worker, netfmt_buffer *bundle) {
    lock(crew);
    const bool enters = may_enter(crew, worker);
    if (enters) {
        if (needs_bundle(crew, worker)) pop(crew, false, bundle);
        set_holding(crew, worker, true);
        crew->running++;
    }
    unlock(crew);
    return enters;
}

void engine_crew_leave(engine_crew *crew, uint32_t worker, bool holds_work) {
    lock(crew);
    crew->running--;
    set_holding(crew, worker, holds_work);
    unlock_and_ring(crew, crew->running == 0);
}

bool engine_crew_wait(engine_crew *crew, uint32_t worker) {
    lock(crew);
    while (!crew->has_ended && !may_enter(crew, worker)) pthread_cond_wait(&crew->chance, &crew->lock);
    const bool goes_on = !crew->has_ended;
    unlock(crew);
    return goes_on;
}

bool engine_crew_take(engine_crew *crew, netfmt_buffer *bundle) {
    lock(crew);
    const bool is_taken = pop(crew, false, bundle);
    unlock(crew);
    return is_taken;
}

bool engine_crew_take_surplus(engine_crew *crew, netfmt_buffer *bundle) {
    lock(crew);
    const bool is_taken = flags_of(crew) & ENGINE_SURPLUS && pop(crew, true, bundle);
    unlock(crew);
    return is_taken;
}

bool engine_crew_claim(engine_crew *crew) {
    lock(crew);
    const bool is_wanted = flags_of(crew) & ENGINE_WANTED;
    crew->splitting += is_wanted;
    unlock(crew);
    return is_wanted;
}

void engine_crew_settle(engine_crew *crew, netfmt_buffer *bundle) {
    lock(crew);
    crew->splitting--;
    if (bundle->count == 0) {
        unlock(crew);
        return;
    }
    push_and_unlock(crew, *bundle);
    *bundle = (netfmt_buffer){0};
}

static engine_crew_state state_of(const engine_crew *crew) {
    return (engine_crew_state){
        .holding = crew->holding,
        .running = crew->running,
        .pooled = pooled(crew),
        .has_answers = crew->results.count + crew->candidates.count > 0,
        .has_mail = crew->unread > 0,
        .stop = crew->stop,
        .best_version = atomic_load(&crew->best_version),
    };
}

engine_crew_state engine_crew_look(engine_crew *crew) {
    lock(crew);
    const engine_crew_state state = state_of(crew);
    unlock(crew);
    return state;
}

engine_crew_state engine_crew_collect(engine_crew *crew, netfmt_buffer *notes, netfmt_buffer *outbox,
                                      netfmt_buffer *results, netfmt_buffer *candidates) {
    lock(crew);
    crew->has_rung = false;
    engine_move(notes, &crew->notes);
    engine_move(outbox, &crew->outbox);
    if (results) engine_move(results, &crew->results);
    if (candidates) engine_move(candidates, &crew->candidates);
    const engine_crew_state state = state_of(crew);
    unlock(crew);
    return state;
}

void engine_crew_hold(engine_crew *crew, bool is_held) {
    lock(crew);
    crew->is_held = is_held;
    unlock(crew);
}

bool engine_crew_is_still(engine_crew *crew) {
    lock(crew);
    const bool is_still = crew->is_held && crew->running == 0;
    unlock(crew);
    return is_still;
}

void engine_crew_set_holding(engine_crew *crew, uint32_t worker, bool holds_work) {
    lock(crew);
    set_holding(crew, worker, holds_work);
    unlock(crew);
}

bool engine_crew_take_such(engine_crew *crew, bool (*is_such)(netfmt_bytes bundle), netfmt_buffer *bundle) {
    lock(crew);
    size_t place = crew->oldest;
    while (place < crew->pool.count && !is_such(netfmt_bytes_of(&crew->pool.items[place]))) place++;
    const bool is_taken = place < crew->pool.count;
    if (is_taken) {
        const netfmt_buffer found = crew->pool.items[place];
        memmove(crew->pool.items + place, crew->pool.items + place + 1, (crew->pool.count - place - 1) * sizeof found);
        crew->pool.items[crew->pool.count - 1] = found;
        pop(crew, false, bundle);
    }
    unlock(crew);
    return is_taken;
}

bool engine_crew_export(engine_crew *crew, bool owes, netfmt_buffer *bundle) {
    if (!owes && !crew->owes) return false; // only this thread writes it
    lock(crew);
    const bool is_taken = owes && pooled(crew) > idle_workers(crew) && pop(crew, true, bundle);
    crew->owes = owes && !is_taken;
    unlock(crew);
    return is_taken;
}

void engine_crew_save(const engine_crew *crew, amno_sink sink) {
    for (size_t i = crew->oldest; i < crew->pool.count; i++)
        sink.take(sink.context, netfmt_bytes_of(&crew->pool.items[i]), true);
}

void engine_crew_end(engine_crew *crew) {
    lock(crew);
    crew->has_ended = true;
    unlock(crew);
    pthread_cond_broadcast(&crew->chance);
}

void engine_crew_await_bell(engine_crew *crew, struct timespec deadline) {
    lock(crew);
    while (!crew->has_rung && pthread_cond_timedwait(&crew->bell, &crew->lock, &deadline) == 0) continue;
    unlock(crew);
}

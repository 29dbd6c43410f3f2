#include "library/search.h"

#include "engine/base/clock.h"
#include "engine/worker/worker.h"
#include "library/shelter.h"

#include <stdlib.h>

enum { MOST_WARNINGS = 100 };
// A signal handler cannot ring the bell, so a cancellation is looked for this often.
static const double WAIT_SECONDS = 0.02;

typedef struct {
    library_search *search;
    engine_worker *worker;
    library_thread thread;
} worker_thread;

struct library_search {
    library_search_setup setup;
    engine_world world;
    amno_program *program;
    engine_answer_set *set;
    engine_worker_pool pool;
    engine_guard guard;
    worker_thread *threads;
    uint32_t started;
    atomic_bool is_broken;
    netfmt_buffer notes;
    netfmt_interner warned; // at these positions
    bool is_undecided;
};

static void heed_limits(library_search *search) {
    if (atomic_load_explicit(search->setup.is_cancelled, memory_order_relaxed))
        engine_worker_pool_stop(&search->pool, SCHED_SIGNAL);
    else if (engine_now() >= search->setup.deadline)
        engine_worker_pool_stop(&search->pool, SCHED_TIME);
}

// The owner may be away for long, so the workers keep the limits themselves.
static void work(void *context) {
    const worker_thread *self = context;
    do {
        while (engine_worker_step(self->worker)) heed_limits(self->search);
    } while (engine_worker_wait(self->worker));
}

void library_search_abandon(library_search *search) {
    atomic_store(&search->is_broken, true);
    amno_program_abandon(search->program);
    pthread_mutex_unlock(&search->pool.lock); // it checks for errors, so this does nothing unless the thread holds it
    engine_worker_pool_stop(&search->pool, SCHED_ERROR);
    engine_worker_pool_end(&search->pool);
}

static void rescue(void *context) {
    library_search_abandon(((const worker_thread *)context)->search);
}

static void open_pool(library_search *search) {
    engine_worker_pool *pool = &search->pool;
    engine_worker_pool_init(pool, 0, search->setup.threads, search->program, search->setup.budget, UINT64_MAX);
    pthread_mutexattr_t checking;
    pthread_mutexattr_init(&checking);
    pthread_mutexattr_settype(&checking, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_destroy(&pool->lock);
    pthread_mutex_init(&pool->lock, &checking);
    pthread_mutexattr_destroy(&checking);
    netfmt_buffer query = {0};
    amno_pack_query(search->program, &query);
    engine_worker_pool_put_buffer(pool, query);
}

library_search *library_search_start(const library_search_setup *setup) {
    library_search *search = netfmt_allocate(1, sizeof *search);
    *search = (library_search){.setup = *setup, .world = ENGINE_WORLD_ALONE};
    amno_options machine = engine_machine_options(&setup->job->settings);
    machine.workers = setup->threads;
    machine.interpret = setup->interprets;
    search->program = amno_program_new(setup->job->grammar, &machine);
    if (engine_is_distinct(&setup->job->settings)) search->set = engine_answer_set_new(setup->threads, setup->budget);
    open_pool(search);
    search->guard = (engine_guard){.pool = &search->pool, .limit = setup->budget->remaining, .is_guest = true};
    const engine_worker_setup hiring = {&search->pool,   setup->job,  &search->world,
                                        search->program, search->set, .guard = &search->guard};
    search->threads = netfmt_allocate(setup->threads, sizeof *search->threads);
    for (uint32_t i = 0; i < setup->threads; i++)
        search->threads[i] = (worker_thread){
            search, engine_worker_new(&hiring, i), {.task = work, .rescue = rescue, .context = &search->threads[i]}};
    while (search->started < setup->threads && library_start_thread(&search->threads[search->started].thread))
        search->started++;
    if (search->started < setup->threads) library_search_abandon(search);
    return search;
}

// Each machine gives its own warning for a position.
static bool is_news(library_search *search, const engine_note *note) {
    const uint32_t key[] = {note->kind, note->position.source, note->position.line, note->position.column};
    const size_t known = search->warned.keys.count;
    return (known < MOST_WARNINGS || !engine_is_warning(note)) &&
           netfmt_intern(&search->warned, key, sizeof key) == known;
}

static void read_notes(library_search *search, netfmt_buffer *messages) {
    for (netfmt_reader in = netfmt_reader_of(netfmt_bytes_of(&search->notes)); netfmt_remaining(&in);) {
        const engine_note note = engine_get_note(&in);
        search->is_undecided |= note.kind == ENGINE_UNDECIDED;
        if (note.kind != ENGINE_BOUND && is_news(search, &note))
            engine_put_note_text(messages, search->setup.job->grammar, &note, true);
    }
    search->notes.count = 0;
}

static void put_chain(const library_search *search, netfmt_buffer *messages) {
    netfmt_buffer chain = {0};
    for (uint32_t i = 0; i < search->setup.threads && chain.count == 0; i++)
        (void)engine_worker_put_chain(search->threads[i].worker, &chain);
    if (chain.count) netfmt_put_text(messages, ENGINE_CHAIN_HEADING);
    netfmt_put(messages, chain.items, chain.count);
    free(chain.items);
}

static library_progress conclude(library_search *search, sched_stop stop, netfmt_buffer *answers,
                                 netfmt_buffer *messages) {
    if (search->pool.best_version && stop != SCHED_ERROR)
        netfmt_put_bytes(answers, netfmt_bytes_of(&search->pool.best));
    if (stop == SCHED_TIME) netfmt_put_text(messages, "amno: stopped at the time limit\n");
    if (stop != SCHED_NO_STOP && stop != SCHED_ERROR) put_chain(search, messages);
    if (stop == SCHED_NO_STOP && search->is_undecided) netfmt_put_text(messages, ENGINE_UNDECIDED_MESSAGE);
    return stop == SCHED_ERROR                             ? LIBRARY_FAILED
           : stop != SCHED_NO_STOP || search->is_undecided ? LIBRARY_STOPPED
                                                           : LIBRARY_FINISHED;
}

library_progress library_search_collect(library_search *search, netfmt_buffer *answers, netfmt_buffer *messages) {
    if (atomic_load(&search->is_broken)) return LIBRARY_BROKEN;
    engine_worker_pool_await_bell(&search->pool, engine_timespec_of(engine_now() + WAIT_SECONDS));
    heed_limits(search);
    engine_mail outbox = {0};
    const engine_worker_pool_state state =
        engine_worker_pool_collect(&search->pool, &search->notes, &outbox, answers, NULL);
    free(outbox.items);
    read_notes(search, messages);
    if (atomic_load(&search->is_broken)) return LIBRARY_BROKEN;
    if (state.running > 0) return LIBRARY_SEARCHING;
    const bool has_work = state.holding > 0 || state.pooled > 0 || state.has_mail;
    if (has_work && state.stop == SCHED_NO_STOP) return LIBRARY_SEARCHING;
    return conclude(search, has_work || state.stop > SCHED_SIGNAL ? state.stop : SCHED_NO_STOP, answers, messages);
}

static bool join_threads(library_search *search) {
    engine_worker_pool_stop(&search->pool, SCHED_LIMIT);
    engine_worker_pool_end(&search->pool);
    uint32_t joined = 0;
    while (joined < search->started && !atomic_load(&search->is_broken)) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        const struct timespec soon = engine_timespec_of((double)now.tv_sec + 1e-9 * (double)now.tv_nsec + WAIT_SECONDS);
        joined += pthread_timedjoin_np(search->threads[joined].thread.thread, NULL, &soon) == 0;
    }
    for (uint32_t i = joined; i < search->started; i++) pthread_detach(search->threads[i].thread.thread);
    return !atomic_load(&search->is_broken);
}

bool library_search_free(library_search *search) {
    if (!join_threads(search)) return false;
    for (uint32_t i = 0; i < search->setup.threads; i++) engine_worker_free(search->threads[i].worker);
    engine_worker_pool_free(&search->pool);
    engine_answer_set_free(search->set);
    amno_program_free(search->program);
    netfmt_interner_free(&search->warned);
    free(search->notes.items);
    free(search->threads);
    free(search);
    return true;
}

// Workers that share inner searches and fixpoints. Their letters are delayed at random, so those of different senders
// overtake each other, and now and then all is saved, and resumed in a shuffled order on another number of workers.
#include "tests/compare/session.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_WORKERS = 4, MOST_MACHINES = 24 };

typedef NETFMT_VECTOR(netfmt_buffer) buffers;

typedef struct {
    amno_machine *machine;
    bool is_parked;
} task;

typedef struct {
    amno_station *station;
    NETFMT_VECTOR(task) tasks;
    buffers letters[MOST_WORKERS]; // on their way here, by their sender
} worker;

typedef struct {
    session *run;
    const schedule *plan;
    worker workers[MOST_WORKERS];
    uint32_t size;
    buffers bundles; // that nobody has taken yet
    netfmt_buffer piece;
} team;

static uint32_t below(const team *all, size_t bound) {
    return random_below(&all->run->random, (uint32_t)bound);
}

static netfmt_buffer take_at(buffers *from, size_t place) {
    const netfmt_buffer taken = from->items[place];
    memmove(from->items + place, from->items + place + 1, (--from->count - place) * sizeof taken);
    return taken;
}

static void free_all(buffers *dead) {
    while (dead->count) free(dead->items[--dead->count].items);
    free(dead->items);
}

static void hire(team *all) {
    all->size = 1 + below(all, MOST_WORKERS);
    const uint64_t nonce = (uint64_t)below(all, INT32_MAX) << 31 | below(all, INT32_MAX);
    for (uint32_t i = 0; i < all->size; i++)
        all->workers[i] = (worker){.station = amno_station_new(all->run->programs[i % 2], all->run->budget,
                                                               (amno_station_setup){i, nonce, false})};
}

static void dismiss(team *all) {
    for (worker *each = all->workers; each < all->workers + all->size; each++) {
        for (size_t i = 0; i < each->tasks.count; i++) retire_machine(all->run, each->tasks.items[i].machine);
        for (uint32_t from = 0; from < MOST_WORKERS; from++) free_all(&each->letters[from]);
        free(each->tasks.items);
        amno_station_free(each->station);
    }
}

static void send_letters(team *all, uint32_t from) {
    for (amno_letter letter; amno_next_letter(all->workers[from].station, &letter);) {
        assert(all->size > 0);
        NETFMT_PUSH(all->workers[letter.to % all->size].letters[from], letter.bytes);
    }
}

static bool deliver(team *all, uint32_t to, uint32_t from) {
    worker *receiver = &all->workers[to];
    if (receiver->letters[from].count == 0) return false;
    if (!amno_receive(receiver->station, take_at(&receiver->letters[from], 0)))
        complain(all->run, "a malformed letter", (netfmt_bytes){0});
    for (amno_machine *woken; (woken = amno_next_woken(receiver->station));) {
        size_t place = 0;
        while (place < receiver->tasks.count && receiver->tasks.items[place].machine != woken) place++;
        if (place == receiver->tasks.count) NETFMT_PUSH(receiver->tasks, (task){woken, false});
        receiver->tasks.items[place].is_parked = false;
    }
    send_letters(all, to);
    return true;
}

static void keep_piece(void *context, netfmt_bytes piece, bool is_last) {
    team *all = context;
    netfmt_put(&all->piece, piece.data, piece.length);
    if (!is_last) return;
    NETFMT_PUSH(all->bundles, all->piece);
    all->piece = (netfmt_buffer){0};
}

static void save_and_resume(team *all) {
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t pair = 0; pair < all->size * all->size; pair++)
            has_moved |= deliver(all, pair / all->size, pair % all->size);
    }
    const size_t before = all->bundles.count;
    for (const worker *each = all->workers; each < all->workers + all->size; each++) {
        for (size_t i = 0; i < each->tasks.count; i++)
            amno_stream(each->tasks.items[i].machine, (amno_sink){keep_piece, all});
        amno_stream_station(each->station, (amno_sink){keep_piece, all});
    }
    // A job that has saved may also just go on.
    if (below(all, 4) == 0) {
        while (all->bundles.count > before) free(all->bundles.items[--all->bundles.count].items);
        return;
    }
    dismiss(all);
    for (uint32_t side = 0; side < 2; side++) {
        amno_program_free(all->run->programs[side]);
        all->run->programs[side] = amno_program_new(all->run->grammars[side], &all->plan->options);
    }
    hire(all);
}

static size_t count_machines(const team *all, size_t *ready, size_t *letters) {
    size_t count = 0;
    for (const worker *each = all->workers; each < all->workers + all->size; each++) {
        count += each->tasks.count;
        for (size_t i = 0; i < each->tasks.count; i++) *ready += !each->tasks.items[i].is_parked;
        for (uint32_t from = 0; from < all->size; from++) *letters += each->letters[from].count;
    }
    return count;
}

// As the engine's workers do: a fair search lets a machine that is ready take in what it may.
static void take_bundle(team *all, worker *self) {
    const netfmt_buffer bundle = take_at(&all->bundles, below(all, all->bundles.count));
    const bool is_fair = all->plan->options.search != AMNO_DEPTH;
    const size_t count = self->tasks.count;
    size_t host = is_fair && count ? below(all, count) : count;
    if (host == count || self->tasks.items[host].is_parked || !amno_may_be_pooled(netfmt_bytes_of(&bundle))) {
        NETFMT_PUSH(self->tasks, (task){amno_machine_at(self->station), false});
        host = count;
    }
    amno_give_buffer(self->tasks.items[host].machine, bundle);
}

// As a worker does that has nothing else to do. False if no parked machine has work to give.
static bool split_parked(team *all) {
    netfmt_buffer bundle = {0};
    for (uint32_t number = 0; number < all->size; number++)
        for (size_t i = 0; i < all->workers[number].tasks.count; i++) {
            if (!amno_split(all->workers[number].tasks.items[i].machine, false, &bundle)) continue;
            NETFMT_PUSH(all->bundles, bundle);
            send_letters(all, number);
            return true;
        }
    free(bundle.items);
    return false;
}

// True if a machine has run.
static bool take_turn(team *all, uint32_t number, bool may_split, uint64_t *steps) {
    worker *self = &all->workers[number];
    if (self->tasks.count == 0) return false;
    task *chosen = &self->tasks.items[below(all, self->tasks.count)];
    const bool runs = !chosen->is_parked;
    const amno_event_kind kind = runs ? run_a_while(all->run, all->plan, chosen->machine, steps) : AMNO_PARKED;
    chosen->is_parked = kind == AMNO_PARKED;
    netfmt_buffer bundle = {0};
    if (kind == AMNO_IDLE) {
        retire_machine(all->run, chosen->machine);
        *chosen = self->tasks.items[--self->tasks.count];
    } else if (may_split && below(all, 100) < all->plan->split_percent && amno_split(chosen->machine, true, &bundle)) {
        NETFMT_PUSH(all->bundles, bundle);
        bundle = (netfmt_buffer){0};
    }
    free(bundle.items);
    send_letters(all, number);
    if (kind == AMNO_NO_MEMORY) *steps = UINT64_MAX / 2;
    return runs;
}

void drive_team(session *run, const schedule *plan, uint64_t most_steps) {
    team all = {.run = run, .plan = plan};
    NETFMT_PUSH(all.bundles, run->bundle);
    run->bundle = (netfmt_buffer){0};
    hire(&all);
    uint64_t steps = 0, saves = 0, turns_left = 1;
    while (steps < most_steps && !*run->result.complaint) {
        size_t ready = 0, letters = 0;
        const size_t machines = count_machines(&all, &ready, &letters);
        if (ready + letters + all.bundles.count == 0 && !split_parked(&all)) {
            if (machines) complain(run, "a machine waits for ever", (netfmt_bytes){0});
            run->result.finished = true;
            break;
        }
        const uint32_t number = below(&all, all.size), what = below(&all, 8);
        if (what == 0 && all.bundles.count) {
            take_bundle(&all, &all.workers[number]);
        } else if (what < 4) {
            deliver(&all, number, below(&all, all.size));
        } else if (take_turn(&all, number, machines + all.bundles.count < MOST_MACHINES, &steps) &&
                   plan->pauses_between_saves && --turns_left == 0) {
            save_and_resume(&all);
            turns_left = 1 + below(&all, plan->pauses_between_saves) + saves++;
        }
    }
    dismiss(&all);
    free_all(&all.bundles);
}

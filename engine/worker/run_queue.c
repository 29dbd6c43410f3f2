#include "engine/worker/run_queue.h"

#include <assert.h>
#include <stdlib.h>

// A bundle begins with its number of nets, so a fork is told from it by a zero. Then comes a letter from its owner.
enum { FORK_MARK = 0, MOST_IDLE = 4, FUEL_FOR_A_BYTE = 4 };

typedef enum { LETTER_TASK, LETTER_TAKEN, LETTER_PARCEL, LETTER_DROP, LETTER_KIND_COUNT } letter_kind;

typedef struct {
    letter_kind kind;
    engine_address from;
    uint64_t id; // of the owner's choosing
    netfmt_bytes parcel;
} letter;

static void put_heading(netfmt_buffer *out, letter_kind kind, engine_address from, uint64_t id) {
    const uint64_t numbers[] = {kind, from.rank, from.worker, id};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
}

static letter read_letter(netfmt_bytes bytes) {
    netfmt_reader reader = netfmt_reader_of(bytes);
    letter read = {.kind = (letter_kind)netfmt_get_below(&reader, LETTER_KIND_COUNT)};
    read.from.rank = (uint32_t)netfmt_get_unsigned(&reader);
    read.from.worker = (uint32_t)netfmt_get_unsigned(&reader);
    read.id = netfmt_get_unsigned(&reader);
    read.parcel = (netfmt_bytes){reader.at, netfmt_remaining(&reader)};
    return read;
}

static void post(engine_crew *crew, engine_address to, const letter *message) {
    netfmt_buffer bytes = {0};
    put_heading(&bytes, message->kind, message->from, message->id);
    netfmt_put(&bytes, message->parcel.data, message->parcel.length);
    engine_crew_post(crew, to, netfmt_bytes_of(&bytes));
    free(bytes.items);
}

static void tell(engine_roster *roster, engine_address to, letter_kind kind, uint64_t id) {
    post(roster->crew, to, &(letter){.kind = kind, .from = roster->address, .id = id});
}

bool engine_is_fork(netfmt_bytes work) {
    return work.length > 0 && work.data[0] == FORK_MARK;
}

uint64_t engine_cost_of_a_net(netfmt_bytes work) {
    netfmt_reader reader = netfmt_reader_of(work);
    const uint64_t nets = netfmt_get_unsigned(&reader);
    return nets ? FUEL_FOR_A_BYTE * work.length / nets : 0;
}

static letter task_in(netfmt_bytes work) {
    return read_letter((netfmt_bytes){work.data + 1, work.length - 1});
}

void engine_roster_free(engine_roster *roster) {
    for (size_t i = 0; i < roster->ready.count; i++) amno_machine_free(roster->ready.items[i].machine);
    for (size_t i = 0; i < roster->parked.count; i++) amno_machine_free(roster->parked.items[i].machine);
    for (size_t i = 0; i < roster->idle.count; i++) amno_machine_free(roster->idle.items[i]);
    void *const blocks[] = {roster->ready.items, roster->parked.items, roster->idle.items, roster->absent.items,
                            roster->mail.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

static void make_ready(engine_roster *roster, engine_berth berth) {
    NETFMT_PUSH(roster->ready, berth);
    roster->changes++;
}

// Keeps the order of the others.
static engine_berth remove_berth(engine_berth *berths, size_t *count, size_t place) {
    const engine_berth berth = berths[place];
    memmove(berths + place, berths + place + 1, (--*count - place) * sizeof *berths);
    return berth;
}

void engine_roster_take(engine_roster *roster, netfmt_buffer buffer, bool joins) {
    const netfmt_bytes work = netfmt_bytes_of(&buffer);
    roster->counters->bytes_unpacked += work.length;
    if (joins && !engine_is_fork(work) && !roster->ready.items[roster->ready.count - 1].fork) {
        amno_give_buffer(engine_roster_current(roster), buffer);
        return;
    }
    // Made here, so that its memory is near this thread's core, and a worker that is never needed costs none.
    engine_berth berth = {.machine = roster->idle.count ? roster->idle.items[--roster->idle.count]
                                                        : amno_machine_new(roster->program, roster->crew->budget)};
    if (engine_is_fork(work)) {
        const letter task = task_in(work);
        berth.fork = task.id;
        berth.owner = task.from;
        tell(roster, task.from, LETTER_TAKEN, task.id);
        amno_take_fork(berth.machine, task.parcel);
        free(buffer.items);
    } else {
        amno_give_buffer(berth.machine, buffer);
    }
    make_ready(roster, berth);
}

static engine_absent_fork *find_absent(const engine_roster *roster, uint64_t id) {
    for (size_t i = 0; i < roster->absent.count; i++)
        if (roster->absent.items[i].id == id) return &roster->absent.items[i];
    return NULL;
}

static void forget(engine_roster *roster, engine_absent_fork *fork) {
    *fork = roster->absent.items[--roster->absent.count];
}

// One that nobody has taken yet is dropped when somebody says that they have.
static void drop_abandoned(engine_roster *roster, amno_machine *machine) {
    for (uint64_t id; (id = amno_next_abandoned(machine));) {
        engine_absent_fork *fork = find_absent(roster, id);
        if (!fork) continue;
        if (fork->is_taken) tell(roster, fork->holder, LETTER_DROP, id);
        forget(roster, fork);
    }
}

// Only one idle machine may keep a large heap, and none while saved work waits for memory.
static void retire(engine_roster *roster, amno_machine *machine) {
    if (roster->idle.count == MOST_IDLE) {
        amno_machine_free(machine);
        return;
    }
    const bool is_alone = roster->idle.count + roster->ready.count + roster->parked.count == 0;
    if (!is_alone || atomic_load(&roster->crew->has_backlog)) amno_clear(machine);
    NETFMT_PUSH(roster->idle, machine);
}

bool engine_roster_end_slice(engine_roster *roster, const amno_event *event) {
    if (roster->absent.count) drop_abandoned(roster, engine_roster_current(roster));
    if (event->kind != AMNO_IDLE && event->kind != AMNO_PARKED && event->kind != AMNO_RETURNED) return false;
    const engine_berth berth = roster->ready.items[--roster->ready.count];
    roster->changes++;
    if (event->kind == AMNO_PARKED) {
        NETFMT_PUSH(roster->parked, berth);
        return true;
    }
    if (event->kind == AMNO_RETURNED) {
        roster->counters->bytes_packed += event->bytes.length;
        post(roster->crew, berth.owner, &(letter){LETTER_PARCEL, roster->address, berth.fork, event->bytes});
    }
    retire(roster, berth.machine);
    return true;
}

void engine_roster_rotate(engine_roster *roster) {
    make_ready(roster, remove_berth(roster->ready.items, &roster->ready.count, 0));
}

// The machine runs next, since others may be waiting for what it does with the result.
static void take_parcel(engine_roster *roster, const letter *message) {
    engine_absent_fork *fork = find_absent(roster, message->id);
    if (!fork) return;
    amno_machine *owner = fork->owner;
    forget(roster, fork);
    roster->counters->bytes_unpacked += message->parcel.length;
    amno_join(owner, message->id, message->parcel);
    for (size_t i = 0; i < roster->parked.count; i++)
        if (roster->parked.items[i].machine == owner)
            make_ready(roster, remove_berth(roster->parked.items, &roster->parked.count, i));
}

static void drop_among(engine_roster *roster, engine_berth *berths, size_t *count, const letter *message) {
    for (size_t i = 0; i < *count; i++) {
        if (berths[i].fork != message->id || berths[i].owner.rank != message->from.rank ||
            berths[i].owner.worker != message->from.worker)
            continue;
        amno_machine *machine = remove_berth(berths, count, i).machine;
        roster->changes++;
        amno_clear(machine);
        drop_abandoned(roster, machine);
        retire(roster, machine);
    }
}

static void note_holder(engine_roster *roster, const letter *message) {
    engine_absent_fork *fork = find_absent(roster, message->id);
    if (!fork) {
        tell(roster, message->from, LETTER_DROP, message->id);
        return;
    }
    fork->is_taken = true;
    fork->holder = message->from;
}

void engine_roster_read_mail(engine_roster *roster) {
    while (engine_crew_fetch_mail(roster->crew, roster->address.worker, &roster->mail)) {
        for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&roster->mail)); netfmt_remaining(&reader);) {
            const letter message = read_letter(netfmt_get_bytes(&reader));
            if (message.kind == LETTER_TAKEN) note_holder(roster, &message);
            if (message.kind == LETTER_PARCEL) take_parcel(roster, &message);
            if (message.kind != LETTER_DROP) continue;
            drop_among(roster, roster->ready.items, &roster->ready.count, &message);
            drop_among(roster, roster->parked.items, &roster->parked.count, &message);
        }
        roster->mail.count = 0;
    }
}

// Those that have been parked longest hold the largest work.
static amno_machine *machine_at(const engine_roster *roster, size_t place) {
    if (place < roster->parked.count) return roster->parked.items[place].machine;
    place -= roster->parked.count;
    return place < roster->ready.count ? roster->ready.items[place].machine : NULL;
}

static uint64_t spare_forks(engine_roster *roster, amno_machine *machine) {
    const uint64_t before = amno_statistics_of(machine)->look_bytes, count = amno_spare_forks(machine);
    roster->counters->look_bytes += amno_statistics_of(machine)->look_bytes - before;
    return count;
}

static bool try_fork(engine_roster *roster, amno_machine *machine, uint64_t id, bool at_any_cost, netfmt_buffer *work) {
    if (!at_any_cost && spare_forks(roster, machine) == 0) return false;
    const uint64_t before = amno_statistics_of(machine)->look_bytes;
    const bool has_forked = amno_fork(machine, id, at_any_cost, work);
    roster->counters->look_bytes += amno_statistics_of(machine)->look_bytes - before;
    return has_forked;
}

uint64_t engine_roster_spare(engine_roster *roster) {
    uint64_t sum = 0;
    amno_machine *machine;
    for (size_t i = 0; (machine = machine_at(roster, i)); i++) {
        const uint64_t alternatives = amno_spare(machine);
        sum += alternatives ? alternatives : spare_forks(roster, machine);
    }
    return sum;
}

bool engine_roster_split(engine_roster *roster, bool at_any_cost, netfmt_buffer *work) {
    amno_machine *machine;
    for (size_t i = 0; (machine = machine_at(roster, i)); i++) {
        if (!amno_split(machine, at_any_cost, work)) {
            work->count = 0;
            continue;
        }
        roster->counters->splits++;
        roster->counters->bytes_packed += work->count;
        return true;
    }
    return false;
}

bool engine_roster_fork(engine_roster *roster, bool at_any_cost, netfmt_buffer *work) {
    const uint64_t id = roster->last_id + 1;
    netfmt_put_unsigned(work, FORK_MARK);
    put_heading(work, LETTER_TASK, roster->address, id);
    amno_machine *machine;
    for (size_t i = 0; (machine = machine_at(roster, i)); i++) {
        if (!try_fork(roster, machine, id, at_any_cost, work)) continue;
        NETFMT_PUSH(roster->absent, (engine_absent_fork){.id = id, .owner = machine});
        roster->last_id = id;
        roster->counters->forks++;
        roster->counters->bytes_packed += work->count;
        return true;
    }
    work->count = 0;
    return false;
}

// A parked one is made ready by the last parcel that it waits for.
void engine_roster_recall(engine_roster *roster) {
    for (size_t i = roster->ready.count; i-- > 0;) {
        if (!roster->ready.items[i].fork) continue;
        make_ready(roster, remove_berth(roster->ready.items, &roster->ready.count, i));
        amno_recall(engine_roster_current(roster));
        const amno_event event = amno_run(engine_roster_current(roster), &(int64_t){0});
        engine_roster_end_slice(roster, &event);
    }
}

bool engine_recall_pooled(engine_crew *crew) {
    netfmt_buffer work = {0};
    if (!engine_crew_take_such(crew, engine_is_fork, &work)) return false;
    letter message = task_in(netfmt_bytes_of(&work));
    message.kind = LETTER_PARCEL;
    post(crew, message.from, &message);
    free(work.items);
    return true;
}

void engine_roster_save(engine_roster *roster, amno_sink sink) {
    assert(roster->parked.count == 0);
    for (size_t i = 0; i < roster->ready.count; i++) {
        assert(!roster->ready.items[i].fork);
        amno_stream(roster->ready.items[i].machine, sink);
    }
}

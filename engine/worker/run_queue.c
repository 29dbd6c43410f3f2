#include "engine/worker/run_queue.h"

#include "amno/core/prices.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_IDLE = 4 };

typedef enum { LETTER_TASK, LETTER_TAKEN, LETTER_FORK_MESSAGE, LETTER_DROP, LETTER_KIND_COUNT } letter_kind;

typedef struct {
    letter_kind kind;
    engine_address from;
    uint64_t id; // of the owner's choosing
    netfmt_bytes fork_message;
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
    read.fork_message = (netfmt_bytes){reader.at, netfmt_remaining(&reader)};
    return read;
}

static void post(engine_worker_pool *pool, engine_address to, const letter *message) {
    netfmt_buffer bytes = {0};
    put_heading(&bytes, message->kind, message->from, message->id);
    netfmt_put(&bytes, message->fork_message.data, message->fork_message.length);
    engine_worker_pool_post(pool, (engine_mail_item){to, true, bytes});
}

static void send_letters(engine_run_queue *queue) {
    for (amno_letter next; amno_next_letter(queue->station, &next);) {
        const engine_address to = {(uint32_t)(next.to % queue->ranks), (uint32_t)(next.to / queue->ranks) & INT32_MAX};
        queue->counters->letters++;
        queue->counters->letter_bytes += next.bytes.count;
        queue->counters->bytes_packed += next.bytes.count - next.copied;
        engine_worker_pool_post(queue->pool, (engine_mail_item){to, false, next.bytes});
    }
}

static void tell(engine_run_queue *queue, engine_address to, letter_kind kind, uint64_t id) {
    post(queue->pool, to, &(letter){.kind = kind, .from = queue->address, .id = id});
}

uint64_t engine_cost_of_a_net(netfmt_bytes work) {
    netfmt_reader reader = netfmt_reader_of(work);
    const uint64_t nets = netfmt_get_unsigned(&reader);
    return nets ? AMNO_TASK_BYTE_PRICE * work.length / nets : 0;
}

static letter task_in(netfmt_bytes work) {
    return read_letter((netfmt_bytes){work.data + 1, work.length - 1});
}

void engine_run_queue_free(engine_run_queue *queue) {
    for (size_t i = 0; i < queue->ready.count; i++) amno_machine_free(queue->ready.items[i].machine);
    for (size_t i = 0; i < queue->parked.count; i++) amno_machine_free(queue->parked.items[i].machine);
    for (size_t i = 0; i < queue->idle.count; i++) amno_machine_free(queue->idle.items[i]);
    amno_station_free(queue->station);
    void *const blocks[] = {queue->ready.items, queue->parked.items, queue->idle.items, queue->absent.items,
                            queue->mail.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

static void make_ready(engine_run_queue *queue, engine_task task) {
    NETFMT_PUSH(queue->ready, task);
    queue->changes++;
}

// Keeps the order of the others.
static engine_task remove_task(engine_task *tasks, size_t *count, size_t place) {
    const engine_task task = tasks[place];
    memmove(tasks + place, tasks + place + 1, (--*count - place) * sizeof *tasks);
    return task;
}

void engine_run_queue_take(engine_run_queue *queue, netfmt_buffer buffer, bool joins) {
    const netfmt_bytes work = netfmt_bytes_of(&buffer);
    queue->counters->bytes_unpacked += work.length;
    if (joins && !engine_is_fork(work) && amno_may_be_pooled(work) &&
        !queue->ready.items[queue->ready.count - 1].fork) {
        amno_give_buffer(engine_run_queue_current(queue), buffer);
        return;
    }
    // Made here, so that its memory is near this thread's core, and a worker that is never needed costs none.
    engine_task task = {.machine = queue->idle.count ? queue->idle.items[--queue->idle.count]
                                                     : amno_machine_at(queue->station)};
    if (engine_is_fork(work)) {
        const letter request = task_in(work);
        task.fork = request.id;
        task.owner = request.from;
        tell(queue, request.from, LETTER_TAKEN, request.id);
        amno_take_fork(task.machine, request.fork_message);
        free(buffer.items);
    } else {
        amno_give_buffer(task.machine, buffer);
    }
    make_ready(queue, task);
}

static engine_absent_fork *find_absent(const engine_run_queue *queue, uint64_t id) {
    for (size_t i = 0; i < queue->absent.count; i++)
        if (queue->absent.items[i].id == id) return &queue->absent.items[i];
    return NULL;
}

static void forget(engine_run_queue *queue, engine_absent_fork *fork) {
    *fork = queue->absent.items[--queue->absent.count];
}

// One that nobody has taken yet is dropped when somebody says that they have.
static void drop_abandoned(engine_run_queue *queue, amno_machine *machine) {
    for (uint64_t id; (id = amno_next_abandoned(machine));) {
        engine_absent_fork *fork = find_absent(queue, id);
        if (!fork) continue;
        if (fork->is_taken) tell(queue, fork->holder, LETTER_DROP, id);
        forget(queue, fork);
    }
}

// Only one idle machine may keep a large heap, and none while saved work waits for memory.
static void retire(engine_run_queue *queue, amno_machine *machine) {
    if (queue->idle.count == MOST_IDLE) {
        amno_machine_free(machine);
        return;
    }
    const bool is_alone = queue->idle.count + queue->ready.count + queue->parked.count == 0;
    if (!is_alone || atomic_load(&queue->pool->has_backlog)) amno_clear(machine);
    NETFMT_PUSH(queue->idle, machine);
}

bool engine_run_queue_end_slice(engine_run_queue *queue, const amno_event *event) {
    if (queue->absent.count) drop_abandoned(queue, engine_run_queue_current(queue));
    if (event->kind != AMNO_IDLE && event->kind != AMNO_PARKED && event->kind != AMNO_RETURNED) return false;
    const engine_task task = queue->ready.items[--queue->ready.count];
    queue->changes++;
    if (event->kind == AMNO_PARKED) {
        NETFMT_PUSH(queue->parked, task);
        return true;
    }
    if (event->kind == AMNO_RETURNED) {
        queue->counters->bytes_packed += event->bytes.length;
        post(queue->pool, task.owner, &(letter){LETTER_FORK_MESSAGE, queue->address, task.fork, event->bytes});
    }
    retire(queue, task.machine);
    return true;
}

void engine_run_queue_rotate(engine_run_queue *queue) {
    make_ready(queue, remove_task(queue->ready.items, &queue->ready.count, 0));
}

// The machine runs next, since others may be waiting for what it does now. False if it was not parked.
static bool wake(engine_run_queue *queue, const amno_machine *machine) {
    for (size_t i = queue->parked.count; i-- > 0;) {
        if (queue->parked.items[i].machine != machine) continue;
        make_ready(queue, remove_task(queue->parked.items, &queue->parked.count, i));
        return true;
    }
    return false;
}

static bool is_ready(const engine_run_queue *queue, const amno_machine *machine) {
    for (size_t i = 0; i < queue->ready.count; i++)
        if (queue->ready.items[i].machine == machine) return true;
    return false;
}

static void pass_to_station(engine_run_queue *queue, netfmt_buffer bytes) {
    queue->counters->bytes_unpacked += bytes.count;
    if (!amno_receive(queue->station, bytes)) {
        const engine_note note = engine_plain_note(ENGINE_ERROR, "a saved search is damaged, or is of another program");
        engine_worker_pool_tell(queue->pool, &note);
    }
    for (amno_machine *machine; (machine = amno_next_woken(queue->station));)
        if (!wake(queue, machine) && !is_ready(queue, machine)) make_ready(queue, (engine_task){.machine = machine});
}

static void take_fork_message(engine_run_queue *queue, const letter *message) {
    engine_absent_fork *fork = find_absent(queue, message->id);
    if (!fork) return;
    amno_machine *owner = fork->owner;
    forget(queue, fork);
    queue->counters->bytes_unpacked += message->fork_message.length;
    amno_join(owner, message->id, message->fork_message);
    wake(queue, owner);
}

static void drop_among(engine_run_queue *queue, engine_task *tasks, size_t *count, const letter *message) {
    for (size_t i = 0; i < *count; i++) {
        if (tasks[i].fork != message->id || tasks[i].owner.rank != message->from.rank ||
            tasks[i].owner.worker != message->from.worker)
            continue;
        amno_machine *machine = remove_task(tasks, count, i).machine;
        queue->changes++;
        amno_clear(machine);
        drop_abandoned(queue, machine);
        retire(queue, machine);
    }
}

static void note_holder(engine_run_queue *queue, const letter *message) {
    engine_absent_fork *fork = find_absent(queue, message->id);
    if (!fork) {
        tell(queue, message->from, LETTER_DROP, message->id);
        return;
    }
    fork->is_taken = true;
    fork->holder = message->from;
}

static void read_about_fork(engine_run_queue *queue, netfmt_buffer bytes) {
    const letter message = read_letter(netfmt_bytes_of(&bytes));
    if (message.kind == LETTER_TAKEN) note_holder(queue, &message);
    if (message.kind == LETTER_FORK_MESSAGE) take_fork_message(queue, &message);
    if (message.kind == LETTER_DROP) {
        drop_among(queue, queue->ready.items, &queue->ready.count, &message);
        drop_among(queue, queue->parked.items, &queue->parked.count, &message);
    }
    free(bytes.items);
}

void engine_run_queue_read_mail(engine_run_queue *queue) {
    for (send_letters(queue); engine_worker_pool_fetch_mail(queue->pool, queue->address.worker, &queue->mail);
         send_letters(queue)) {
        for (size_t i = 0; i < queue->mail.count; i++)
            (queue->mail.items[i].is_about_fork ? read_about_fork : pass_to_station)(queue, queue->mail.items[i].bytes);
        queue->mail.count = 0;
    }
}

// Those that have been parked longest hold the largest work.
static amno_machine *machine_at(const engine_run_queue *queue, size_t place) {
    if (place < queue->parked.count) return queue->parked.items[place].machine;
    place -= queue->parked.count;
    return place < queue->ready.count ? queue->ready.items[place].machine : NULL;
}

bool engine_run_queue_has_waiting_nets(const engine_run_queue *queue) {
    for (size_t i = 0; i < queue->parked.count; i++)
        if (!queue->parked.items[i].fork && !amno_is_part(queue->parked.items[i].machine)) return true;
    return false;
}

static uint64_t spare_forks(engine_run_queue *queue, amno_machine *machine) {
    const uint64_t before = amno_statistics_of(machine)->look_bytes, count = amno_spare_forks(machine);
    queue->counters->look_bytes += amno_statistics_of(machine)->look_bytes - before;
    return count;
}

static bool try_fork(engine_run_queue *queue, amno_machine *machine, uint64_t id, bool at_any_cost,
                     netfmt_buffer *work) {
    if (!at_any_cost && spare_forks(queue, machine) == 0) return false;
    const uint64_t before = amno_statistics_of(machine)->look_bytes;
    const bool has_forked = amno_fork(machine, id, at_any_cost, work);
    queue->counters->look_bytes += amno_statistics_of(machine)->look_bytes - before;
    return has_forked;
}

uint64_t engine_run_queue_spare(engine_run_queue *queue) {
    uint64_t sum = 0;
    amno_machine *machine;
    for (size_t i = 0; (machine = machine_at(queue, i)); i++) {
        const uint64_t alternatives = amno_spare(machine);
        sum += alternatives ? alternatives : spare_forks(queue, machine);
    }
    return sum;
}

bool engine_run_queue_split(engine_run_queue *queue, bool at_any_cost, netfmt_buffer *work) {
    amno_machine *machine;
    for (size_t i = 0; (machine = machine_at(queue, i)); i++) {
        const uint64_t shares = amno_statistics_of(machine)->shares;
        if (!amno_split(machine, at_any_cost, work)) {
            work->count = 0;
            continue;
        }
        send_letters(queue);
        queue->counters->splits++;
        queue->counters->shares += amno_statistics_of(machine)->shares - shares;
        queue->counters->bytes_packed += work->count;
        return true;
    }
    return false;
}

bool engine_run_queue_fork(engine_run_queue *queue, bool at_any_cost, netfmt_buffer *work) {
    const uint64_t id = queue->last_id + 1;
    netfmt_put_unsigned(work, ENGINE_FORK_MARK);
    put_heading(work, LETTER_TASK, queue->address, id);
    amno_machine *machine;
    for (size_t i = 0; (machine = machine_at(queue, i)); i++) {
        if (!try_fork(queue, machine, id, at_any_cost, work)) continue;
        NETFMT_PUSH(queue->absent, (engine_absent_fork){.id = id, .owner = machine});
        queue->last_id = id;
        queue->counters->forks++;
        queue->counters->bytes_packed += work->count;
        return true;
    }
    work->count = 0;
    return false;
}

// A parked one is made ready by the last fork message that it waits for.
void engine_run_queue_recall(engine_run_queue *queue) {
    for (size_t i = queue->ready.count; i-- > 0;) {
        if (!queue->ready.items[i].fork) continue;
        make_ready(queue, remove_task(queue->ready.items, &queue->ready.count, i));
        amno_recall(engine_run_queue_current(queue));
        const amno_event event = amno_run(engine_run_queue_current(queue), &(int64_t){0});
        engine_run_queue_end_slice(queue, &event);
    }
    send_letters(queue);
}

bool engine_recall_pooled(engine_worker_pool *pool) {
    netfmt_buffer work = {0};
    if (!engine_worker_pool_take_such(pool, engine_is_fork, &work)) return false;
    letter message = task_in(netfmt_bytes_of(&work));
    message.kind = LETTER_FORK_MESSAGE;
    post(pool, message.from, &message);
    free(work.items);
    return true;
}

void engine_run_queue_save(engine_run_queue *queue, amno_sink sink) {
    for (size_t i = 0; i < queue->parked.count + queue->ready.count; i++) {
        assert(!(i < queue->parked.count ? queue->parked.items[i] : queue->ready.items[i - queue->parked.count]).fork);
        amno_stream(machine_at(queue, i), sink);
    }
    amno_stream_station(queue->station, sink);
}

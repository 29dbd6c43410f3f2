#include "tests/compare/fork_tasks.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_AWAY = 6 };

void fork_tasks_fork(fork_tasks *all, amno_machine *owner, amno_program *program) {
    netfmt_buffer fork_message = {0};
    if (all->away.count < MOST_AWAY && amno_fork(owner, all->made + 1, true, &fork_message)) {
        amno_machine *machine = all->idle ? all->idle : amno_machine_new(program, &all->budget);
        all->idle = NULL;
        amno_take_fork(machine, netfmt_bytes_of(&fork_message));
        NETFMT_PUSH(all->away, (fork_task){machine, owner, ++all->made});
    }
    free(fork_message.items);
}

static void end_fork_task(fork_tasks *all, size_t place) {
    amno_machine *machine = all->away.items[place].machine;
    all->away.items[place] = all->away.items[--all->away.count];
    amno_clear(machine);
    fork_tasks_drop_abandoned(all, machine);
    amno_machine_free(all->idle);
    all->idle = machine;
}

void fork_tasks_drop_abandoned(fork_tasks *all, amno_machine *owner) {
    for (uint64_t id; (id = amno_next_abandoned(owner));) {
        size_t place = 0;
        while (place < all->away.count && all->away.items[place].id != id) place++;
        if (place < all->away.count) end_fork_task(all, place);
    }
}

amno_machine *fork_tasks_run(fork_tasks *all, size_t place, int64_t fuel) {
    const fork_task task = all->away.items[place];
    const amno_event event = amno_run(task.machine, &fuel);
    if (event.kind != AMNO_RETURNED) {
        assert(event.kind == AMNO_PAUSED || event.kind == AMNO_PARKED);
        fork_tasks_drop_abandoned(all, task.machine);
        return task.machine;
    }
    amno_join(task.owner, task.id, event.bytes);
    end_fork_task(all, place);
    return NULL;
}

void fork_tasks_recall(fork_tasks *all) {
    for (size_t turn = 0; all->away.count; turn++) {
        amno_recall(all->away.items[turn % all->away.count].machine);
        fork_tasks_run(all, turn % all->away.count, 0);
    }
}

void fork_tasks_free(fork_tasks *all) {
    for (size_t i = 0; i < all->away.count; i++) amno_machine_free(all->away.items[i].machine);
    amno_machine_free(all->idle);
    free(all->away.items);
}

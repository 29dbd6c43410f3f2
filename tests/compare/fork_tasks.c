#include "tests/compare/fork_tasks.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_AWAY = 6 };

void errands_fork(errands *all, amno_machine *owner, amno_program *program) {
    netfmt_buffer parcel = {0};
    if (all->away.count < MOST_AWAY && amno_fork(owner, all->made + 1, true, &parcel)) {
        amno_machine *machine = all->idle ? all->idle : amno_machine_new(program, &all->budget);
        all->idle = NULL;
        amno_take_fork(machine, netfmt_bytes_of(&parcel));
        NETFMT_PUSH(all->away, (errand){machine, owner, ++all->made});
    }
    free(parcel.items);
}

static void end_errand(errands *all, size_t place) {
    amno_machine *machine = all->away.items[place].machine;
    all->away.items[place] = all->away.items[--all->away.count];
    amno_clear(machine);
    errands_drop_abandoned(all, machine);
    amno_machine_free(all->idle);
    all->idle = machine;
}

void errands_drop_abandoned(errands *all, amno_machine *owner) {
    for (uint64_t id; (id = amno_next_abandoned(owner));) {
        size_t place = 0;
        while (place < all->away.count && all->away.items[place].id != id) place++;
        if (place < all->away.count) end_errand(all, place);
    }
}

amno_machine *errands_run(errands *all, size_t place, int64_t fuel) {
    const errand task = all->away.items[place];
    const amno_event event = amno_run(task.machine, &fuel);
    if (event.kind != AMNO_RETURNED) {
        assert(event.kind == AMNO_PAUSED || event.kind == AMNO_PARKED);
        errands_drop_abandoned(all, task.machine);
        return task.machine;
    }
    amno_join(task.owner, task.id, event.bytes);
    end_errand(all, place);
    return NULL;
}

void errands_recall(errands *all) {
    for (size_t turn = 0; all->away.count; turn++) {
        amno_recall(all->away.items[turn % all->away.count].machine);
        errands_run(all, turn % all->away.count, 0);
    }
}

void errands_free(errands *all) {
    for (size_t i = 0; i < all->away.count; i++) amno_machine_free(all->away.items[i].machine);
    amno_machine_free(all->idle);
    free(all->away.items);
}

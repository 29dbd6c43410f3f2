// Doing another machine's fork. The work may turn out not to be needed, so nothing of it is reported: warnings go home
// with the result, and on any worse event the fork is declined, for its owner to meet that event itself.
#include "amno/search/inner.h"
#include "amno/share/fork.h"
#include "amno/share/pack.h"
#include "amno/term/heap.h"

#include <stdlib.h>

// What a fork holds is weighed each time that its work doubles. It may hold some copies of its inputs, and a byte for
// every few substitutions; more would cost more to send home than to make there.
// Weighing packs it, so the first waits for enough work to pay for that.
enum { FIRST_WEIGHING = 1 << 14, COPIES_OF_INPUTS = 3 };

void amno_take_fork(amno_machine *machine, netfmt_bytes bytes) {
    const amno_fork_message fork_message = amno_read_fork_message(bytes);
    amno_fork_task *fork_task = &machine->fork_task;
    *fork_task = (amno_fork_task){.is_on = true,
                                  .depth = fork_message.depth,
                                  .bound = fork_message.bound,
                                  .began = machine->statistics.substitutions,
                                  .next_weighing = FIRST_WEIGHING + AMNO_RESULT_BYTE_PRICE * fork_message.bundle.length,
                                  .input_bytes = fork_message.bundle.length,
                                  .warnings = fork_task->warnings};
    fork_task->warnings.count = 0;
    netfmt_put(&fork_task->warnings, fork_message.warnings.data, fork_message.warnings.length);
    machine->forks.credit = (int64_t)fork_message.credit - (int64_t)fork_task->began;
    machine->forks.least_credit = 0;
    machine->forks.outlay = machine->forks.next_count = 0;
    machine->forks.is_barren = false;
    amno_hash_clear(&machine->events.warned);
    amno_unpack(machine, fork_message.bundle);
}

void amno_recall(amno_machine *machine) {
    machine->fork_task.goes_home = true;
}

void amno_clear(amno_machine *machine) {
    amno_abandon_forks(machine);
    amno_drop_nets(machine);
    amno_drop_notices(&machine->events);
    amno_hash_clear(&machine->events.warned);
    machine->fork_task.is_on = false;
    machine->forks.credit = -(int64_t)machine->statistics.substitutions;
    machine->forks.outlay = 0;
    machine->out_of_memory = false;
    machine->memory_culprit = AMNO_ABSENT;
}

static uint64_t work_done(const amno_machine *machine) {
    return machine->statistics.substitutions - machine->fork_task.began;
}

static amno_event go_home(amno_machine *machine, amno_fork_message_state state) {
    const int64_t credit = machine->forks.credit + (int64_t)machine->statistics.substitutions;
    netfmt_buffer bundle = {0};
    if (state != AMNO_DECLINED) amno_pack_all(machine, SIZE_MAX, &bundle);
    const amno_fork_message fork_message = {state,
                                            machine->fork_task.depth,
                                            credit > 0 ? (uint64_t)credit : 0,
                                            work_done(machine),
                                            machine->fork_task.bound,
                                            netfmt_bytes_of(&machine->fork_task.warnings),
                                            netfmt_bytes_of(&bundle)};
    machine->events.answer.count = 0;
    amno_put_fork_message(&fork_message, &machine->events.answer);
    free(bundle.items);
    amno_clear(machine);
    return (amno_event){.kind = AMNO_RETURNED, .bytes = netfmt_bytes_of(&machine->events.answer)};
}

static bool holds_too_much(amno_machine *machine) {
    amno_fork_task *fork_task = &machine->fork_task;
    const uint64_t work = work_done(machine);
    if (work < fork_task->next_weighing) return false;
    fork_task->next_weighing = 2 * work;
    const size_t most =
        AMNO_FORK_FREE_BYTES + COPIES_OF_INPUTS * fork_task->input_bytes + work / AMNO_RESULT_BYTE_PRICE;
    netfmt_buffer bundle = {0};
    const bool fits = amno_pack_all(machine, most, &bundle);
    free(bundle.items);
    return !fits;
}

static bool is_at_end(const amno_machine *machine) {
    return machine->is_parked && amno_kind_of_frame(machine->frame) == AMNO_FRAME_FORK_END;
}

amno_event amno_run_fork_task(amno_machine *machine, amno_event (*next_event)(amno_machine *)) {
    amno_fork_task *fork_task = &machine->fork_task;
    // Events that are due come first even then, but no more work is done.
    const int64_t fuel = machine->fuel;
    const bool rests = fork_task->goes_home;
    if (rests) machine->fuel = 0;
    amno_event event = next_event(machine);
    for (; event.kind == AMNO_WARNING; event = next_event(machine)) {
        netfmt_put_unsigned(&fork_task->warnings, amno_pack_position(event.position) >> 3);
        netfmt_put_bytes(&fork_task->warnings, event.bytes);
    }
    if (rests) machine->fuel = fuel;
    if (event.kind == AMNO_IDLE || is_at_end(machine)) return go_home(machine, AMNO_FINISHED);
    if (event.kind != AMNO_PAUSED && event.kind != AMNO_PARKED) return go_home(machine, AMNO_DECLINED);
    amno_sweep_forks(machine);
    if (fork_task->goes_home && machine->forks.away) return (amno_event){.kind = AMNO_PARKED};
    if (fork_task->goes_home) return go_home(machine, fork_task->is_too_deep ? AMNO_TOO_DEEP : AMNO_UNFINISHED);
    return holds_too_much(machine) ? go_home(machine, AMNO_DECLINED) : event;
}

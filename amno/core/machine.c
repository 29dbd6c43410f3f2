#include "amno/core/machine.h"

enum { LEAST_MORE_CHOICES = 1 << 14 };

const amno_statistics *amno_statistics_of(const amno_machine *machine) {
    return &machine->statistics;
}

void amno_charge(amno_machine *machine, int64_t bytes) {
    machine->taken += bytes;
    if (!machine->budget) return;
    const int64_t before = atomic_fetch_sub_explicit(&machine->budget->remaining, bytes, memory_order_relaxed);
    if (bytes > 0 && before < bytes) {
        machine->out_of_memory = true;
        amno_interrupt(machine);
    }
}

bool amno_can_afford(const amno_machine *machine, size_t bytes) {
    // GMP counts limbs in an int, so no larger block could be of use.
    const int64_t without_budget = (int64_t)INT32_MAX * 4;
    const int64_t remaining =
        machine->budget ? atomic_load_explicit(&machine->budget->remaining, memory_order_relaxed) : without_budget;
    // What may never be needed leaves as much as it takes.
    const int64_t allowed =
        machine->fork_task.is_on || machine->is_speculative ? (remaining - machine->taken) / 2 : remaining;
    return allowed > 0 && bytes <= (size_t)allowed;
}

void amno_grow_trail(amno_machine *machine) {
    const size_t before = machine->trail.capacity;
    NETFMT_RESERVE(machine->trail, 1);
    amno_charge(machine, (int64_t)((machine->trail.capacity - before) * sizeof(amno_undo)));
}

void amno_grow_searches(amno_machine *machine) {
    const size_t before = machine->searches.stack.capacity;
    NETFMT_RESERVE(machine->searches.stack, 1);
    amno_charge(machine, (int64_t)((machine->searches.stack.capacity - before) * sizeof(amno_search_state)));
}

void amno_grow_choices(amno_machine *machine) {
    const size_t count = amno_choice_count(machine), old = (size_t)(machine->old_choice - machine->choices);
    const size_t capacity = (size_t)(machine->choices_end - machine->choices);
    // Near the limit it takes less, so that the machine reaches a safe point and can say what was growing.
    size_t more = capacity;
    while (more > LEAST_MORE_CHOICES && !amno_can_afford(machine, more * sizeof(amno_choice))) more /= 2;
    machine->choices = netfmt_reallocate_unwatched(machine->choices, capacity + more, sizeof(amno_choice));
    machine->choices_end = machine->choices + capacity + more;
    machine->choice = machine->choices + count;
    machine->old_choice = machine->choices + old;
    amno_charge(machine, (int64_t)(more * sizeof(amno_choice)));
}

netfmt_buffer *amno_notify(amno_machine *machine, amno_event_kind kind, amno_value position) {
    NETFMT_PUSH(machine->events.notices, (amno_notice){.kind = kind, .position = position});
    if (kind == AMNO_ERROR) machine->next = AMNO_STOPPED;
    amno_interrupt(machine);
    return &machine->events.notices.items[machine->events.notices.count - 1].text;
}

netfmt_buffer *amno_notify_once(amno_machine *machine, amno_event_kind kind, amno_value position) {
    uint64_t *seen = amno_hash_slot(&machine->events.warned, position | kind);
    if (*seen) return NULL;
    *seen = true;
    return amno_notify(machine, kind, position);
}

void amno_report_damage(amno_machine *machine) {
    netfmt_put_text(amno_notify(machine, AMNO_ERROR, 0), "a packed net is damaged, or is of another program");
}

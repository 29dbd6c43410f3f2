// The owner's side of its forks: which are away, which are back, and what their results do to its net.
#include "amno/operations/normalize.h"
#include "amno/share/fork.h"
#include "amno/share/pack.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

#include <stdlib.h>

// A fork that did this many times its cost has paid for itself. One that was declined is paid for this many times.
enum { PROFITABLE = 4, WASTE_FACTOR = 32 };
enum { NUMBER_BITS = 56 }; // in a fork message

void amno_put_fork_message(const amno_fork_message *fork_message, netfmt_buffer *out) {
    const uint64_t numbers[] = {fork_message->state, fork_message->depth, fork_message->credit, fork_message->work,
                                fork_message->bound};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
    netfmt_put_bytes(out, fork_message->warnings);
    netfmt_put_bytes(out, fork_message->bundle);
}

amno_fork_message amno_read_fork_message(netfmt_bytes bytes) {
    const uint64_t too_much = UINT64_C(1) << NUMBER_BITS;
    netfmt_reader reader = netfmt_reader_of(bytes);
    amno_fork_message fork_message = {
        .state = (amno_fork_message_state)netfmt_get_below(&reader, AMNO_FORK_MESSAGE_STATE_COUNT)};
    fork_message.depth = netfmt_get_below(&reader, too_much);
    fork_message.credit = netfmt_get_below(&reader, too_much);
    fork_message.work = netfmt_get_below(&reader, too_much);
    fork_message.bound = netfmt_get_below(&reader, too_much);
    fork_message.warnings = netfmt_get_bytes(&reader);
    fork_message.bundle = netfmt_get_bytes(&reader);
    return reader.failed ? (amno_fork_message){.state = AMNO_DECLINED} : fork_message;
}

void amno_keep_fork_message(amno_machine *machine, amno_fork_entry *entry, netfmt_bytes fork_message) {
    netfmt_put(&entry->fork_message, fork_message.data, fork_message.length);
    amno_charge(machine, (int64_t)fork_message.length);
}

void amno_drop_fork_message(amno_machine *machine, amno_fork_entry *entry) {
    amno_charge(machine, -(int64_t)entry->fork_message.count);
    free(entry->fork_message.items);
    entry->fork_message = (netfmt_buffer){0};
}

static void release(amno_machine *machine, amno_fork_entry *entry) {
    if (entry->id) {
        NETFMT_PUSH(machine->forks.abandoned, entry->id);
        machine->forks.away--;
    }
    amno_drop_fork_message(machine, entry);
    *entry = (amno_fork_entry){0};
    if (--machine->forks.live == 0) machine->forks.entries.count = 0;
}

void amno_abandon_forks(amno_machine *machine) {
    for (size_t i = 0; i < machine->forks.entries.count; i++)
        if (machine->forks.entries.items[i].serial) release(machine, &machine->forks.entries.items[i]);
    machine->is_parked = false;
}

void amno_open_forks(amno_machine *machine) {
    amno_abandon_forks(machine);
    const amno_value anchor = machine->roots[AMNO_ROOT_FORKS] = amno_new_record(&machine->top, AMNO_ANCHOR_SIZE);
    amno_children(anchor)[AMNO_ANCHOR_NOTES] = AMNO_NIL;
    amno_children(anchor)[AMNO_ANCHOR_SERIAL] = 0;
}

// Serials only grow, so the notes that are gone are those above the anchor's.
void amno_sweep_forks(amno_machine *machine) {
    amno_forks *forks = &machine->forks;
    if (forks->live == 0) return;
    if (machine->next != AMNO_PROCEED && machine->choice == machine->choices) {
        amno_abandon_forks(machine);
        return;
    }
    const int64_t newest = amno_number(amno_children(machine->roots[AMNO_ROOT_FORKS])[AMNO_ANCHOR_SERIAL]);
    if (newest == forks->swept_at) return;
    forks->swept_at = newest;
    for (size_t i = 0; i < forks->entries.count; i++)
        if (forks->entries.items[i].serial > newest) release(machine, &forks->entries.items[i]);
}

uint64_t amno_next_abandoned(amno_machine *machine) {
    amno_sweep_forks(machine);
    return machine->forks.abandoned.count ? machine->forks.abandoned.items[--machine->forks.abandoned.count] : 0;
}

amno_fork_entry *amno_note_fork(amno_machine *machine, amno_value goal) {
    amno_forks *forks = &machine->forks;
    size_t place = forks->live < forks->entries.count ? 0 : forks->entries.count;
    while (place < forks->entries.count && forks->entries.items[place].serial) place++;
    if (place == forks->entries.count) NETFMT_PUSH(forks->entries, (amno_fork_entry){0});
    forks->live++;
    forks->swept_at = forks->entries.items[place].serial = ++forks->serial;

    const amno_value note = amno_new_record(&machine->top, AMNO_NOTE_SIZE);
    amno_children(note)[AMNO_NOTE_GOAL] = goal;
    amno_children(note)[AMNO_NOTE_PLACE] = amno_small((int64_t)place);
    amno_children(note)[AMNO_NOTE_SERIAL] = amno_small(forks->serial);
    amno_children(note)[AMNO_NOTE_VALUES] = AMNO_NIL;
    amno_value *notes = amno_fork_notes(machine);
    amno_store(machine, notes, amno_new_list(&machine->top, note, *notes));
    amno_store(machine, amno_children(machine->roots[AMNO_ROOT_FORKS]) + AMNO_ANCHOR_SERIAL, amno_small(forks->serial));
    return &forks->entries.items[place];
}

amno_fork_entry *amno_entry_in(const amno_machine *machine, amno_value note) {
    const size_t place = (size_t)amno_number(amno_children(note)[AMNO_NOTE_PLACE]);
    if (place >= machine->forks.entries.count) return NULL;
    amno_fork_entry *entry = &machine->forks.entries.items[place];
    return entry->serial == amno_number(amno_children(note)[AMNO_NOTE_SERIAL]) ? entry : NULL;
}

// The cell that points to the goal's note, or else the list's last.
static amno_value *link_to(const amno_machine *machine, amno_value goal) {
    amno_value *link = amno_fork_notes(machine);
    while (*link != AMNO_NIL && amno_children(amno_head(*link))[AMNO_NOTE_GOAL] != goal) link = amno_cells(*link) + 1;
    return link;
}

amno_fork_entry *amno_entry_of_goal(const amno_machine *machine, amno_value goal) {
    const amno_value found = *link_to(machine, goal);
    return found == AMNO_NIL ? NULL : amno_entry_in(machine, amno_head(found));
}

// A fork that paid for itself also pays for the looks and small forks that came before it, and for one more like
// itself. So the number that may be away at once doubles with each round of them.
static void settle(amno_forks *forks, const amno_fork_entry *entry, const amno_fork_message *fork_message) {
    const uint64_t due = entry->lent + fork_message->work,
                   return_cost = AMNO_FORK_BYTE_PRICE * entry->fork_message.count;
    const uint64_t cost = entry->cost + return_cost;
    amno_spend_on_forks(forks, return_cost);
    forks->credit += (int64_t)fork_message->credit;
    if (due > fork_message->credit)
        forks->outlay += (due - fork_message->credit) / AMNO_FORK_SHARE; // spent on forks of its own
    if (fork_message->state == AMNO_DECLINED) {
        forks->credit -= WASTE_FACTOR * (int64_t)fork_message->work;
    } else if (fork_message->work >= PROFITABLE * cost) {
        const uint64_t most = fork_message->work / PROFITABLE, wanted = forks->outlay + cost;
        const uint64_t paid = wanted < most ? wanted : most;
        forks->outlay -= paid < forks->outlay ? paid : forks->outlay;
        forks->credit += AMNO_FORK_SHARE * (int64_t)paid;
    }
}

void amno_join(amno_machine *machine, uint64_t id, netfmt_bytes bytes) {
    amno_forks *forks = &machine->forks;
    for (amno_fork_entry *entry = forks->entries.items;
         forks->away && entry < forks->entries.items + forks->entries.count; entry++) {
        if (entry->id != id) continue;
        entry->id = 0;
        forks->away--;
        amno_keep_fork_message(machine, entry, bytes);
        const amno_fork_message fork_message = amno_read_fork_message(bytes);
        settle(forks, entry, &fork_message);
        forks->next_count = 0; // others may have waited for this result
        forks->is_barren = false;
        machine->is_parked = false;
    }
}

static bool has_edge(amno_value point) {
    const amno_value *cell = amno_cell_of(point);
    for (amno_value waiters = *cell == AMNO_WAITED ? cell[1] : AMNO_NIL; waiters != AMNO_NIL;
         waiters = amno_tail(waiters)) {
        const amno_value goal = amno_waiter_goal(amno_head(waiters));
        if (goal != AMNO_NIL && amno_goal_operation(goal) == AMNO_DIFFERENCE) return true;
    }
    return false;
}

uint64_t amno_bound_outputs(amno_machine *machine, amno_value goal) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    const amno_value *outputs = amno_goal_points(goal) + relation->inputs;
    uint64_t bound = 0;
    for (uint32_t i = 0; i < relation->count - relation->inputs; i++) {
        const amno_value value = amno_resolve(outputs[i]);
        if (!amno_is_point(value)) {
            if (amno_is_compound(value) || i >= NUMBER_BITS) return UINT64_MAX;
            bound |= UINT64_C(1) << i;
            continue;
        }
        if (has_edge(value)) return UINT64_MAX;
        for (uint32_t other = 0; other < i; other++)
            if (amno_resolve(outputs[other]) == value) return UINT64_MAX;
    }
    return bound;
}

static void give_warnings(amno_machine *machine, netfmt_bytes warnings) {
    for (netfmt_reader reader = netfmt_reader_of(warnings); netfmt_remaining(&reader);) {
        const amno_value position = netfmt_get_unsigned(&reader) << 3;
        const netfmt_bytes message = netfmt_get_bytes(&reader);
        if (amno_unpack_position(position).source >= machine->program->grammar->sources.count) return;
        netfmt_buffer *text = amno_notify_once(machine, AMNO_WARNING, position);
        if (text) netfmt_put(text, message.data, message.length);
    }
}

static void take_result(amno_machine *machine, amno_value goal, const amno_fork_message *fork_message) {
    give_warnings(machine, fork_message->warnings);
    machine->roots[AMNO_ROOT_GOAL] = goal;
    amno_reserve(machine, amno_cells_for_result(fork_message->bundle));
    goal = machine->roots[AMNO_ROOT_GOAL];
    machine->roots[AMNO_ROOT_GOAL] = AMNO_NIL;
    // The result's nets are the newest choices now.
    machine->next = AMNO_FAIL;
    if (fork_message->bundle.length) amno_unpack_result(machine, fork_message->bundle, goal);
}

bool amno_meet_fork(amno_machine *machine, amno_value goal) {
    amno_sweep_forks(machine);
    amno_value *link = link_to(machine, goal);
    if (*link == AMNO_NIL) return false;
    amno_fork_entry *entry = amno_entry_in(machine, amno_head(*link));
    const uint64_t bound = amno_bound_outputs(machine, goal);
    if (entry && entry->id && amno_may_park(machine) && !(bound & ~entry->bound)) {
        machine->frame = amno_frame_of_goal(machine, goal);
        machine->is_parked = true;
        return true;
    }
    amno_store(machine, link, amno_tail(*link));
    if (!entry) return false;
    const netfmt_buffer bytes = entry->fork_message;
    entry->fork_message = (netfmt_buffer){0};
    amno_charge(machine, -(int64_t)bytes.count);
    release(machine, entry);
    const amno_fork_message fork_message = amno_read_fork_message(netfmt_bytes_of(&bytes));
    const bool stands_in = bound & ~fork_message.bound
                               ? fork_message.state == AMNO_FINISHED && fork_message.warnings.length == 0
                               : fork_message.state != AMNO_DECLINED;
    if (stands_in) take_result(machine, goal, &fork_message);
    if (fork_message.state == AMNO_TOO_DEEP && machine->fork_task.is_on) {
        machine->fork_task.goes_home = machine->fork_task.is_too_deep = true;
    }
    free(bytes.items);
    return stands_in;
}

// Waiting elements in a bundle. Each is written once, before the first net that has it, and named by number when it
// goes. The rings are in order of age, and so is the heap, so the new ones are those above the last that was written.
#include "amno/operations/normalize.h"
#include "amno/share/packer.h"
#include "amno/term/unify.h"

enum { CELLS_FOR_A_WATCH = 2, PAGE_CELLS = UINT16_MAX + 1 };

static size_t cell_of(const amno_packer *pack, amno_value waiter) {
    return (waiter - (uintptr_t)pack->machine->heap.base) / sizeof(amno_value);
}

// SIZE_MAX if no waiter that was written is there.
static size_t number_of(const amno_packer *pack, amno_value waiter) {
    const size_t page = cell_of(pack, waiter) / PAGE_CELLS, place = cell_of(pack, waiter) % PAGE_CELLS;
    if (page >= pack->waiter_pages.count) return SIZE_MAX;
    size_t low = pack->waiter_pages.items[page];
    size_t high = page + 1 < pack->waiter_pages.count ? pack->waiter_pages.items[page + 1] : pack->waiters.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (pack->waiters.items[middle] == place) return middle;
        if (pack->waiters.items[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return SIZE_MAX;
}

static bool put_if_written(amno_packer *pack, amno_record record, amno_value waiter) {
    const size_t number = number_of(pack, waiter);
    if (number == SIZE_MAX) return false;
    netfmt_put_unsigned(&pack->records, record);
    netfmt_put_unsigned(&pack->records, pack->waiters.count - 1 - number);
    amno_drain_if_full(pack);
    return true;
}

void amno_pack_retirement(amno_packer *pack, const amno_value *cell) {
    const amno_value waiter = amno_tagged(cell, AMNO_NODE) - (1 + AMNO_WAITER_GOAL) * sizeof *cell;
    pack->waiting -= put_if_written(pack, AMNO_RECORD_RETIRE, waiter);
}

// As amno_restore_waiter takes them. A look at an edge meets the same open pair first for as long as it sleeps.
static uint32_t watched_by(amno_machine *machine, amno_value waiter, amno_value terms[2]) {
    const amno_value goal = amno_waiter_goal(waiter), watched = amno_children(waiter)[AMNO_WAITER_WATCHED];
    const bool is_edge = amno_goal_operation(goal) == AMNO_DIFFERENCE;
    if (amno_is_list(watched)) {
        terms[0] = amno_head(watched);
        if (is_edge) terms[1] = amno_head(amno_tail(watched));
        return is_edge ? 2 : 1;
    }
    if (!is_edge) return 0;
    const amno_value left = amno_resolve(amno_goal_points(goal)[0]), right = amno_resolve(amno_goal_points(goal)[1]);
    return amno_is_compound(left & right) && amno_decide(machine, left, right, terms) == AMNO_OPEN ? 2 : 0;
}

static void put_waiter(amno_packer *pack, amno_value waiter) {
    amno_value terms[2];
    const uint32_t count = watched_by(pack->machine, waiter, terms);
    netfmt_put_unsigned(&pack->records, AMNO_RECORD_WAIT);
    amno_pack_element(pack, amno_waiter_goal(waiter));
    netfmt_put_unsigned(&pack->records, count);
    for (uint32_t i = 0; i < count; i++) amno_pack_value(pack, terms[i]);
    while (pack->waiter_pages.count <= cell_of(pack, waiter) / PAGE_CELLS)
        NETFMT_PUSH(pack->waiter_pages, pack->waiters.count);
    NETFMT_PUSH(pack->waiters, (uint16_t)(cell_of(pack, waiter) % PAGE_CELLS));
    pack->last_waiter = waiter;
    pack->waiting++;
    pack->cells += 1 + AMNO_WAITER_SIZE + CELLS_FOR_A_WATCH * (1 + 2 * count);
}

// The ring's own record, which is older than all its waiters, if there is none.
static amno_value oldest_above(amno_packer *pack, amno_value ring, amno_value written) {
    amno_value oldest = ring;
    size_t count = 0;
    for (amno_value next; !pack->too_long && (next = amno_next_waiter(oldest)) != ring && next > written; oldest = next)
        pack->too_long = ++count > pack->encoder.most_bytes;
    return oldest;
}

void amno_pack_waiters(amno_packer *pack) {
    const amno_value blocked = pack->machine->roots[AMNO_ROOT_BLOCKED], edges = pack->machine->roots[AMNO_ROOT_EDGES];
    const amno_value written = pack->last_waiter;
    amno_value element = oldest_above(pack, blocked, written), edge = oldest_above(pack, edges, written);
    while ((element != blocked || edge != edges) && !pack->too_long) {
        amno_value *older = edge == edges || (element != blocked && element < edge) ? &element : &edge;
        put_waiter(pack, *older);
        *older = amno_children(*older)[AMNO_WAITER_PREVIOUS];
    }
}

void amno_pack_woken(amno_packer *pack) {
    const amno_machine *machine = pack->machine;
    for (size_t i = 0; i < machine->woken.count; i++)
        for (amno_value rest = machine->woken.items[i]; rest != AMNO_NIL; rest = amno_tail(rest))
            if (amno_waiter_goal(amno_head(rest)) != AMNO_NIL) put_if_written(pack, AMNO_RECORD_WAKE, amno_head(rest));
    if (machine->memory_culprit == AMNO_ABSENT) return;
    // An element whose result was too big waits for no point, but for a run with more memory.
    const amno_value ring = machine->roots[AMNO_ROOT_BLOCKED];
    for (amno_value waiter = amno_next_waiter(ring); waiter != ring; waiter = amno_next_waiter(waiter))
        put_if_written(pack, AMNO_RECORD_WAKE, waiter);
}

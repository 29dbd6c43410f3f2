#include "amno/share/turn.h"

#include "amno/core/prices.h"
#include "amno/operations/find_net.h"
#include "amno/search/closure.h"
#include "amno/search/verdict.h"
#include "amno/share/fork.h"
#include "amno/share/pack.h"

#include <stdlib.h>

// In substitutions. A fair search starts with turns of one, so a small one is in true breadth order, and lengthens
// them as it goes, so a large one spends little on packing.
enum { DEPTH_TURN = 1 << 16, LONGEST_FAIR_TURN = 1 << 15, TURN_GROWTH = 64 };
// What `best` adds to a score for each turn that a derivation has had, in elements.
enum { TURN_WEIGHT = 2 };
// Of packing a bundle, and of unpacking it.
enum { STEPS_FOR_A_BYTE = 8, FREE_BYTES = 256 };
// In bytes: what the packer's tables may take, by the size of the heap or by that of the bundle.
enum { PACKING_SPACE_FOR_A_CELL = 64, PACKING_SPACE_FOR_A_BYTE = 32, FREE_PACKING_SPACE = 1 << 19 };
enum { MOST_BUNDLES = 66 }; // that a turn makes

static void note_bytes(amno_machine *machine, size_t bytes) {
    if (bytes > FREE_BYTES) amno_note_steps(machine, STEPS_FOR_A_BYTE * bytes);
}

static bool comes_before(const amno_pooled *a, const amno_pooled *b) {
    return a->score != b->score ? a->score < b->score : a->sequence < b->sequence;
}

// The pool is a binary heap.
static void settle(amno_machine *machine, size_t place, amno_pooled entry) {
    amno_pooled *pool = machine->pool.bundles.items;
    for (; place > 0 && comes_before(&entry, &pool[(place - 1) / 2]); place = (place - 1) / 2)
        pool[place] = pool[(place - 1) / 2];
    for (size_t child = 2 * place + 1; child < machine->pool.bundles.count; place = child, child = 2 * place + 1) {
        if (child + 1 < machine->pool.bundles.count && comes_before(&pool[child + 1], &pool[child])) child++;
        if (!comes_before(&pool[child], &entry)) break;
        pool[place] = pool[child];
    }
    pool[place] = entry;
}

static uint64_t score_of(const amno_machine *machine, amno_bundle_summary summary) {
    switch (machine->program->options.search) {
    case AMNO_DEPTH: return UINT64_MAX - machine->pool.sequence;
    case AMNO_BREADTH: return 0;
    case AMNO_BEST: break;
    }
    return summary.size + TURN_WEIGHT * summary.turns;
}

static void add_to_pool(amno_machine *machine, netfmt_buffer bundle, uint64_t patience) {
    const amno_pooled entry = {.score = score_of(machine, amno_summarize(netfmt_bytes_of(&bundle))),
                               .sequence = machine->pool.sequence++,
                               .patience = patience + AMNO_TURN_BYTE_PRICE * (bundle.count & ~(size_t)255),
                               .bundle = bundle};
    amno_charge(machine, (int64_t)(bundle.capacity + sizeof entry));
    NETFMT_PUSH(machine->pool.bundles, entry);
    settle(machine, machine->pool.bundles.count - 1, entry);
}

netfmt_buffer amno_take_pooled(amno_machine *machine, size_t place) {
    const netfmt_buffer bundle = machine->pool.bundles.items[place].bundle;
    amno_charge(machine, -(int64_t)(bundle.capacity + sizeof(amno_pooled)));
    if (place < --machine->pool.bundles.count)
        settle(machine, place, machine->pool.bundles.items[machine->pool.bundles.count]);
    return bundle;
}

void amno_give_buffer(amno_machine *machine, netfmt_buffer bundle) {
    machine->statistics.nets_unpacked += amno_summarize(netfmt_bytes_of(&bundle)).nets;
    add_to_pool(machine, bundle, 0);
}

bool amno_may_be_pooled(netfmt_bytes bundle) {
    return amno_summarize(bundle).size > 0;
}

void amno_give(amno_machine *machine, netfmt_bytes bundle) {
    netfmt_buffer copy = {0};
    netfmt_put(&copy, bundle.data, bundle.length);
    amno_give_buffer(machine, copy);
}

// Its own bytes go as it is unpacked, and the heap is used again.
static bool can_unpack(const amno_machine *machine, const netfmt_buffer *bundle) {
    const uint64_t needed = amno_bytes_to_unpack(netfmt_bytes_of(bundle)), own = bundle->count + machine->heap.charged;
    return needed <= own || amno_can_afford(machine, needed - own);
}

static void begin_turn(amno_machine *machine) {
    const uint64_t done = machine->statistics.substitutions;
    const uint64_t fair = done / TURN_GROWTH < LONGEST_FAIR_TURN ? 1 + done / TURN_GROWTH : LONGEST_FAIR_TURN;
    machine->pool.turn_ends_at =
        done + (machine->program->options.search == AMNO_DEPTH ? DEPTH_TURN : fair + machine->pool.patience);
}

bool amno_take_next_net(amno_machine *machine) {
    if (machine->choice == machine->choices) {
        if (machine->pool.bundles.count == 0) return false;
        machine->out_of_memory |= !can_unpack(machine, &machine->pool.bundles.items[0].bundle);
        if (machine->out_of_memory) return true;
        machine->pool.patience = machine->pool.bundles.items[0].patience;
        const netfmt_buffer bundle = amno_take_pooled(machine, 0);
        if (machine->station && amno_post_if_envelope(machine->station, bundle)) return true;
        amno_consume(machine, bundle);
        note_bytes(machine, bundle.count);
        if (machine->next == AMNO_STOPPED) return true;
        begin_turn(machine);
        if (machine->has_mail) {
            amno_heed_verdicts(machine);
            return true;
        }
    }
    amno_find_net(machine);
    return true;
}

// False, with nothing to free, if the budget cannot pay for the bundle and for the packer's tables.
static bool pack_nets(amno_machine *machine, const amno_choice *nets, size_t count, netfmt_buffer *bundle) {
    *bundle = (netfmt_buffer){0};
    const size_t cells = amno_cell_number(machine, machine->top);
    const size_t boxes = machine->heap.old_box_bytes + machine->heap.young_box_bytes;
    size_t space = cells * PACKING_SPACE_FOR_A_CELL + 2 * boxes, most_bytes = SIZE_MAX;
    // Much of the heap may be dead, or no part of these nets.
    while (space > FREE_PACKING_SPACE && !amno_can_afford(machine, space)) {
        space /= 2;
        most_bytes = space / PACKING_SPACE_FOR_A_BYTE;
    }
    if (space <= FREE_PACKING_SPACE) space = 0;
    if (space) amno_charge(machine, (int64_t)space);
    const bool fits = amno_pack(machine, nets, count, most_bytes, bundle) == count;
    if (space) amno_charge(machine, -(int64_t)space);
    note_bytes(machine, bundle->count);
    if (fits)
        amno_charge(machine, (int64_t)bundle->capacity);
    else
        free(bundle->items);
    return fits;
}

// The oldest choice goes alone, then the next, then two, four and so on. So each alternative halves its depth at every
// turn of its bundle, until it has turns of its own, while a deep stack is packed only a few times over.
static void pool_everything(amno_machine *machine) {
    amno_choice newest;
    const size_t count = amno_outer_nets(machine, &newest);
    netfmt_buffer bundles[MOST_BUNDLES];
    size_t made = 0;
    bool fits = true;
    machine->pool.turns++;
    for (size_t from = 0, to = 1; fits && from + 1 < count; from = to, to *= 2) {
        fits = pack_nets(machine, machine->choices + 1 + from, (to < count ? to : count - 1) - from, &bundles[made]);
        made += fits;
    }
    if (fits && count) {
        fits = pack_nets(machine, &newest, 1, &bundles[made]);
        made += fits;
    }
    // An inner search starts again, so it needs a longer turn than it had.
    const uint64_t patience = machine->searches.stack.count ? 2 * machine->pool.patience + TURN_GROWTH : 0;
    for (size_t i = 0; i < made; i++) {
        amno_charge(machine, -(int64_t)bundles[i].capacity);
        if (fits)
            add_to_pool(machine, bundles[i], i + 1 == made ? patience : 0);
        else
            free(bundles[i].items);
    }
    machine->out_of_memory |= !fits;
    if (!fits) return;
    amno_abandon_searches(machine, 0);
    amno_abandon_forks(machine);
    machine->choice = machine->choices;
    machine->next = AMNO_FAIL;
}

void amno_end_turn(amno_machine *machine) {
    if (machine->next == AMNO_STOPPED || machine->out_of_memory) return;
    if (machine->searches.open_visited_sets) amno_interrupt_visited_sets(machine);
    amno_choice newest;
    const bool is_fair = machine->program->options.search != AMNO_DEPTH && !machine->fork_task.is_on &&
                         !machine->part && !amno_does_share(machine);
    if (is_fair && amno_outer_nets(machine, &newest) + machine->pool.bundles.count > 1) pool_everything(machine);
    begin_turn(machine);
}

// Giving work away, and saving it.
#include "amno/core/prices.h"
#include "amno/memo/scan.h"
#include "amno/operations/find_net.h"
#include "amno/share/pack.h"
#include "amno/share/turn.h"

#include <stdlib.h>

// A split may write this many bytes, and one more for every few substitutions since the last.
enum { FREE_BYTES = 8192, BYTES_FOR_A_CELL = 16, TRAIL_ENTRIES_FOR_A_BYTE = 8 };
// What the packer's tables may take.
enum { MEMORY_FOR_A_BYTE = 32 };

// The choices of an inner search stay with it.
static size_t outer_choices(const amno_machine *machine) {
    return machine->searches.stack.count ? machine->searches.stack.items[0].barrier - 1 : amno_choice_count(machine);
}

static bool has_current_net(const amno_machine *machine) {
    return machine->searches.stack.count || machine->next == AMNO_PROCEED;
}

size_t amno_outer_nets(const amno_machine *machine, amno_choice *newest) {
    const size_t choices = outer_choices(machine);
    // An inner search that has just run out has taken its barrier off, and that is the current net.
    if (machine->searches.stack.count && choices < amno_choice_count(machine))
        *newest = machine->choices[choices + 1];
    else if (machine->next == AMNO_PROCEED)
        *newest = (amno_choice){machine->top, machine->trail.count, machine->frame};
    else
        *newest = *machine->choice;
    if (!has_current_net(machine)) return choices;
    // No net would begin such a generator again.
    if (amno_kind_of_frame(newest->frame) != AMNO_FRAME_FIXPOINT || amno_frame_parent(newest->frame))
        return choices + 1;
    *newest = machine->choices[choices];
    return choices;
}

// A Closure's visited set is large, and would be no easier to extend elsewhere.
static bool extends_visited_set(amno_value frame) {
    const amno_value goal = amno_first_goal_of(frame);
    return goal != AMNO_ABSENT && amno_goal_operation(goal) == AMNO_RESUME_VISITED_SET;
}

// A slot of a frame, and what it holds in each half of the frame's alternatives.
typedef struct {
    amno_value *slot;
    amno_value value;
} setting;

typedef struct {
    size_t place;
    setting given, kept; // without slots if the choice goes whole
} share;

static share share_of(const amno_machine *machine, size_t place, size_t most_bytes) {
    const amno_value frame = machine->choices[place].frame;
    const amno_instruction *code = amno_frame_code(frame);
    amno_value *slots = amno_frame_slots(frame);
    if (code->frame_kind == AMNO_FRAME_RANGE && amno_is_small(slots[0] | slots[1])) {
        const int64_t low = amno_number(slots[0]), high = amno_number(slots[1]), middle = low + (high - low) / 2;
        if (low < high) return (share){place, {&slots[0], amno_small(middle + 1)}, {&slots[1], amno_small(middle)}};
    } else if (code->frame_kind == AMNO_FRAME_ROWS) {
        amno_value *span = &slots[code->site->callee->parameter_count];
        const uint32_t from = amno_span_from(*span), to = amno_span_to(*span), middle = from + (to - from) / 2;
        // Rows found through an index are few, and are spread over the whole span.
        if (from < middle && !span[1])
            return (share){place, {span, amno_span(middle, to)}, {span, amno_span(from, middle)}};
    } else if (code->frame_kind == AMNO_FRAME_SCAN && !slots[AMNO_SCAN_CHAINS]) {
        // These rows travel in the bundle.
        const amno_row_list *list = amno_address(slots[AMNO_SCAN_LIST], 0);
        const size_t half = (size_t)amno_number(slots[AMNO_SCAN_END] - slots[AMNO_SCAN_AT]) / 2;
        const size_t most = 1 + most_bytes / (BYTES_FOR_A_CELL * ((size_t)list->width + 1));
        const amno_value middle = slots[AMNO_SCAN_END] - amno_small((int64_t)(half < most ? half : most));
        if (half) return (share){place, {&slots[AMNO_SCAN_AT], middle}, {&slots[AMNO_SCAN_END], middle}};
    }
    return (share){.place = place};
}

// The members of a range or table beyond the first.
static uint64_t more_in(const amno_machine *machine, size_t place) {
    const share halves = share_of(machine, place, SIZE_MAX);
    if (!halves.given.slot) return 0;
    const amno_value first = *halves.given.slot, last = *halves.kept.slot;
    if (amno_kind_of_frame(machine->choices[place].frame) == AMNO_FRAME_SCAN)
        return (uint64_t)amno_number(last - first) - 1;
    if (halves.given.slot == halves.kept.slot) return amno_span_to(first) - amno_span_from(first) - 1;
    return (uint64_t)(amno_number(last) - amno_number(first));
}

// Only the oldest choice is looked into, which keeps this cheap; that is where a search has its long range.
uint64_t amno_spare(const amno_machine *machine) {
    const size_t choices = outer_choices(machine),
                 all = choices + has_current_net(machine) + machine->pool.bundles.count;
    if (all == 0 || machine->next == AMNO_STOPPED || machine->fork_task.is_on) return 0;
    return all - 1 + (choices ? more_in(machine, 1) : 0);
}

static void exchange(setting *change) {
    if (!change->slot) return;
    const amno_value old = *change->slot;
    *change->slot = change->value;
    change->value = old;
}

static void remove_given(amno_machine *machine, share *shares, size_t count) {
    const size_t last = amno_choice_count(machine), old = (size_t)(machine->old_choice - machine->choices);
    size_t removed = 0;
    for (size_t place = shares[0].place, next = 0; place <= last; place++) {
        share *shared = next < count && shares[next].place == place ? &shares[next++] : NULL;
        if (shared) exchange(&shared->kept);
        if (shared && !shared->kept.slot) {
            removed++;
            machine->old_choice -= place <= old;
        } else {
            machine->choices[place - removed] = machine->choices[place];
        }
    }
    machine->choice -= removed;
    for (size_t i = 0; i < machine->searches.stack.count; i++) machine->searches.stack.items[i].barrier -= removed;
    amno_reset_guard(machine);
}

// Every second choice goes. In a tree that narrows, the older half would be all but a sliver of the work.
static size_t give_choices(amno_machine *machine, size_t most_bytes, netfmt_buffer *out) {
    // With no current net the newest choice stays, but a range that is the only one can still be halved.
    const size_t choices = outer_choices(machine), available = choices - (!has_current_net(machine) && choices > 1);
    const size_t wanted = (available + 1) / 2 < most_bytes ? (available + 1) / 2 : most_bytes;
    share *shares = netfmt_reallocate(NULL, wanted, sizeof *shares);
    amno_choice *nets = netfmt_reallocate(NULL, wanted, sizeof *nets);
    size_t count = 0, given = 0;
    for (size_t place = 1; place <= available && count < wanted; place++) {
        if (extends_visited_set(machine->choices[place].frame)) continue;
        nets[count] = machine->choices[place];
        // Half of a short range takes as many bytes as all of it, and the choices between are left anyway.
        const bool is_halved = count == 0 || more_in(machine, place) >= available;
        shares[count++] = is_halved ? share_of(machine, place, most_bytes) : (share){.place = place};
        place++;
    }
    if (count && (machine->trail.count - nets[0].trail + available) / TRAIL_ENTRIES_FOR_A_BYTE < most_bytes) {
        for (size_t i = 0; i < count; i++) exchange(&shares[i].given);
        given = amno_pack(machine, nets, count, most_bytes, out);
        for (size_t i = 0; i < count; i++) exchange(&shares[i].given);
    }
    if (given) remove_given(machine, shares, given);
    free(shares);
    free(nets);
    return given;
}

bool amno_split(amno_machine *machine, bool at_any_cost, netfmt_buffer *out) {
    if (amno_spare(machine) == 0) return false;
    if (machine->pool.bundles.count) {
        const netfmt_buffer bundle = amno_take_pooled(machine, machine->pool.bundles.count / 2);
        machine->statistics.nets_packed += amno_summarize(netfmt_bytes_of(&bundle)).nets;
        netfmt_put(out, bundle.items, bundle.count);
        free(bundle.items);
        return true;
    }
    const uint64_t now = machine->statistics.substitutions, work = now - machine->pool.last_split_at;
    if (!at_any_cost && now < machine->pool.next_split_at) return false;
    size_t earned = work / AMNO_SPLIT_BYTE_PRICE;
    while (earned > FREE_BYTES && !amno_can_afford(machine, earned * MEMORY_FOR_A_BYTE)) earned /= 2;
    const size_t given = give_choices(machine, at_any_cost ? SIZE_MAX : FREE_BYTES + earned, out);
    machine->statistics.nets_packed += given;
    // A try that fails is not repeated until twice as much may be spent, so failures cost no more than a success.
    if (given)
        machine->pool.last_split_at = now;
    else
        machine->pool.next_split_at = now + work + FREE_BYTES;
    return given > 0;
}

void amno_stream(amno_machine *machine, amno_sink sink) {
    for (size_t i = 0; i < machine->pool.bundles.count; i++)
        sink.take(sink.context, netfmt_bytes_of(&machine->pool.bundles.items[i].bundle), true);
    amno_stream_all(machine, sink);
}

typedef struct {
    netfmt_buffer bundle, *out;
} gathering;

static void gather(void *context, netfmt_bytes piece, bool is_last) {
    gathering *saved = context;
    netfmt_put(&saved->bundle, piece.data, piece.length);
    if (!is_last) return;
    netfmt_put_bytes(saved->out, netfmt_bytes_of(&saved->bundle));
    saved->bundle.count = 0;
}

void amno_save(amno_machine *machine, netfmt_buffer *out) {
    gathering saved = {.out = out};
    amno_stream(machine, (amno_sink){gather, &saved});
    free(saved.bundle.items);
}

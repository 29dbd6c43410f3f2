// Giving work away: outer nets, or a share of an inner search.
#include "amno/core/prices.h"
#include "amno/memo/fixpoint.h"
#include "amno/memo/scan.h"
#include "amno/operations/find_net.h"
#include "amno/search/verdict.h"
#include "amno/share/pack.h"
#include "amno/share/turn.h"

#include <stdlib.h>

// A split may write this many bytes, and one more for every few substitutions since the last.
enum { FREE_BYTES = 8192, BYTES_FOR_A_CELL = 16, TRAIL_ENTRIES_FOR_A_BYTE = 8 };
// What the packer's tables may take.
enum { MEMORY_FOR_A_BYTE = 32 };

// An inner search is shared once it has lasted for some round trips of a letter. Only the outermost few are looked at.
enum { SHARED_AFTER = 1 << 17, MOST_LEVELS_TRIED = 8 };

// The choices of one search, without those of the searches inside it.
typedef struct {
    size_t depth;        // the searches around them; zero for the outer nets
    size_t below, count; // they follow choices[below]
    bool has_current;    // some net of theirs is under way
} level;

static level level_at(const amno_machine *machine, size_t depth) {
    const amno_searches *searches = &machine->searches;
    const size_t below = depth ? searches->stack.items[depth - 1].barrier : 0;
    const bool has_inner = depth < searches->stack.count;
    const size_t last = has_inner ? searches->stack.items[depth].barrier - 1 : amno_choice_count(machine);
    return (level){depth, below, last > below ? last - below : 0, has_inner || machine->next == AMNO_PROCEED};
}

size_t amno_outer_nets(const amno_machine *machine, amno_choice *newest) {
    const level outer = level_at(machine, 0);
    // An inner search that has just run out has taken its barrier off, and that is the current net.
    if (machine->searches.stack.count && outer.count < amno_choice_count(machine))
        *newest = machine->choices[outer.count + 1];
    else if (machine->next == AMNO_PROCEED)
        *newest = (amno_choice){machine->top, machine->trail.count, machine->frame};
    else
        *newest = *machine->choice;
    return outer.count + outer.has_current;
}

bool amno_may_wait_for_others(const amno_machine *machine) {
    return machine->station && !machine->part && !machine->fork_task.is_on && !machine->program->options.trace &&
           (machine->program->options.search == AMNO_DEPTH || amno_does_share(machine) ||
            level_at(machine, 0).count + machine->pool.bundles.count == 0);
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
} gift;

static gift gift_of(const amno_machine *machine, size_t place, size_t most_bytes) {
    const amno_value frame = machine->choices[place].frame;
    const amno_instruction *code = amno_frame_code(frame);
    amno_value *slots = amno_frame_slots(frame);
    if (code->frame_kind == AMNO_FRAME_RANGE && amno_is_small(slots[0] | slots[1])) {
        const int64_t low = amno_number(slots[0]), high = amno_number(slots[1]), middle = low + (high - low) / 2;
        if (low < high) return (gift){place, {&slots[0], amno_small(middle + 1)}, {&slots[1], amno_small(middle)}};
    } else if (code->frame_kind == AMNO_FRAME_ROWS) {
        amno_value *span = &slots[code->site->callee->parameter_count];
        const uint32_t from = amno_span_from(*span), to = amno_span_to(*span), middle = from + (to - from) / 2;
        // Rows found through an index are few, and are spread over the whole span.
        if (from < middle && !span[1])
            return (gift){place, {span, amno_span(middle, to)}, {span, amno_span(from, middle)}};
    } else if (code->frame_kind == AMNO_FRAME_SCAN && !slots[AMNO_SCAN_CHAINS]) {
        // These rows travel in the bundle.
        const amno_row_list *list = amno_address(slots[AMNO_SCAN_LIST], 0);
        const size_t half = (size_t)amno_number(slots[AMNO_SCAN_END] - slots[AMNO_SCAN_AT]) / 2;
        const size_t most = 1 + most_bytes / (BYTES_FOR_A_CELL * ((size_t)list->width + 1));
        const amno_value middle = slots[AMNO_SCAN_END] - amno_small((int64_t)(half < most ? half : most));
        if (half) return (gift){place, {&slots[AMNO_SCAN_AT], middle}, {&slots[AMNO_SCAN_END], middle}};
    }
    return (gift){.place = place};
}

// The members of a range or table beyond the first.
static uint64_t more_in(const amno_machine *machine, size_t place) {
    const gift halves = gift_of(machine, place, SIZE_MAX);
    if (!halves.given.slot) return 0;
    const amno_value first = *halves.given.slot, last = *halves.kept.slot;
    if (amno_kind_of_frame(machine->choices[place].frame) == AMNO_FRAME_SCAN)
        return (uint64_t)amno_number(last - first) - 1;
    if (halves.given.slot == halves.kept.slot) return amno_span_to(first) - amno_span_from(first) - 1;
    return (uint64_t)(amno_number(last) - amno_number(first));
}

// Only the oldest choice is looked into, which keeps this cheap; that is where a search has its long range.
static uint64_t spare_at(const amno_machine *machine, level at) {
    return at.count ? at.count - 1 + at.has_current + more_in(machine, at.below + 1) : 0;
}

static uint64_t spare_outside(const amno_machine *machine) {
    const level outer = level_at(machine, 0);
    const size_t pooled = machine->pool.bundles.count;
    return spare_at(machine, outer) + pooled - (pooled && outer.count + outer.has_current + !!machine->part == 0);
}

// The first beyond this one that has choices; or else the innermost.
static level next_level(const amno_machine *machine, level after) {
    size_t low = after.depth + 1, high = machine->searches.stack.count;
    while (low < high) {
        const level middle = level_at(machine, low + (high - low) / 2);
        if (middle.below + middle.count - middle.depth > after.below + after.count - after.depth)
            high = middle.depth;
        else
            low = middle.depth + 1;
    }
    return level_at(machine, low);
}

// A net that may call what is under way around it has to stay where that is.
static bool may_leave(const amno_machine *machine, const amno_search_state *search) {
    if (search->kind != &amno_generator_search) {
        const amno_value goal = amno_first_goal_of(amno_frame_parent(machine->choices[search->barrier].frame));
        return !search->visited && !amno_relation_of(machine, goal)->cycle_remembers;
    }
    const amno_evaluation *evaluation = machine->searches.evaluation;
    const amno_open_call *open = &evaluation->calls.items[evaluation->generators.items[search->generator].call];
    return !machine->program->relations[open->table->operation].on_cycle;
}

// The outermost inner search that has work to give; one of depth zero if there is none.
static level level_to_share(const amno_machine *machine, bool at_any_cost) {
    const uint64_t now = machine->statistics.substitutions;
    if (machine->searches.stack.count == 0 || now < machine->searches.shares_from || !amno_may_wait_for_others(machine))
        return (level){0};
    level at = level_at(machine, 0);
    for (uint32_t tries = 0; tries < MOST_LEVELS_TRIED && at.depth < machine->searches.stack.count; tries++) {
        at = next_level(machine, at);
        const amno_search_state *search = &machine->searches.stack.items[at.depth - 1];
        if (!at_any_cost && !search->scope && now - search->began < SHARED_AFTER) break;
        if (spare_at(machine, at) && may_leave(machine, search)) return at;
    }
    return (level){0};
}

static bool is_stuck(const amno_machine *machine) {
    return machine->next == AMNO_STOPPED || machine->fork_task.is_on || machine->searches.is_blocked;
}

// Its outer nets would most likely only come to wait for the same call.
static bool is_awaited(const amno_machine *machine) {
    return machine->searches.evaluation && atomic_load(&machine->searches.evaluation->awaiter_count) > 0;
}

uint64_t amno_spare(const amno_machine *machine) {
    if (is_stuck(machine)) return 0;
    const level inner = level_to_share(machine, false);
    return (is_awaited(machine) ? 0 : spare_outside(machine)) + (inner.depth ? spare_at(machine, inner) : 0) +
           machine->searches.may_partition;
}

static void exchange(setting *change) {
    if (!change->slot) return;
    const amno_value old = *change->slot;
    *change->slot = change->value;
    change->value = old;
}

static void remove_given(amno_machine *machine, level at, gift *gifts, size_t count) {
    const size_t last = amno_choice_count(machine), old = (size_t)(machine->old_choice - machine->choices);
    size_t removed = 0;
    for (size_t place = gifts[0].place, next = 0; place <= last; place++) {
        gift *shared = next < count && gifts[next].place == place ? &gifts[next++] : NULL;
        if (shared) exchange(&shared->kept);
        if (shared && !shared->kept.slot) {
            removed++;
            machine->old_choice -= place <= old;
        } else {
            machine->choices[place - removed] = machine->choices[place];
        }
    }
    machine->choice -= removed;
    for (size_t i = at.depth; i < machine->searches.stack.count; i++)
        machine->searches.stack.items[i].barrier -= removed;
    amno_reset_guard(machine);
}

// Whether one worker might have ended the search at this depth, or one around it, before it got to a later choice.
static bool may_end_early(const amno_machine *machine, size_t depth) {
    for (const amno_search_state *search = machine->searches.stack.items; depth--; search++)
        if (search->kind->take || search->visited) return true;
    return machine->is_speculative;
}

// `nets` begins with a free place, for the barrier. Returns how many of the others have gone.
static size_t pack_share(amno_machine *machine, level at, amno_choice *nets, size_t count, size_t most_bytes,
                         netfmt_buffer *out) {
    amno_search_state *search = &machine->searches.stack.items[at.depth - 1];
    amno_scope owner = {.listener.name = amno_new_name(machine->station), .home = machine->station->setup.number};
    const amno_scope *giver = search->scope ? search->scope : &owner;
    amno_scope taker = {.listener.name = giver->listener.name,
                        .home = giver->home,
                        .weight = giver->weight + 1,
                        .is_share = true,
                        .is_speculative = may_end_early(machine, at.depth)};
    const amno_search_state copy = {.kind = search->kind, .scope = &taker, .undecided = AMNO_ABSENT};
    amno_net_list list = {.older = nets, .last = nets[count], .count = count + 1, .searches = &copy};
    netfmt_buffer memo = {0};
    if (search->kind == &amno_generator_search) {
        memo = amno_pack_calls_apart(machine, search->generator, most_bytes, false);
        list.memo = &memo;
        list.first_call = machine->searches.evaluation->generators.items[search->generator].call;
    }
    nets[0] = machine->choices[at.below];
    const size_t before = out->count,
                 packed = list.memo && !memo.count ? 0 : amno_pack_apart(machine, list, most_bytes, out);
    free(memo.items);
    if (packed < 2) {
        out->count = before;
        return 0;
    }
    if (!search->scope) search->scope = amno_join_scope(machine, owner);
    search->scope->weight++;
    machine->statistics.shares++;
    return packed - 1;
}

// Every second choice goes. In a tree that narrows, the older half would be all but a sliver of the work.
static size_t give_choices(amno_machine *machine, level at, size_t most_bytes, netfmt_buffer *out) {
    // With no current net the newest choice stays, but a range that is the only one can still be halved.
    const size_t available = at.count - (!at.has_current && at.count > 1);
    const size_t wanted = (available + 1) / 2 < most_bytes ? (available + 1) / 2 : most_bytes;
    gift *gifts = netfmt_reallocate(NULL, wanted, sizeof *gifts);
    amno_choice *room = netfmt_reallocate(NULL, wanted + 1, sizeof *room), *nets = room + 1;
    size_t count = 0, given = 0;
    for (size_t place = at.below + 1; place <= at.below + available && count < wanted; place++) {
        if (extends_visited_set(machine->choices[place].frame)) continue;
        nets[count] = machine->choices[place];
        // Half of a short range takes as many bytes as all of it, and the choices between are left anyway.
        const bool is_halved = count == 0 || more_in(machine, place) >= available;
        gifts[count++] = is_halved ? gift_of(machine, place, most_bytes) : (gift){.place = place};
        place++;
    }
    const size_t since = at.depth || count == 0 ? machine->choices[at.below].trail : nets[0].trail;
    if (count && (machine->trail.count - since + available) / TRAIL_ENTRIES_FOR_A_BYTE < most_bytes) {
        for (size_t i = 0; i < count; i++) exchange(&gifts[i].given);
        given = at.depth ? pack_share(machine, at, room, count, most_bytes, out)
                         : amno_pack(machine, nets, count, most_bytes, out);
        for (size_t i = 0; i < count; i++) exchange(&gifts[i].given);
    }
    if (given) remove_given(machine, at, gifts, given);
    free(gifts);
    free(room);
    return given;
}

static size_t give_some(amno_machine *machine, bool at_any_cost, size_t most_bytes, netfmt_buffer *out) {
    const level outer = level_at(machine, 0), inner = level_to_share(machine, at_any_cost);
    // A test would otherwise seldom get to an inner search.
    const bool skips = is_awaited(machine) || (at_any_cost && inner.depth && machine->statistics.substitutions % 2);
    const size_t given = !skips && spare_at(machine, outer) ? give_choices(machine, outer, most_bytes, out) : 0;
    return given || inner.depth == 0 ? given : give_choices(machine, inner, most_bytes, out);
}

bool amno_split(amno_machine *machine, bool at_any_cost, netfmt_buffer *out) {
    if (is_stuck(machine)) return false;
    if (machine->pool.bundles.count && spare_outside(machine)) {
        const netfmt_buffer bundle = amno_take_pooled(machine, machine->pool.bundles.count / 2);
        machine->statistics.nets_packed += amno_summarize(netfmt_bytes_of(&bundle)).nets;
        netfmt_put(out, bundle.items, bundle.count);
        free(bundle.items);
        return true;
    }
    const uint64_t now = machine->statistics.substitutions, work = now - machine->pool.last_split_at;
    machine->searches.should_partition = machine->searches.may_partition;
    if (!at_any_cost && (now < machine->pool.next_split_at || amno_spare(machine) == machine->searches.may_partition))
        return false;
    size_t earned = work / AMNO_SPLIT_BYTE_PRICE;
    while (earned > FREE_BYTES && !amno_can_afford(machine, earned * MEMORY_FOR_A_BYTE)) earned /= 2;
    const size_t given = give_some(machine, at_any_cost, at_any_cost ? SIZE_MAX : FREE_BYTES + earned, out);
    machine->searches.should_partition &= given == 0;
    machine->statistics.nets_packed += given;
    // A try that fails is not repeated until twice as much may be spent, so failures cost no more than a success.
    if (given)
        machine->pool.last_split_at = now;
    else if (!at_any_cost)
        machine->pool.next_split_at = now + work + FREE_BYTES;
    return given > 0;
}

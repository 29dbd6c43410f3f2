// Finding an element to fork. Compiled code does nothing for forks: when one is wanted, the maps of its frames show
// what is pending. The oldest frame comes first, since in a recursion it holds the most work.
#include "amno/share/fork.h"

#include "amno/operations/subst.h"
#include "amno/share/pack.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

#include <stdlib.h>

enum {
    LOOK_COST = 32,
    FORK_COST = 1024, // about what it takes to wake a thread, and to hear back
    COUNTS_APART = 1 << 13,
    MOST_COUNTED = 64, // in one agenda
    // A loop forks its rest again and again, and each fork that waits holds a machine. So a chain this long folds up.
    DEPTH_FOR_A_WORKER = 16,
};

static int64_t credit_of(const amno_machine *machine) {
    return machine->forks.credit + (int64_t)machine->statistics.substitutions;
}

// Looks that make no fork take only half of what forks may spend, or nothing would ever be saved for one.
static void put_off_counting(amno_machine *machine, uint64_t cost) {
    machine->forks.next_count = machine->statistics.substitutions + COUNTS_APART + 2 * (AMNO_FORK_SHARE * cost);
}

static bool can_look(const amno_machine *machine) {
    return machine->next == AMNO_PROCEED && machine->searches.stack.count == 0 && !machine->out_of_memory &&
           !machine->program->options.trace && amno_may_park(machine) &&
           !(machine->fork_task.is_on && machine->fork_task.goes_home);
}

// A parked machine's net stays as it is until a fork returns.
static bool may_look(const amno_machine *machine) {
    return can_look(machine) && credit_of(machine) > machine->forks.least_credit &&
           !(machine->is_parked && machine->forks.is_barren);
}

// What is not recursive is too little work.
static bool is_large(const amno_relation *relation) {
    return relation->kind == AMNO_RULES && relation->recursive;
}

static uint64_t count_pending(const amno_machine *machine, amno_value frame, uint64_t *steps) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->frame_kind != AMNO_FRAME_AGENDA) return code->site && code->site->map->may_fork;
    uint64_t count = 0;
    for (amno_value goals = amno_frame_slots(frame)[0]; goals != AMNO_NIL && count < MOST_COUNTED;
         goals = amno_tail(goals), ++*steps)
        count += is_large(amno_relation_of(machine, amno_head(goals)));
    return count;
}

// Lists, newest first, each frame whose parent may have an element to fork, and returns how many those might be.
// Frames under a choice are left out: the first backtracking would cancel the fork, and the choice can be split off.
static uint64_t list_children(const amno_machine *machine, bool at_any_cost, amno_values *children, uint64_t *steps) {
    uint64_t count = 0;
    for (amno_value child = machine->frame, frame = amno_frame_parent(child);
         frame && amno_frame_cells(frame) >= machine->choice->top; child = frame, frame = amno_frame_parent(frame)) {
        const uint64_t pending = count_pending(machine, frame, steps);
        if (pending || (at_any_cost && amno_frame_code(frame)->site)) NETFMT_PUSH(*children, child);
        count += pending;
        ++*steps;
    }
    return count;
}

// It may collect.
static void read_results(amno_machine *machine) {
    amno_value *rest = &machine->roots[AMNO_ROOT_KEPT];
    for (*rest = *amno_fork_notes(machine); *rest != AMNO_NIL; *rest = amno_tail(*rest)) {
        const amno_fork_entry *entry = amno_entry_in(machine, amno_head(*rest));
        if (!entry || entry->id || amno_children(amno_head(*rest))[AMNO_NOTE_VALUES] != AMNO_NIL) continue;
        const amno_fork_message fork_message = amno_read_fork_message(netfmt_bytes_of(&entry->fork_message));
        if (fork_message.state != AMNO_FINISHED) continue;
        amno_reserve(machine, amno_cells_for_result(fork_message.bundle));
        amno_value *note = amno_children(amno_head(*rest));
        amno_store(machine, note + AMNO_NOTE_VALUES,
                   amno_unpack_outputs(machine, fork_message.bundle, note[AMNO_NOTE_GOAL]));
    }
    amno_reserve(machine, 0);
}

// Under a trial: hides the goals that need no fork, and lets others see the results that are back. Compiled code that
// is under way may own those points, so they are never bound in earnest before their goal's turn.
static uint64_t assume_results(amno_machine *machine) {
    uint64_t steps = 0;
    for (amno_value rest = *amno_fork_notes(machine); rest != AMNO_NIL; rest = amno_tail(rest), steps++) {
        const amno_fork_entry *entry = amno_entry_in(machine, amno_head(rest));
        const amno_value *note = amno_children(amno_head(rest)), goal = note[AMNO_NOTE_GOAL];
        if (entry && !entry->id &&
            amno_read_fork_message(netfmt_bytes_of(&entry->fork_message)).state == AMNO_UNFINISHED)
            continue;
        amno_store(machine, amno_cells(goal) + AMNO_GOAL_SPAN, amno_span(1, 1));
        if (!entry || note[AMNO_NOTE_VALUES] == AMNO_NIL) continue;
        const amno_value *outputs = amno_goal_points(goal) + amno_relation_of(machine, goal)->inputs;
        for (uint32_t i = 0; i < amno_child_count(note[AMNO_NOTE_VALUES]); i++, steps++)
            if (amno_is_point(amno_resolve(outputs[i])))
                amno_unify(machine, outputs[i], amno_children(note[AMNO_NOTE_VALUES])[i]);
    }
    return steps;
}

// Packing is the last test: a term that a call is still filling may already promise to be known.
static bool seems_ready(amno_machine *machine, amno_value goal, bool at_any_cost) {
    const amno_relation *relation = amno_relation_of(machine, goal);
    const amno_value *points = amno_goal_points(goal);
    if (amno_goal_span(goal) || !(at_any_cost ? relation->kind == AMNO_RULES : is_large(relation))) return false;
    for (uint32_t i = 0; i < relation->inputs; i++)
        if (amno_is_plainly_unknown(machine, amno_resolve(points[i]))) return false;
    if (amno_bound_outputs(machine, goal) == UINT64_MAX) return false;
    NETFMT_RESERVE(machine->scratch.modes, relation->count + 1);
    for (uint32_t i = 0; i < relation->count; i++)
        machine->scratch.modes.items[i] = amno_is_point(amno_resolve(points[i])) ? AMNO_MODE_HOLE : AMNO_MODE_KNOWN;
    return amno_direction_for(machine->program, amno_goal_operation(goal), machine->scratch.modes.items)->determinate;
}

typedef struct {
    bool at_any_cost, only_counts, is_too_long;
    size_t most_bytes;
    uint64_t pending, steps, bound;
    amno_value child; // the goal is in its parent
    uint32_t place;
    netfmt_buffer bundle; // empty if the goal is back unfinished
} look;

static amno_value goals_of(amno_machine *machine, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->frame_kind == AMNO_FRAME_AGENDA) return amno_frame_slots(frame)[0];
    return amno_instantiate_map(machine, code->site->map, amno_frame_slots(frame), 0, &machine->top);
}

static bool find_among(amno_machine *machine, amno_value goals, look *found) {
    for (found->place = 0; goals != AMNO_NIL; goals = amno_tail(goals), found->place++, found->steps++) {
        const amno_value goal = amno_head(goals);
        if (!seems_ready(machine, goal, found->at_any_cost)) continue;
        if (found->only_counts) return true;
        found->bundle.count = 0;
        found->bound = amno_bound_outputs(machine, goal);
        if (amno_entry_of_goal(machine, goal)) return true;
        const amno_encoding outcome = amno_pack_fork(machine, goal, found->most_bytes, &found->bundle);
        found->steps += AMNO_FORK_BYTE_PRICE * found->bundle.count;
        found->is_too_long = outcome == AMNO_TOO_LONG;
        if (outcome == AMNO_ENCODED) return true;
        if (found->steps > AMNO_FORK_BYTE_PRICE * found->most_bytes) return false;
    }
    return false;
}

// It may collect.
static bool find(amno_machine *machine, look *found) {
    amno_sweep_forks(machine);
    read_results(machine);
    amno_values children = {0};
    uint64_t listing = LOOK_COST;
    found->pending = list_children(machine, found->at_any_cost, &children, &listing);
    const amno_trial trial = amno_begin_trial(machine);
    if (children.count) found->steps = assume_results(machine);
    bool has_found = false;
    while (children.count && !has_found && found->steps <= AMNO_FORK_BYTE_PRICE * found->most_bytes) {
        found->child = children.items[--children.count];
        const amno_trial instance = amno_begin_trial(machine);
        has_found = find_among(machine, goals_of(machine, amno_frame_parent(found->child)), found);
        amno_end_trial(machine, &instance);
    }
    amno_end_trial(machine, &trial);
    free(children.items);
    found->steps += listing;
    amno_spend_on_forks(&machine->forks, found->steps);
    machine->statistics.look_bytes += found->steps / AMNO_FORK_BYTE_PRICE - (has_found ? found->bundle.count : 0);
    return has_found;
}

static size_t affordable_bytes(const amno_machine *machine) {
    return AMNO_FORK_FREE_BYTES + (size_t)credit_of(machine) / AMNO_FORK_SHARE / AMNO_FORK_BYTE_PRICE;
}

// Nothing is offered unless some element is ready: a rank that refuses what it has offered is asked ever more rarely.
uint64_t amno_spare_forks(amno_machine *machine) {
    amno_forks *forks = &machine->forks;
    if (!may_look(machine)) return 0;
    if (machine->statistics.substitutions >= forks->next_count || (machine->is_parked && forks->counted == 0)) {
        look found = {.only_counts = true, .most_bytes = affordable_bytes(machine)};
        forks->counted = find(machine, &found) ? found.pending : 0;
        put_off_counting(machine, found.steps);
        forks->is_barren = forks->counted == 0;
    }
    return forks->counted;
}

static amno_value frame_of_points(amno_machine *machine, const amno_instruction *code, const uint32_t *points,
                                  uint32_t count, amno_value parent) {
    if (count == 0) return parent;
    const amno_value record = amno_new_record(&machine->top, count);
    for (uint32_t i = 0; i < count; i++) amno_children(record)[i] = machine->scratch.instance.items[points[i]];
    const amno_value frame = amno_new_frame(&machine->top, code, parent);
    amno_frame_slots(frame)[0] = record;
    return frame;
}

// Hands the rest of the child's parent to the stepper, which knows of forks, and returns its goals.
static amno_value open_parent(amno_machine *machine, amno_value child) {
    amno_value frame = amno_frame_parent(child);
    const amno_value goals = goals_of(machine, frame);
    if (amno_kind_of_frame(frame) == AMNO_FRAME_AGENDA) return goals;
    const amno_net *map = amno_frame_code(frame)->site->map;
    frame = frame_of_points(machine, &amno_descriptors[AMNO_FRAME_YIELD], map->head, map->head_count,
                            amno_frame_parent(frame));
    frame = amno_new_agenda(&machine->top, frame, goals, AMNO_NOT_NORMALIZED);
    frame = frame_of_points(machine, &amno_descriptors[AMNO_FRAME_RECEIVE], map->received, map->received_count, frame);
    amno_store(machine, amno_frame_cells(child) + AMNO_FRAME_PARENT, frame);
    return goals;
}

static void send(amno_machine *machine, uint64_t id, const look *found, netfmt_buffer *out) {
    amno_value goals = open_parent(machine, found->child);
    for (uint32_t i = 0; i < found->place; i++) goals = amno_tail(goals);
    amno_fork_message fork_message = {.bound = found->bound, .bundle = netfmt_bytes_of(&found->bundle)};
    amno_fork_entry *entry = amno_entry_of_goal(machine, amno_head(goals));
    if (entry)
        fork_message = amno_read_fork_message(netfmt_bytes_of(&entry->fork_message));
    else
        entry = amno_note_fork(machine, amno_head(goals));
    entry->id = id;
    entry->bound = fork_message.bound;
    entry->cost = FORK_COST + found->steps;
    machine->forks.away++;
    amno_spend_on_forks(&machine->forks, FORK_COST);
    fork_message.depth = machine->fork_task.is_on ? machine->fork_task.depth + 1 : 1;
    // If each took half, n forks side by side would need a credit of 2^n.
    fork_message.credit = credit_of(machine) > 0 ? (uint64_t)credit_of(machine) / (1 + machine->forks.away) : 0;
    fork_message.work = 0;
    entry->lent = fork_message.credit;
    machine->forks.credit -= (int64_t)fork_message.credit;
    amno_put_fork_message(&fork_message, out);
    amno_drop_fork_message(machine, entry);
}

bool amno_fork(amno_machine *machine, uint64_t id, bool at_any_cost, netfmt_buffer *out) {
    if (!(at_any_cost ? can_look(machine) : may_look(machine))) return false;
    amno_forks *forks = &machine->forks;
    const int64_t credit = credit_of(machine);
    look found = {.at_any_cost = at_any_cost,
                  .most_bytes = at_any_cost ? SIZE_MAX / AMNO_FORK_BYTE_PRICE : affordable_bytes(machine)};
    bool has_found = find(machine, &found);
    // A try that runs out of bytes is not repeated until twice as many may be spent.
    forks->least_credit = found.is_too_long && credit > 0 ? 2 * credit : 0;
    if (has_found && machine->fork_task.is_on &&
        machine->fork_task.depth > 2 + (uint64_t)DEPTH_FOR_A_WORKER * machine->program->options.workers) {
        machine->fork_task.goes_home = machine->fork_task.is_too_deep = true;
        has_found = false;
    }
    if (has_found) send(machine, id, &found, out);
    forks->is_barren = !has_found;
    forks->counted = forks->next_count = 0;
    if (!has_found) put_off_counting(machine, found.steps);
    free(found.bundle.items);
    return has_found;
}

#include "amno/errors/probe.h"

#include "amno/operations/normalize.h"
#include "amno/operations/subst.h"
#include "amno/term/box.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

#include <stdlib.h>

enum {
    // A probe's fuel; its copy takes up to a few cells for each unit.
    FIRST_EFFORT = 1 << 6,
    EFFORT_GROWTH = 16,
    LAST_EFFORT = 1 << 18,
    TIRED_EFFORT = 1 << 10,    // where even the last was not enough, so that each of many rows does not pay for it
    THOROUGH_EFFORT = 1 << 14, // where nothing may be wrong, so that the copy stays small
    CELLS_FOR_A_UNIT = 8,
    CELLS_FOR_A_FRAME = 128, // a generous guess
    DEEPEST_PROBE = 3,       // an inner search in a probe may have type errors of its own
};

typedef struct {
    int64_t effort;
    bool is_outermost_first;
    bool tries_domains; // as ranges, before all else
} attempt;

typedef struct {
    const amno_machine *original;
    amno_machine *probe;
    int64_t cells_left;
    bool is_partial;
    amno_hash_map copies; // of unbound points, compounds and boxes
    amno_values owed;     // new points, each followed by the term that it is still to be bound to
    amno_values goals, results, slots;
} copier;

static bool take_cells(copier *copy, size_t cells) {
    const bool fits = (int64_t)cells <= copy->cells_left;
    if (fits) copy->cells_left -= (int64_t)cells;
    copy->is_partial |= !fits;
    return fits;
}

static bool is_the_programs(const copier *copy, amno_value value) {
    if (amno_is_box(value)) return !amno_box_of(value)->owned;
    return amno_is_immediate(value) || amno_cells(value) < copy->original->heap.base ||
           amno_cells(value) >= copy->original->heap.end;
}

// It takes a cell at most. No promise is copied, since a call under way may have made some that it has not yet kept.
static amno_value stand_in(copier *copy, amno_value value) {
    value = amno_resolve(value);
    if (is_the_programs(copy, value)) return value;
    uint64_t *known = amno_hash_slot(&copy->copies, amno_is_compound(value) ? value & ~(amno_value)AMNO_KNOWN : value);
    if (*known) return *known;
    *known = amno_new_point(&copy->probe->top);
    if (!amno_is_point(value)) {
        NETFMT_PUSH(copy->owed, *known);
        NETFMT_PUSH(copy->owed, value);
    }
    return *known;
}

// Breadth first, so that a long list does not crowd out the values beside it.
static void copy_terms(copier *copy) {
    for (size_t i = 0; i < copy->owed.count; i += 2) {
        amno_value *cell = amno_cell_of(copy->owed.items[i]);
        const amno_value term = copy->owed.items[i + 1];
        if (amno_is_box(term)) {
            if (take_cells(copy, amno_box_of(term)->length / sizeof(amno_value)))
                *cell = amno_copy_box(copy->probe, amno_box_of(term));
        } else if (take_cells(copy, 1 + 2 * (size_t)amno_child_count(term))) {
            *cell = amno_new_compound(&copy->probe->top, amno_header_of(term));
            for (uint32_t child = 0; child < amno_child_count(term); child++)
                amno_children(*cell)[child] = stand_in(copy, amno_children(term)[child]);
        }
    }
}

// A goal's cells include the link that lists it.
static size_t cells_of_goal(uint32_t points) {
    return AMNO_GOAL_POINTS + 2 * (size_t)points + 2;
}

static bool copy_goal(copier *copy, amno_value goal) {
    const uint32_t count = amno_goal_count(goal), operation = amno_goal_operation(goal);
    if (operation == AMNO_RESUME_VISITED_SET) return true;
    if (!take_cells(copy, cells_of_goal(count))) return false;
    const amno_value twin = amno_new_goal(&copy->probe->top, operation, count, amno_goal_position(goal));
    amno_cells(twin)[AMNO_GOAL_SPAN] = amno_goal_span(goal);
    for (uint32_t i = 0; i < count; i++) amno_goal_points(twin)[i] = stand_in(copy, amno_goal_points(goal)[i]);
    NETFMT_PUSH(copy->goals, twin);
    return true;
}

// Equates a point with the result at this place of the frame before.
static void receive(copier *copy, uint32_t place, amno_value point) {
    if (place >= copy->results.count) return;
    const amno_value goal = amno_new_goal(&copy->probe->top, AMNO_EQUALITY, 2, 0);
    amno_goal_points(goal)[0] = point;
    amno_goal_points(goal)[1] = copy->results.items[place];
    NETFMT_PUSH(copy->goals, goal);
}

static bool copy_compiled_frame(copier *copy, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    const amno_net *map = code->site->map;
    if (!take_cells(copy, 1 + code->count + map->words + 2 * (size_t)map->element_count +
                              map->received_count * cells_of_goal(2)))
        return false;
    copy->slots.count = 0;
    for (uint32_t i = 0; i < code->count; i++) NETFMT_PUSH(copy->slots, stand_in(copy, amno_frame_slots(frame)[i]));
    amno_value goals = amno_instantiate_map(copy->probe, map, copy->slots.items, code->site->span, &copy->probe->top);
    const amno_value *points = copy->probe->scratch.instance.items;
    for (uint32_t i = 0; i < map->received_count; i++) receive(copy, i, points[map->received[i]]);
    for (; goals != AMNO_NIL; goals = amno_tail(goals)) NETFMT_PUSH(copy->goals, amno_head(goals));
    copy->results.count = 0;
    for (uint32_t i = 0; i < map->head_count; i++) NETFMT_PUSH(copy->results, points[map->head[i]]);
    return true;
}

// False where the copy ends.
static bool copy_frame(copier *copy, amno_value frame) {
    const amno_instruction *code = amno_frame_code(frame);
    if (code->site) return copy_compiled_frame(copy, frame);
    const amno_value contents = amno_frame_slots(frame)[0];
    if (code->frame_kind == AMNO_FRAME_AGENDA) {
        for (amno_value goals = contents; goals != AMNO_NIL; goals = amno_tail(goals))
            if (!copy_goal(copy, amno_head(goals))) return false;
        return take_cells(copy, 1);
    }
    const bool yields = code->frame_kind == AMNO_FRAME_YIELD;
    if ((!yields && code->frame_kind != AMNO_FRAME_RECEIVE) ||
        !take_cells(copy, amno_child_count(contents) * cells_of_goal(2)))
        return false;
    if (yields) copy->results.count = 0;
    for (uint32_t i = 0; i < amno_child_count(contents); i++) {
        const amno_value point = stand_in(copy, amno_children(contents)[i]);
        if (yields)
            NETFMT_PUSH(copy->results, point);
        else
            receive(copy, i, point);
    }
    return true;
}

// Not those of the nets around an inner search: its result may be kept, and serve others.
static void copy_newest_waiters(copier *copy, amno_value ring) {
    const amno_value *oldest = amno_start_of_search(copy->original);
    amno_value waiter = amno_next_waiter(ring);
    while (waiter != ring && amno_cells(waiter) >= oldest && copy_goal(copy, amno_waiter_goal(waiter)))
        waiter = amno_next_waiter(waiter);
}

static void copy_oldest_waiters(copier *copy, amno_machine *machine, int64_t cells) {
    amno_values waiters = {0};
    amno_list_waiters(machine, AMNO_ROOT_BLOCKED, &waiters);
    amno_note_steps(machine, waiters.count);
    copy->cells_left += cells;
    for (size_t i = 0; i < waiters.count && copy_goal(copy, amno_waiter_goal(waiters.items[i]));) i++;
    free(waiters.items);
}

static bool has_goals(amno_value frame) {
    const amno_frame_kind kind = amno_kind_of_frame(frame);
    return amno_frame_code(frame)->site || kind == AMNO_FRAME_AGENDA || kind == AMNO_FRAME_YIELD ||
           kind == AMNO_FRAME_RECEIVE;
}

// Leaves out the middle of a deep recursion: what would stop it may lie in the frames that it began from.
static void copy_outermost(copier *copy, amno_machine *machine, amno_value frame, int64_t cells) {
    amno_value ahead = frame;
    for (int64_t lead = 0; has_goals(ahead); ahead = amno_frame_parent(ahead)) {
        if (lead++ > cells / CELLS_FOR_A_FRAME) frame = amno_frame_parent(frame);
        amno_note_steps(machine, 1);
    }
    copy->cells_left += cells;
    copy->results.count = 0;
    while (copy_frame(copy, frame)) frame = amno_frame_parent(frame);
}

// Out of its turn, Number would make a text of its own where another call was to give one.
static bool needs_its_turn(amno_machine *probe, amno_value goal) {
    const amno_relation *relation = amno_relation_of(probe, goal);
    if (!relation->keeps_turn && amno_goal_operation(goal) != NETFMT_NUMBER) return false;
    for (uint32_t i = 0; i < relation->inputs; i++)
        if (!amno_is_known(probe, amno_goal_points(goal)[i])) return true;
    return false;
}

static amno_value list_goals(const copier *copy, attempt how) {
    amno_value goals = AMNO_NIL;
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < copy->goals.count; i++) {
            const amno_value goal = copy->goals.items[how.is_outermost_first ? i : copy->goals.count - 1 - i];
            const bool is_tried = how.tries_domains && amno_goal_operation(goal) == NETFMT_WITHIN;
            if (is_tried != pass || (how.tries_domains && needs_its_turn(copy->probe, goal))) continue;
            if (is_tried) *amno_cells(goal) = AMNO_HEADER(AMNO_GOAL, NETFMT_RANGE, amno_child_count(goal));
            goals = amno_new_list(&copy->probe->top, goal, goals);
        }
    }
    return goals;
}

// Makes the copy the probe's net, with all goals in one agenda, and tells whether it is whole.
static bool copy_net(amno_machine *machine, amno_machine *probe, attempt how) {
    enum { PARTS = 4, OLD_PARTS = 2 }; // frames, two rings, and terms; old frames and waiters
    const int64_t share = how.effort * CELLS_FOR_A_UNIT / PARTS;
    amno_reset_heap(probe, (size_t)((PARTS + OLD_PARTS * how.tries_domains) * share));
    amno_open_rings(probe);
    copier copy = {.original = machine, .probe = probe, .cells_left = share};
    amno_value frame = machine->frame;
    while (copy_frame(&copy, frame)) frame = amno_frame_parent(frame);
    if (how.tries_domains && has_goals(frame)) copy_outermost(&copy, machine, frame, share);
    for (amno_root ring = AMNO_ROOT_BLOCKED; ring <= AMNO_ROOT_EDGES; ring++) {
        copy.cells_left += share;
        copy_newest_waiters(&copy, machine->roots[ring]);
    }
    if (how.tries_domains && copy.is_partial) copy_oldest_waiters(&copy, machine, share);
    copy.cells_left += share;
    copy_terms(&copy);

    const amno_value end = amno_new_frame(&probe->top, &amno_descriptors[AMNO_FRAME_FORK_END], 0);
    amno_frame_slots(end)[0] = AMNO_NIL;
    probe->frame = amno_new_agenda(&probe->top, end, list_goals(&copy, how), AMNO_NOT_NORMALIZED);
    probe->next = AMNO_PROCEED;
    amno_hash_clear(&copy.copies);
    void *const blocks[] = {copy.owed.items, copy.goals.items, copy.results.items, copy.slots.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    return !copy.is_partial;
}

typedef enum { REJECTED, SURVIVES, PART_SURVIVES, OUT_OF_FUEL } verdict;

static verdict run_probe(amno_machine *machine, attempt how) {
    amno_machine *probe = machine->type_errors.probe;
    const bool is_whole = copy_net(machine, probe, how);
    netfmt_buffer warning = {0};
    netfmt_position warned_at = {0};
    int64_t fuel = how.effort;
    probe->type_errors.missed = NULL;
    amno_event event = amno_run(probe, &fuel);
    for (; event.kind == AMNO_WARNING || event.kind == AMNO_TRACE; event = amno_run(probe, &fuel)) {
        if (event.kind != AMNO_WARNING || warning.count) continue;
        netfmt_put(&warning, event.bytes.data, event.bytes.length);
        warned_at = event.position;
    }
    const verdict found = event.kind == AMNO_IDLE     ? REJECTED
                          : event.kind == AMNO_PAUSED ? OUT_OF_FUEL
                          : is_whole                  ? SURVIVES
                                                      : PART_SURVIVES;
    // If a division by zero rejects the net, that is all that the user hears of it.
    netfmt_buffer *text = found == REJECTED && warning.count
                              ? amno_notify_once(machine, AMNO_WARNING, amno_pack_position(warned_at))
                              : NULL;
    if (text) netfmt_put(text, warning.items, warning.count);
    free(warning.items);
    amno_note_steps(machine, (uint64_t)(2 * how.effort - fuel) * AMNO_STEPS_FOR_FUEL);
    if (probe->type_errors.missed) machine->type_errors.missed = probe->type_errors.missed;
    amno_clear(probe);
    return found;
}

// False if probes are nested too deeply.
static bool have_probe(amno_machine *machine) {
    amno_type_errors *errors = &machine->type_errors;
    if (errors->probe_depth == DEEPEST_PROBE) return false;
    if (!errors->probe) {
        errors->probe = amno_machine_new(machine->program, machine->budget);
        errors->probe->type_errors.probe_depth = errors->probe_depth + 1;
        errors->probe->pool.turn_ends_at = INT64_MAX;
    }
    return true;
}

// A recursion that has lost its bound is among the innermost goals, and must not keep the others waiting.
static verdict run_from_both_ends(amno_machine *machine, int64_t effort, bool tries_domains) {
    const verdict found = run_probe(machine, (attempt){effort, false, tries_domains});
    return found == OUT_OF_FUEL ? run_probe(machine, (attempt){effort, true, tries_domains}) : found;
}

bool amno_is_rejected(amno_machine *machine, amno_value position) {
    amno_type_errors *errors = &machine->type_errors;
    if (!have_probe(machine)) return false;
    const int64_t last = errors->probe_depth || amno_hash_get(&errors->tiring, position) ? TIRED_EFFORT : LAST_EFFORT;
    verdict found = PART_SURVIVES;
    for (int64_t effort = FIRST_EFFORT; effort <= last && found > SURVIVES; effort *= EFFORT_GROWTH)
        found = run_from_both_ends(machine, effort, false);
    if (found > SURVIVES) *amno_hash_slot(&errors->tiring, position) = true;
    return found == REJECTED;
}

amno_prospect amno_try_with_ranges(amno_machine *machine, bool is_thorough) {
    const int64_t last = is_thorough ? THOROUGH_EFFORT : TIRED_EFFORT;
    verdict found = have_probe(machine) ? PART_SURVIVES : SURVIVES;
    for (int64_t effort = FIRST_EFFORT; effort <= last && found > SURVIVES; effort *= EFFORT_GROWTH) {
        found = run_from_both_ends(machine, effort, true);
        if (found == REJECTED)
            return run_probe(machine, (attempt){.effort = effort}) == REJECTED ? AMNO_FAILS_SOON : AMNO_RUNS_IN_VAIN;
    }
    return AMNO_MAY_HOLD;
}

// Any: the first answer ends the search. Its bindings and difference edges stay, so it may be an open one.
#include "amno/search/answer.h"
#include "amno/search/inner.h"
#include "amno/search/visited_set.h"
#include "amno/term/heap.h"
#include "amno/term/unify.h"

// Drops the search's choices and its barrier, and undoes nothing.
static void drop_choices(amno_machine *machine, const amno_search_state *search) {
    amno_choice *barrier = machine->choices + search->barrier;
    if (machine->heap.boxes.count) amno_free_visited_sets_above(machine, barrier);
    machine->choice = barrier - 1;
    if (machine->old_choice > machine->choice) machine->old_choice = machine->choice;
    amno_reset_guard(machine);
}

static void keep_answer(amno_machine *machine, amno_search_state *search, amno_value searched) {
    drop_choices(machine, search);
    const amno_value goal = amno_close_search(machine);
    for (uint32_t i = amno_relation_of(machine, goal)->inputs; i < amno_goal_count(goal); i++)
        if (!amno_unify(machine, amno_goal_points(goal)[i], amno_goal_points(searched)[i])) return;
    machine->next = AMNO_PROCEED;
}

static void find_none(amno_machine *machine, const amno_search_state *search) {
    amno_finish_plainly(machine, search);
    if (search->undecided == AMNO_ABSENT) machine->next = AMNO_FAIL;
}

static void take(amno_machine *machine, netfmt_bytes answer) {
    amno_reserve(machine, AMNO_CELLS_FOR_AN_OPEN_BYTE * answer.length);
    const amno_value goal = amno_first_goal_of(machine->frame);
    const uint32_t inputs = amno_relation_of(machine, goal)->inputs, count = amno_goal_count(goal) - inputs;
    NETFMT_RESERVE(machine->scratch.columns, (size_t)count + 1);
    amno_value *values = machine->scratch.columns.items, edges = AMNO_NIL;
    if (!amno_decode_values(machine, answer, values, count, &edges)) {
        amno_report_damage(machine);
        return;
    }
    machine->frame = amno_new_agenda(&machine->top, amno_frame_parent(machine->frame), edges, AMNO_NOT_NORMALIZED);
    for (uint32_t i = 0; i < count && machine->next == AMNO_PROCEED; i++)
        if (!amno_unify(machine, amno_goal_points(goal)[inputs + i], values[i])) machine->next = AMNO_FAIL;
}

const amno_search_kind amno_any_search = {
    .begin = amno_begin_plainly, .add = keep_answer, .finish = find_none, .take = take};

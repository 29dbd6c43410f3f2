// Any: the first answer ends the search. Its bindings and difference edges stay, so it may be an open one.
#include "amno/search/inner.h"
#include "amno/search/visited_set.h"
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

const amno_search_kind amno_any_search = {.begin = amno_begin_plainly, .add = keep_answer, .finish = find_none};

// Not: the first answer ends the search, and its owner's net with it.
#include "amno/builtin/repeats.h"
#include "amno/search/inner.h"

static void refute(amno_machine *machine, amno_search_state *search, amno_value searched) {
    (void)searched;
    amno_cut_search(machine, (size_t)(search - machine->searches.stack.items));
    amno_note_search(machine, amno_first_goal_of(machine->frame), false, AMNO_ABSENT);
    machine->next = AMNO_FAIL;
}

static void finish(amno_machine *machine, const amno_search_state *search) {
    if (search->undecided == AMNO_ABSENT)
        amno_note_search(machine, amno_first_goal_of(amno_frame_parent(machine->frame)), true, AMNO_ABSENT);
    amno_finish_plainly(machine, search);
}

static void take(amno_machine *machine, netfmt_bytes answer) {
    (void)answer;
    machine->next = AMNO_FAIL;
}

const amno_search_kind amno_not_search = {.begin = amno_begin_plainly, .add = refute, .finish = finish, .take = take};

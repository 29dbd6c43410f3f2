// Not: the first answer ends the search, and its owner's net with it.
#include "amno/search/inner.h"

static void refute(amno_machine *machine, amno_search_state *search, amno_value searched) {
    (void)searched;
    amno_cut_search(machine, (size_t)(search - machine->searches.stack.items));
    machine->next = AMNO_FAIL;
}

const amno_search_kind amno_not_search = {amno_begin_plainly, refute, amno_finish_plainly, NULL};

// Closure and Distance, by the frontier method: each row of the visited set is taken in turn, an inner search finds the
// steps from it, and what is new joins the next tier. Results go out in batches, as choices that can be given away.
#pragma once

#include "amno/core/machine.h"

// The goal is a Closure or a Distance whose inputs are known.
void amno_begin_visited_set(amno_machine *machine, amno_value goal);
// The goal is AMNO_RESUME_VISITED_SET.
void amno_resume_visited_set(amno_machine *machine, amno_value goal);
// An answer of the inner search, and its end.
void amno_take_visited_set_step(amno_machine *machine, amno_search_state *search, amno_value searched);
void amno_end_visited_set_step(amno_machine *machine, const amno_search_state *search, amno_value goal);
// Frees the visited sets of the choices that a cut is about to drop. They all belong to inner searches.
void amno_free_visited_sets_above(amno_machine *machine, const amno_choice *kept);

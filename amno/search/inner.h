// Searches inside a search: Not, Set, Bag, and each step of a Closure or Distance.
//
// An inner search is a machine within the machine: it has its own choices, waiting elements and results, but borrows
// its owner's heap and stacks from their tops. So it reads its inputs in place, starts with a few cells, and nests
// without the C stack. A choice headed by amno_inner_end_code lies under it; backtracking to that ends it.
#pragma once

#include "amno/core/machine.h"

// The goal's inputs are known, or it is AMNO_RESUME_VISITED_SET.
void amno_begin_inner_search(amno_machine *machine, amno_value goal);
// These two take the machine's frame, headed by amno_inner_answer_code or amno_inner_end_code.
void amno_take_inner_answer(amno_machine *machine);
void amno_end_inner_search(amno_machine *machine);

// Forgets all but the outermost `kept` searches; their choices stay.
void amno_abandon_searches(amno_machine *machine, size_t kept);

// Lets a Closure or Distance that is stuck in one long step give the results that it has.
void amno_interrupt_visited_sets(amno_machine *machine);

// For closure.c.

// Starts a search for the answers of `searched`, a goal whose last `outputs` points this makes fresh.
// When it ends, `goal` is in its barrier.
void amno_open_search(amno_machine *machine, amno_value goal, amno_value searched, amno_search_state state);
// Ends the search at this depth and all inside it, leaving the machine at the frame that would begin it again.
void amno_cut_search(amno_machine *machine, size_t depth);
// The goal that calls the relation which an inner search runs; the caller fills its inputs.
amno_value amno_new_searched_goal(amno_machine *machine, uint32_t operation, amno_value position);
// The search whose goal has just left the current net has no certain result, so that net has none either.
void amno_pass_on_undecided(amno_machine *machine, amno_value cause);

// Closure and Distance, by the frontier method: each row of the visited set is taken in turn, an inner search finds the
// steps from it, and what is new joins the next tier. Results go out in batches, as choices that can be given away.
#pragma once

#include "amno/core/machine.h"

// Lets a Closure or Distance that is stuck in one long step give the results that it has.
void amno_interrupt_visited_sets(amno_machine *machine);
// Decides on the rows that the steps under way have offered.
void amno_settle_visited_sets(amno_machine *machine);
// Makes an unpacked search the step of this AMNO_RESUME_VISITED_SET, and returns the operation of its relation.
uint32_t amno_resume_step(amno_machine *machine, amno_value goal, amno_search_state *search);

uint32_t amno_part_of_visited_row(uint32_t part_count, netfmt_bytes row);

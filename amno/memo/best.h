// Least and Greatest. Each group has one row, which a better answer replaces. Rows go out to consumers best first, so
// where costs only grow each goes out once, as in Dijkstra's algorithm. Once one is beaten after it went out, they go
// in rounds, as in Bellman and Ford's.
#pragma once

#include "amno/memo/evaluation.h"

// Offers the answer in the registers to the open call at `place`. False if it is not known.
bool amno_keep_if_better(amno_machine *machine, uint32_t place);

// Of an answer whose first output is this. The least goes out first.
double amno_rank_in(const amno_memo_table *table, amno_value value);
// Among those that the newest generator leads; HUGE_VAL if none waits.
double amno_least_waiting_rank(amno_machine *machine);

// These make an answer that waits, or all the call's, into candidates.
void amno_nominate(amno_machine *machine, uint32_t place, uint32_t row);
void amno_nominate_all(amno_machine *machine, uint32_t place);
// Moves those above its base into the heap of a generator.
void amno_admit_candidates(amno_machine *machine, amno_generator *leader);
// Takes the next answer to go out, of the calls that the newest generator leads. False if none waits.
bool amno_take_candidate(amno_machine *machine, amno_candidate *taken);
// For the newest generator, when it turns out to lead nothing.
void amno_hand_candidates_down(amno_machine *machine);

// Calling a remembered relation.
#pragma once

#include "amno/memo/evaluation.h"

// The whole code of each of its directions.
amno_routine amno_call_remembered;

// Finds the table for a call whose points are in the evaluation's `points`, AMNO_ABSENT for a result. It interns those
// that are known, and fills `key`. NULL, after it has stopped the machine, if the key is too big.
amno_memo_table *amno_describe_call(amno_machine *machine, uint32_t operation);

// For a call with that key, which is neither complete nor one that the net may consume: evaluates it, waits for another
// machine to, or reports that it depends on itself. The machine's frame is to make the call again. For a routine.
const amno_instruction *amno_demand_call(amno_machine *machine, amno_memo_table *table, amno_call *call);

// Gives a Set or Bag whose inputs are known its list, if that was made with those of all groups. False if it was not.
bool amno_recall_list(amno_machine *machine, amno_value goal);

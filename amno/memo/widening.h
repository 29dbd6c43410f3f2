// Calls whose outputs grow without end. A left-recursive grammar makes them: each asks for a longer rest of the input.
#pragma once

#include "amno/memo/evaluation.h"

// For a new call, as amno_describe_call has left it. If it goes on a long run of open calls with the same inputs and
// ever larger outputs, describes the call that has only those inputs instead, and returns its table. Otherwise NULL.
amno_memo_table *amno_widen_call(amno_machine *machine, const amno_memo_table *table);

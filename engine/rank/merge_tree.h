// After the search, each rank merges its own sorted answers with those of its members, and streams them to its root.
#pragma once

#include "engine/output/merge.h"
#include "scheduler/neighbourhood.h"

// Adds a run for each child. Closing the merge takes what they have still to send.
void engine_merge_children(engine_merge *merge, const sched_position *position);
// Sends all of the merge to the parent, and closes it.
void engine_merge_upward(engine_merge *merge, const sched_position *position);

// Where a run was when it met a limit.
#pragma once

#include "engine/rank/rank.h"

// All ranks together. At rank 0 it appends the chain of calls of the machine that holds the most memory, if the run
// was stopped by its time or its memory.
void engine_gather_chain(const engine_rank *rank, netfmt_buffer *out);

// On resuming, the ranks read the dump back together. Each verifies some spans of it, and sends their answers to the
// ranks that must remember them.
#pragma once

#include "engine/output/answer_filter.h"

// All ranks together. The filter may have no set. At rank 0, true if the dump is as the checkpoint saw it.
bool engine_recall_dump(const engine_job *job, const engine_world *world, engine_answer_filter *filter);

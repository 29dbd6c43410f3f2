// --profile and --profile-stacks: the samples of all workers of all ranks.
#pragma once

#include "engine/rank/rank.h"
#include "engine/rank/statistics.h"

// All ranks together. Only rank 0 gets any. The caller frees the samples.
netfmt_buffer engine_gather_samples(const engine_rank *rank);

void engine_put_profile(netfmt_bytes samples, const netfmt_grammar *grammar, const engine_summary *summary,
                        netfmt_buffer *out);
// A line for each stack: its frames with semicolons between them, and its microseconds.
void engine_put_stacks(netfmt_bytes samples, const netfmt_grammar *grammar, netfmt_buffer *out);

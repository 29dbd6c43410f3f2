// Profiles a machine by sampling, which native code need know nothing of.
//
// Time goes to wherever the fuel ran out, after a gap of random length. Calls and failures are counted in a short burst
// of single steps after each gap, and scaled by the substitutions in between. A run begins with single steps alone, so
// a small one is counted exactly.
#pragma once

#include "amno/core/machine.h"

// In place of `run`, for a machine that has a sampler. It pauses after each sample.
amno_event amno_run_sampled(amno_machine *machine, int64_t *fuel,
                            amno_event (*run)(amno_machine *machine, int64_t *fuel));

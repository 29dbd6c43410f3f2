// `amno plan`: reads a batch of runs, shares it among nodes, and prints the plan.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

// Prints its own messages.
engine_status engine_plan(const engine_options *options);

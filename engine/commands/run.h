// A run, from the command line to the exit status.
#pragma once

#include "engine/base/options.h"
#include "engine/cluster/world.h"

// All ranks together, and all return the same status. `started` is when the process did, by engine_now.
engine_status engine_run(const engine_options *options, const engine_world *world, double started);

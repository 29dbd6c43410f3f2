// `amno launch`: starts the ranks, and starts them again from the last checkpoint when one dies or hangs.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

// Prints its own messages. The time limit counts from `started`.
engine_status engine_launch(const engine_options *options, double started);

// `amno show`: reads, converts or draws a dump.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

// Prints its own messages.
engine_status engine_show(const engine_options *options);

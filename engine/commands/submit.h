// `amno submit`: checks a run, and hands it to Slurm as a job that goes on until it is done.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

// Prints its own messages.
engine_status engine_submit(const engine_options *options);

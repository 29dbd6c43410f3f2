// The start of a run, at rank 0 or in `amno launch`.
#pragma once

#include "engine/job/job.h"

// Loads an empty job, and checks the files that it would write. Prints what is wrong. ENGINE_INCOMPLETE means that the
// time limit or a signal came first: the loading is still under way, and the process may only end.
engine_status engine_prepare_job(engine_job *job, const engine_options *options, double started);

// Zero unless the variable holds a positive number.
int64_t engine_test_setting(const char *variable);

// The file through which perf names code that a process has made.
#pragma once

#include "amno/amno.h"

// Creates the file, and makes the options add to it. If it cannot, it warns, and the run goes on without.
void engine_begin_perf_map(amno_options *options);

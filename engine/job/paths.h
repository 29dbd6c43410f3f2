// Keeps a run from destroying a file by a slip of the command line.
#pragma once

#include "engine/job/job.h"

// At rank 0, before any file is written. Prints what is wrong.
engine_status engine_check_paths(const engine_job *job, const engine_options *options);
// Whether the file could be written, or made. Prints what is wrong.
engine_status engine_check_writable(const char *path);

// Keeps a run from destroying a file by a slip of the command line.
#pragma once

#include "engine/job/job.h"

#include <stdio.h>

// At rank 0, before any file is written. Prints what is wrong.
engine_status engine_check_paths(const engine_job *job, const engine_options *options);
// Whether the file could be written, or made. Prints what is wrong.
engine_status engine_check_writable(const char *path);
// Without `force`, only an empty file or an earlier summary may be replaced by --stats-json. Prints what is wrong.
engine_status engine_check_summary_path(const char *path, bool force);

// For a run that has nothing left to resume: removes its checkpoint, and a dump that served only that.
void engine_remove_saved(const engine_job *job);

// The path may be /dev/stderr, with a log behind it. NULL if it is neither standard stream.
FILE *engine_stream_at(const char *path);

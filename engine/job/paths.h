// Keeps a run from destroying a file by a slip of the command line.
#pragma once

#include "engine/job/job.h"

#include <stdio.h>

// At rank 0, before any file is written. Prints what is wrong.
engine_status engine_check_paths(const engine_job *job, const engine_options *options);
// Whether the file could be written, or made. Prints what is wrong.
engine_status engine_check_writable(const char *path);

typedef enum { ENGINE_STATISTICS, ENGINE_STACKS } engine_written_report;
// Each line of --profile-stacks begins with it.
#define ENGINE_ROOT_FRAME "amno"

// Without `force`, a report may replace only an empty file or an earlier one of its kind. Both print what is wrong.
engine_status engine_check_report_path(engine_written_report kind, const char *path, bool force);
// It checks the path again, since a file may have appeared there.
engine_status engine_write_report(engine_written_report kind, const char *path, bool force, netfmt_bytes text);

// For a run that has nothing left to resume: removes its checkpoint, and a dump that served only that.
void engine_remove_saved(const engine_job *job);

// The path may be /dev/stderr, with a log behind it. NULL if it is neither standard stream.
FILE *engine_stream_at(const char *path);

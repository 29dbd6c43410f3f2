// The files of a launch. It loads the program and writes the first checkpoint itself, so every leg is a resume.
#pragma once

#include "engine/job/job.h"

// The checkpoint of a launch that names none: beside its dump; or else a new name, in the current folder if other hosts
// must reach it, and otherwise in the temporary one. The caller frees it.
char *engine_choose_checkpoint(const engine_options *options, bool is_shared);

// Writes what a new run starts with. Prints what is wrong.
engine_status engine_create_files(engine_job *job, const engine_options *options);
// Frees the tables and the saved work, which only the ranks need.
void engine_lighten_job(engine_job *job);

// The absolute path of a new, empty file beside the checkpoint, which the caller frees. NULL after appending a message.
char *engine_create_leg_file(const char *checkpoint, netfmt_buffer *error);
// After a failed leg. A rank 0 that is cut off may still hold the dump, and is then left with a copy that has no name.
bool engine_reclaim_dump(const char *path, netfmt_buffer *error);

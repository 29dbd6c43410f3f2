// Answers that rank 0 writes only when the search has ended: the best ones, and those that a run with a checkpoint
// has kept in a dump for its text file.
#pragma once

#include "engine/output/sink.h"

// The batch has answers as the machine gives them. Returns how many were written, within --limit.
uint64_t engine_write_best(engine_sink *sink, const engine_job *job, netfmt_bytes batch);

// Writes the job's dump, which is closed, to its text file. The sink has the file open, and gets any error. Returns how
// many answers there are.
uint64_t engine_convert_dump(engine_sink *sink, const engine_job *job);

// What a run writes before it searches. A call that fails appends a message.
#pragma once

#include "engine/job/job.h"

// Makes the query the job's only work.
void engine_add_query(engine_job *job, const amno_program *program);
// NULL if it cannot.
netfmt_dump_writer *engine_create_dump(const engine_job *job, const engine_options *options, netfmt_buffer *error);
// Saves the job as it was loaded. That shows at once whether a checkpoint can be written, and lets a job that is killed
// early be resumed. `dump` may be NULL.
bool engine_save_first(const engine_job *job, netfmt_dump_writer *dump, netfmt_buffer *error);

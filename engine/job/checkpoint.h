// Checkpoint files, as docs/checkpoints.md describes. A call that fails appends a message that names the file.
#pragma once

#include "engine/job/job.h"

// It writes beside the checkpoint and renames at the end, so a failure or a kill leaves the former one whole.
typedef struct engine_checkpoint_writer engine_checkpoint_writer;

// The job must outlive the writer. A failure here, or in adding, shows at the commit.
engine_checkpoint_writer *engine_checkpoint_begin(const engine_job *job);
// Any number of whole records from a saver.
void engine_checkpoint_add(engine_checkpoint_writer *writer, netfmt_bytes records);
// Each of these frees the writer.
bool engine_checkpoint_commit(engine_checkpoint_writer *writer, const engine_run_totals *run_totals,
                              netfmt_dump_mark mark, netfmt_bytes ties, netfmt_buffer *error);
void engine_checkpoint_abandon(engine_checkpoint_writer *writer);

// Fills an empty job, but for its `checkpoint_path`. Free the job in either case.
bool engine_checkpoint_read(const char *path, engine_job *job, netfmt_buffer *error);

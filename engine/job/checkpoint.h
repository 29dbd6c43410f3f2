// Checkpoint files, as docs/checkpoints.md describes. A call that fails appends a message that names the file.
#pragma once

#include "engine/job/job.h"

// It writes beside the checkpoint and renames at the end, so a failure or a kill leaves the former one whole.
typedef struct engine_checkpoint_writer engine_checkpoint_writer;

// The job must outlive the writer. A failure here, or in adding, shows at the commit.
engine_checkpoint_writer *engine_checkpoint_begin(const engine_job *job);
// Any number of whole records from savers and part writers.
void engine_checkpoint_add(engine_checkpoint_writer *writer, netfmt_bytes records);
// Of engine_hash_of_saved, over those.
uint64_t engine_checkpoint_sum(const engine_checkpoint_writer *writer);

// Before any record is added, for the extents of parts. The first gives the file's absolute path, with a final zero,
// unless it has failed; and where they may start. The second is told where they ended.
void engine_checkpoint_offer_room(engine_checkpoint_writer *writer, netfmt_buffer *path, uint64_t *start);
void engine_checkpoint_skip_to(engine_checkpoint_writer *writer, uint64_t end);

// Each of these frees the writer. The dump, unless it is NULL, reaches the disk first, so that no checkpoint counts an
// answer which a power cut could take.
bool engine_checkpoint_commit(engine_checkpoint_writer *writer, const engine_run_totals *run_totals,
                              netfmt_dump_writer *dump, netfmt_bytes ties, netfmt_buffer *error);
void engine_checkpoint_abandon(engine_checkpoint_writer *writer);

netfmt_bytes engine_checkpoint_magic(void);
// Fills an empty job, but for its `checkpoint_path`. Parts are only listed. Free the job in either case.
bool engine_checkpoint_read(const char *path, engine_job *job, netfmt_buffer *error);

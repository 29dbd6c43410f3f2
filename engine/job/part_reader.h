// Reading the parts of a checkpoint; see part_writer.h.
#pragma once

#include "engine/job/job.h"

// All ranks together: each checks some of rank 0's parts, and adds them to its own backlog. False at all of them if one
// could not; rank 0 then has a message.
bool engine_take_parts(engine_job *job, const char *path, const engine_world *world, netfmt_buffer *error);

// At rank 0, before that: gives the records of each extent in turn. False if one is damaged.
bool engine_visit_parts(const engine_job *job, void (*visit)(void *context, netfmt_bytes records), void *context);

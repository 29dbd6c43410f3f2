// Watches one start of the ranks until its launcher has ended. It prints saved answers meanwhile, passes on a stop, and
// ends the leg if a rank falls silent.
#pragma once

#include "engine/launch/child.h"
#include "engine/launch/spool.h"

typedef struct {
    bool has_ended; // rank 0 has given its `status`
    engine_status status;
    int launcher_status;
    bool was_heard, has_advanced, is_final; // the last: it has saved a checkpoint with no work
    double unsaved_seconds;
    netfmt_buffer silence; // names the ranks that hung, if any did; the caller frees it
} engine_leg_outcome;

// It reaps the launcher.
engine_leg_outcome engine_watch_leg(engine_child *launcher, uint32_t ranks, double timeout, engine_spool *spool);

// One search on the engine's workers, without ranks. Its owner's thread takes the part of the communication step.
#pragma once

#include "engine/job/job.h"

#include <stdatomic.h>

typedef struct library_search library_search;

typedef struct {
    const engine_job *job;
    amno_budget *budget;
    double deadline;
    uint32_t threads;
    bool interprets;
    const atomic_bool *is_cancelled;
} library_search_setup;

typedef enum { LIBRARY_SEARCHING, LIBRARY_FINISHED, LIBRARY_STOPPED, LIBRARY_FAILED, LIBRARY_BROKEN } library_progress;

// All that the setup points to must outlive it.
library_search *library_search_start(const library_search_setup *setup);
// Waits a little, and appends answers as a batch, and messages.
library_progress library_search_collect(library_search *search, netfmt_buffer *answers, netfmt_buffer *messages);
// For a thread that the system has refused memory, and that may hold locks.
void library_search_abandon(library_search *search);
// False if it was broken: its threads may then still use all that it was given.
bool library_search_free(library_search *search);

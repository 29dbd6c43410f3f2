// Merges sorted runs, holding one batch of each.
#pragma once

#include "engine/output/ranking.h"

typedef struct {
    // Fills an empty batch with keys and values in turn, or leaves it empty at the end. Returns 0 or an errno.
    int (*read)(void *context, netfmt_buffer *batch);
    void (*free)(void *context);
    void *context;
} engine_sorted_run;

typedef struct engine_merge engine_merge;

// The arguments are as in a ranking.
engine_merge *engine_merge_new(uint64_t limit, bool is_distinct);
// Before the first item is taken.
void engine_merge_add(engine_merge *merge, engine_sorted_run run);
// The item lasts until the next call. False at the end, or once a run has failed.
bool engine_merge_next(engine_merge *merge, engine_ranked *item);
// Frees it and its runs. Returns the errno of one that failed, or 0.
int engine_merge_close(engine_merge *merge);

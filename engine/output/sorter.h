// Sorts any number of items in bounded memory. What does not fit goes to a temporary file in sorted runs, which a
// merge reads back. It belongs to one thread at a time.
#pragma once

#include "engine/output/merge.h"

#include <stdio.h>

// The caller sets the first three fields, and zeros the rest.
typedef struct {
    engine_ranking ranking;
    size_t room;         // in bytes
    amno_budget *budget; // or NULL

    int64_t charged;
    FILE *file;
    NETFMT_VECTOR(uint64_t) run_ends;
    int error; // why no run can be written; the items then stay in memory
} engine_sorter;

// For the answers that are printed at the end, in a process that may have so many bytes.
engine_sorter engine_sorter_for(const engine_settings *settings, uint64_t memory_limit, amno_budget *budget);
void engine_sorter_free(engine_sorter *sorter);

// The batch has keys and values in turn. False if the budget has run out; the items are kept even so.
bool engine_sorter_add(engine_sorter *sorter, netfmt_bytes batch);
// Says why that was.
void engine_put_lack_of_room(const engine_sorter *sorter, netfmt_buffer *out);

// A merge of all its items, to which the caller may add other runs. The sorter must outlive it, and take no more.
engine_merge *engine_sorter_merge(const engine_sorter *sorter);

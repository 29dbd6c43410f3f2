// The parts of a machine that hold its forks, and the one that it does for another; see share/fork.h.
#pragma once

#include "amno/core/value.h"

#include <stdlib.h>

typedef struct {
    int64_t serial;             // zero if the entry is free
    uint64_t id;                // zero unless the fork is away
    uint64_t cost;              // of sending it
    uint64_t lent;              // the credit that went with it
    uint64_t bound;             // as in its fork message
    netfmt_buffer fork_message; // once it is back
} amno_fork_entry;

// The forks that a machine owns.
typedef struct {
    NETFMT_VECTOR(amno_fork_entry) entries;
    NETFMT_VECTOR(uint64_t) abandoned;
    size_t live, away;
    int64_t serial, swept_at;
    // Substitutions earn credit, and all that forks cost is paid from it, so they cannot slow a run by much. The
    // machine's substitutions are still to be added to this.
    int64_t credit;
    int64_t least_credit; // for the next try
    uint64_t outlay;      // the costs that no fork has paid back yet
    uint64_t counted, next_count;
    bool is_barren; // the last try found nothing, and no fork has returned since
} amno_forks;

// The fork that a machine is doing for another.
typedef struct {
    bool is_on, goes_home, is_too_deep;
    uint64_t depth, bound, began, next_weighing;
    size_t input_bytes;
    netfmt_buffer warnings;
} amno_fork_task;

// They have all been abandoned.
static inline void amno_free_forks(amno_forks *forks, amno_fork_task *task) {
    free(forks->entries.items);
    free(forks->abandoned.items);
    free(task->warnings.items);
}

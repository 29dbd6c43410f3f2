// The part of a machine that serves whoever looks into it: the profiler, the trace and `why`.
#pragma once

#include "amno/core/instructions.h"

// For observe/sampler.c, which resets all but the first two before each run.
typedef struct {
    struct amno_sampler *sampler;       // or NULL
    bool is_stepping;                   // it stops at every safe point, and runs no native code
    const amno_instruction *stopped_at; // the call or return at which compiled code last stopped
    // A stop that follows so many unpaid steps is put down to the built-in that was the last to begin before them.
    uint64_t long_steps;
    amno_value built_in_at;
    bool follows_long_steps;
    uint32_t failures;          // of compiled code
    amno_value begun, begun_at; // the operation and position of the last call that the stepper began
} amno_observer;

// If it has a function, answers go to that, as the record of their points.
typedef struct {
    void (*take)(void *context, amno_value record);
    void *context;
    bool takes_undecided;
} amno_answer_hook;

// The number by which a trace calls an unbound point. A cell keeps it until the cell is gone.
typedef struct {
    size_t cell;
    uint64_t number;
} amno_point_name;

typedef struct {
    NETFMT_VECTOR(amno_point_name) points; // by cell
    uint64_t count;                        // that have been given
    bool is_net_new;                       // no line has been written since it was taken
} amno_trace_state;

// The cells from this one up are gone.
static inline void amno_forget_names(amno_trace_state *trace, size_t cell) {
    while (trace->points.count > 0 && trace->points.items[trace->points.count - 1].cell >= cell) trace->points.count--;
}

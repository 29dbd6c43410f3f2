// Where the answers end up, at rank 0: on standard output or in a dump, exactly as many as --limit allows.
// Writing may block. That is the source of all back-pressure.
#pragma once

#include "engine/job/job.h"
#include "engine/output/ranking.h"

typedef struct {
    const engine_settings *settings;
    amno_budget *budget;
    netfmt_dump_writer *dump; // or NULL
    uint64_t room;            // answers that it may still take
    netfmt_buffer text;       // not yet written
    engine_ranking ranking;   // what --sort keeps
    uint64_t sorted_count;    // of those, the answers that were printed
    double seconds;           // spent writing

    // After either of the first two it drops all answers.
    bool has_failed; // the message is in `error`
    bool has_lost_reader;
    bool lacks_memory;
    netfmt_buffer error;
} engine_sink;

// Takes a batch from a filter.
void engine_sink_take(engine_sink *sink, netfmt_bytes batch);
// From time to time: lets readers see the dump so far, and notices a closed pipe while there is nothing to write.
void engine_sink_tend(engine_sink *sink);
// Prints what was kept for --sort, or with --count the number given.
void engine_sink_finish(engine_sink *sink, uint64_t count);
// Closes the dump, with no closing record if `ending` is NULL. `error` is left to the caller.
void engine_sink_close(engine_sink *sink, const netfmt_dump_ending *ending);

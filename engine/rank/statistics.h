// --stats and --stats-json.
#pragma once

#include "engine/base/counters.h"
#include "engine/rank/coordinator.h"

typedef struct {
    char *host;
    engine_counters counters;
} engine_rank_summary;

typedef struct {
    uint32_t rank_count; // 0 but at rank 0
    engine_rank_summary *ranks;
    engine_counters total;
    amno_table_statistics *tables;       // for each relation of the grammar, over all ranks
    double wall_seconds, search_seconds; // with loading, and without; the caller sets these
} engine_summary;

// All ranks together.
void engine_summary_gather(engine_summary *summary, const engine_world *world, const engine_counters *own,
                           const amno_program *program, const netfmt_grammar *grammar);
void engine_summary_free(engine_summary *summary);

void engine_put_summary(netfmt_buffer *out, const engine_summary *summary, const engine_job *job,
                        const engine_ending *ending);
// Prints what is wrong.
engine_status engine_write_summary(const char *path, bool force, const engine_summary *summary, const engine_job *job,
                                   const engine_ending *ending);

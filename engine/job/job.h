// What is being run. Rank 0 makes it from a program or a checkpoint, and the other ranks get it from there.
#pragma once

#include "amno/amno.h"
#include "engine/base/options.h"
#include "engine/cluster/world.h"
#include "netfmt/dump/dump.h"

// The options that shape the answers, and so must stay the same for every leg of a run: name, type, largest value.
// Checkpoints hold them in this order.
#define ENGINE_SETTINGS(X) \
    X(search, amno_search, AMNO_BEST) \
    X(select, amno_select, AMNO_FIRST_FAIL) \
    X(minimize, uint32_t, UINT32_MAX) \
    X(maximize, uint32_t, UINT32_MAX) \
    X(limit, uint64_t, INT64_MAX) \
    X(count, bool, 1) \
    X(all, bool, 1) \
    X(sort, bool, 1) \
    X(format, netfmt_answer_format, NETFMT_FORMAT_CSV)

typedef struct {
#define X(name, type, most) type name;
    ENGINE_SETTINGS(X)
#undef X
    bool has_dump, has_checkpoint;
    // With --sort, --limit comes here and `limit` is 0: the whole search runs, and this many answers are printed.
    // Such a run has no dump, and so no checkpoint.
    uint64_t first;
} engine_settings;

// What a run has done, over all its legs.
typedef struct {
    uint64_t answers, substitutions, milliseconds;
    bool is_undecided, has_best;
    netfmt_buffer best;
} engine_run_totals;

typedef struct {
    engine_settings settings;
    netfmt_grammar *grammar;
    engine_run_totals before; // this leg

    // At rank 0 alone.
    netfmt_buffer table_paths; // each with a final zero
    char *dump_path;
    const char *checkpoint_path;
    double checkpoint_every;
    netfmt_dump_mark mark;          // where the dump stood at the checkpoint
    netfmt_buffer bundles;          // the first of the checkpoint, each through netfmt_put_bytes
    struct engine_backlog *backlog; // the others
    uint64_t saved_sum;             // of engine_hash_of_saved, over both
} engine_job;

// All ranks together.
void engine_job_share(engine_job *job, const engine_world *world);
void engine_job_free(engine_job *job);

// Which output is to be best, from 1; 0 if every answer is wanted.
static inline uint32_t engine_goal_output(const engine_settings *settings) {
    return settings->minimize ? settings->minimize : settings->maximize;
}

// Whether the ranks keep the set of all answers. A ranking drops its own repeats.
static inline bool engine_is_distinct(const engine_settings *settings) {
    return !settings->all && !engine_goal_output(settings) && !settings->first;
}

// Whether rank 0 needs the answers, and not just their number.
static inline bool engine_delivers_answers(const engine_settings *settings) {
    return settings->has_dump || !settings->count;
}

amno_options engine_machine_options(const engine_settings *settings);

// A reader that meets a value out of range fails.
void engine_put_settings(netfmt_buffer *out, const engine_settings *settings);
void engine_get_settings(netfmt_reader *reader, engine_settings *settings);
void engine_put_run_totals(netfmt_buffer *out, const engine_run_totals *run_totals);
void engine_get_run_totals(netfmt_reader *reader, engine_run_totals *run_totals);

// What is being run. Rank 0 makes it from a program or a checkpoint, and the other ranks get it from there.
#pragma once

#include "amno/amno.h"
#include "engine/base/options.h"
#include "engine/cluster/host_memory.h"
#include "netfmt/dump/dump.h"

// The options that shape the answers, and so must stay the same for every leg of a run.
typedef struct {
    amno_search search;
    amno_select select;
    amno_goal goal;
    netfmt_places objectives, order_by;
    netfmt_answer_format format;
    bool count, all, sort, header;
    // With an order, --limit is `first` and `limit` is 0: the whole search runs, and that many answers are printed.
    uint64_t limit, first;
    // A run with a text file and a checkpoint has a dump too, and makes the text from it at the end.
    bool has_dump, has_text, has_checkpoint;
    bool has_spool;          // the dump is for `amno launch` to print
    bool shows_improvements; // in this leg
} engine_settings;

enum { ENGINE_CHECKPOINT_VERSION = 2 };

// What a run has done, over all its legs.
typedef struct {
    uint64_t answers, substitutions, milliseconds;
    bool is_undecided, has_best;
    netfmt_buffer best;
} engine_run_totals;

typedef struct {
    engine_settings settings;
    netfmt_grammar *grammar;
    engine_host_memory image; // of its tables, if there are several ranks
    engine_run_totals before; // this leg

    struct engine_backlog *backlog; // or NULL: this rank's share of the saved work

    // At rank 0 alone.
    netfmt_buffer input_paths; // of sources and tables: absolute, and each with a final zero
    netfmt_buffer ties;        // a batch of the best answers of the legs before, if all are wanted
    char *dump_path, *text_path;
    const char *checkpoint_path;
    double checkpoint_every;
    netfmt_dump_mark mark; // where the dump stood at the checkpoint
    netfmt_buffer bundles; // the first of the checkpoint, each through netfmt_put_bytes
    netfmt_buffer parts;   // their lists of extents, likewise
    uint64_t saved_sum;    // of engine_hash_of_saved, over all the work
    bool is_final;         // the checkpoint has no work, so no later one can have followed it
} engine_job;

// All ranks together, and then the second too.
void engine_job_share(engine_job *job, const engine_world *world);
void engine_job_free(engine_job *job);

// What the path of a text file's dump adds to it.
#define ENGINE_DUMP_ENDING ".dump"
// What the path of a spool adds to its checkpoint's.
#define ENGINE_SPOOL_ENDING ".answers"

static inline bool engine_is_ordered(const engine_settings *settings) {
    return settings->sort || settings->order_by.count;
}

// Whether the ranks keep the set of all answers. A ranking drops its own repeats.
static inline bool engine_is_distinct(const engine_settings *settings) {
    return !settings->all && !settings->goal && !settings->first;
}

// Whether rank 0 needs the answers, and not just their number.
static inline bool engine_delivers_answers(const engine_settings *settings) {
    return (settings->has_dump && !settings->has_spool) || settings->has_text || !settings->count;
}

// Whether the answers are printed in order at the end, which also drops repeats.
static inline bool engine_sorts_answers(const engine_settings *settings) {
    return engine_is_ordered(settings) && engine_delivers_answers(settings) &&
           (!settings->has_dump || settings->has_text || settings->has_spool);
}

// Whether each rank sorts its own answers. Others reach rank 0 before they are sorted.
static inline bool engine_ranks_sort(const engine_settings *settings) {
    return engine_sorts_answers(settings) && !settings->has_dump && !settings->goal;
}

// Whether `amno launch` prints the answers of the dump as they are saved.
static inline bool engine_follows_spool(const engine_settings *settings) {
    return settings->has_spool && !settings->count && !engine_is_ordered(settings);
}

// Whether each answer that may be best goes to rank 0's standings.
static inline bool engine_has_standings(const engine_settings *settings) {
    return settings->goal && (settings->all || settings->shows_improvements);
}

// A printer of the job's format, with its names.
netfmt_printer *engine_printer_for(const engine_job *job);
// Appends an answer's objectives, with commas between them.
void engine_put_objectives(const engine_job *job, netfmt_bytes answer, netfmt_buffer *out);

engine_settings engine_settings_of(const engine_options *options);
amno_options engine_machine_options(const engine_settings *settings);

// In the form of the newest checkpoints. A reader takes that of any version, and fails at a value out of range.
void engine_put_settings(netfmt_buffer *out, const engine_settings *settings);
void engine_get_settings(netfmt_reader *reader, uint64_t version, engine_settings *settings);
void engine_put_run_totals(netfmt_buffer *out, const engine_run_totals *run_totals);
void engine_get_run_totals(netfmt_reader *reader, engine_run_totals *run_totals);

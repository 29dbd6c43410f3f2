// The standard output of a launch. What is printed cannot be taken back, so the ranks write their answers to a dump,
// the spool, and each is printed only once a checkpoint counts it. A file beside the spool says how many have been,
// and how many bytes of the next ones went out before a write failed.
#pragma once

#include "engine/output/answer_filter.h"
#include "engine/output/sink.h"

typedef struct {
    engine_job job; // as if it had no dump
    engine_sink sink;
    engine_answer_filter filter;
    char *tally_path; // NULL if there is no spool to follow
    int tally;
    uint64_t printed, saved;
    uint64_t printed_bytes; // of those that the sink has written

    // While it catches up with a save.
    FILE *file;
    netfmt_dump_reader *reader;
    uint64_t read, goal;
    netfmt_dump_mark mark; // at the last goal
} engine_spool;

// The job must outlive it, and it must not move. Errors, from here on, go to the sink. Close it in any case.
// Only for a disposable run does it watch for a closed pipe while there is nothing to print.
void engine_spool_open(engine_spool *spool, const engine_job *job, const engine_options *options, bool is_disposable);
void engine_spool_close(engine_spool *spool, bool is_over);

static inline bool engine_spool_is_open(const engine_spool *spool) {
    return !spool->sink.has_failed && !spool->sink.has_lost_reader;
}

// Prints some of the answers up to `saved`. True if there are more.
bool engine_spool_print(engine_spool *spool);
// Prints a file as it is.
void engine_spool_copy(engine_spool *spool, const char *path);

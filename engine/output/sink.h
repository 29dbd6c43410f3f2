// Where the answers end up, at rank 0: on standard output, in a text file or in a dump, exactly as many as
// --limit allows. Writing may block. That is the source of all back-pressure.
#pragma once

#include "engine/job/job.h"
#include "engine/output/sorter.h"

typedef struct {
    const engine_settings *settings;
    netfmt_dump_writer *dump; // or NULL
    const char *text_path;    // while that file is open; otherwise text goes to standard output
    int text_file;
    uint64_t room;             // answers that it may still take
    netfmt_buffer text;        // not yet written
    uint64_t written, skipped; // bytes of text so far; and how many of the first are left out, as they are out already
    engine_sorter sorter;      // the answers that wait for their order
    uint64_t sorted_count;     // of those, the answers that were printed
    double seconds;            // spent writing

    // After either of the first two it drops all answers.
    bool has_failed; // the message is in `error`
    bool has_lost_reader;
    bool lacks_memory;
    netfmt_buffer error;
} engine_sink;

// False after a failure. With `must_be_new`, a plain file is refused; otherwise one that is not empty, unless `force`.
bool engine_sink_open_text(engine_sink *sink, const char *path, bool must_be_new, bool force);
// Apart from opening, so that a run that is refused leaves the file as it was. False after a failure.
bool engine_sink_empty_text(engine_sink *sink);
// Writes the header, if one is wanted and the answers go out as text.
void engine_sink_begin(engine_sink *sink, const engine_job *job);
// Takes a batch from a filter.
void engine_sink_take(engine_sink *sink, netfmt_bytes batch);
// From time to time: lets readers see the dump so far, and notices a closed pipe while there is nothing to write.
void engine_sink_tend(engine_sink *sink);
// Prints the answers that have waited for their order, and closes their merge.
void engine_sink_finish(engine_sink *sink, const engine_job *job, engine_merge *merge);
// Waits for the disk, which may only now prove full.
void engine_sink_close_text(engine_sink *sink);
// To standard output, once the text file is closed.
void engine_sink_print_count(engine_sink *sink, uint64_t count);
// Closes the dump, with no closing record if `ending` is NULL.
void engine_sink_close_dump(engine_sink *sink, const netfmt_dump_ending *ending);
void engine_sink_free(engine_sink *sink);

// Result dumps: a run's answers in a file, as docs/dumps.md describes. A reader or writer belongs to one thread at a
// time. A call that fails appends a message to `error`; it names the file, and has no prefix and no line feed.
#pragma once

#include "netfmt/answer/answer_text.h"

#include <stdio.h>

typedef struct {
    uint64_t run_id;              // chosen at random when the run begins, and kept when it is resumed
    uint64_t started;             // seconds since 1970, UTC
    const char *release;          // of amno, such as "0.1.0"
    const char *program;          // the main file's path
    const char *const *arguments; // the command line, without the name of the binary
    size_t argument_count;
    netfmt_signature signature;
    const char *const *names; // of the inputs and outputs. It may be NULL, and so may each
} netfmt_dump_header;

// Name and spelling, which is also the `status` of --stats-json. Dumps hold these by number, so a new one goes last.
#define NETFMT_OUTCOMES(X) \
    X(FINISHED, "finished") \
    X(LIMIT, "limit") \
    X(TIME, "time") \
    X(MEMORY, "memory") \
    X(SIGNAL, "signal") \
    X(UNDECIDED, "undecided") \
    X(ERROR, "error")

typedef enum {
#define X(name, spelling) NETFMT_OUTCOME_##name,
    NETFMT_OUTCOMES(X)
#undef X
        NETFMT_OUTCOME_COUNT
} netfmt_outcome;
extern const char *const netfmt_outcome_names[NETFMT_OUTCOME_COUNT];

typedef struct {
    netfmt_outcome outcome;
    uint64_t substitutions, milliseconds; // over all legs of the run
} netfmt_dump_ending;

// A place between two blocks, for a checkpoint to keep. The checksum covers all that comes before it.
typedef struct {
    uint64_t run_id, answers, length, checksum;
    bool precedes_best; // each leg ends by writing the best answers so far after it
} netfmt_dump_mark;

typedef struct netfmt_dump_writer netfmt_dump_writer;

// NULL if the file cannot be made, if another process is writing it as a dump, or if it exists and not `overwrite`.
netfmt_dump_writer *netfmt_dump_create(const char *path, const netfmt_dump_header *header, bool overwrite,
                                       netfmt_buffer *error);

// Whether a process is writing it.
bool netfmt_dump_is_locked(const char *path);

// Whether the file still begins as it did at the mark.
bool netfmt_dump_verify(const char *path, netfmt_dump_mark mark, netfmt_buffer *error);

// Cuts a file that has been verified back to the mark; NULL leaves it unchanged. What follows the mark is kept too,
// unless `overwrite`, if it ends the run or a later checkpoint rests on it.
netfmt_dump_writer *netfmt_dump_reopen(const char *path, netfmt_dump_mark mark, bool overwrite, netfmt_buffer *error);

// After one of these fails, all later ones fail with the same message; the writer must still be closed.
// Answers are held back until a block is full.
bool netfmt_dump_add(netfmt_dump_writer *writer, netfmt_bytes answer, netfmt_buffer *error);
// Hands what is held back to the system, so that readers see it. Free if there is nothing.
bool netfmt_dump_flush(netfmt_dump_writer *writer, netfmt_buffer *error);
// Flushes, waits for the disk, and gives the mark.
bool netfmt_dump_sync(netfmt_dump_writer *writer, netfmt_dump_mark *mark, netfmt_buffer *error);
// Records that a checkpoint now holds the mark of the sync just before. A failure shows in the next call.
void netfmt_dump_note_save(netfmt_dump_writer *writer);
// Flushes, writes the closing record unless `ending` is NULL, and frees the writer. Earlier marks stay good.
bool netfmt_dump_close(netfmt_dump_writer *writer, const netfmt_dump_ending *ending, netfmt_buffer *error);

typedef struct netfmt_dump_reader netfmt_dump_reader;

typedef enum {
    NETFMT_DUMP_OK,
    NETFMT_DUMP_CLOSED,  // the closing record was read, and nothing follows it
    NETFMT_DUMP_CUT,     // the file ends early; this and the rest come with a message
    NETFMT_DUMP_DAMAGED, // this and the rest are errors
    NETFMT_DUMP_NEWER,
    NETFMT_DUMP_FOREIGN, // not a dump
    NETFMT_DUMP_UNREADABLE,
} netfmt_dump_status;

// Reads `file` from where it stands, holding one block at a time, and never closes it. `name` is for messages.
netfmt_dump_reader *netfmt_dump_reader_new(FILE *file, const char *name);
void netfmt_dump_reader_free(netfmt_dump_reader *reader);

// Call it first, once. The header lasts as long as the reader.
netfmt_dump_status netfmt_dump_read_header(netfmt_dump_reader *reader, netfmt_dump_header *header,
                                           netfmt_buffer *error);
// With NETFMT_DUMP_OK, `answer` lasts until the next call. Any other status is the last.
netfmt_dump_status netfmt_dump_read_answer(netfmt_dump_reader *reader, netfmt_bytes *answer, netfmt_buffer *error);
// After NETFMT_DUMP_CLOSED.
netfmt_dump_ending netfmt_dump_ending_of(const netfmt_dump_reader *reader);
// How many of the answers read so far are known to be counted by a checkpoint.
uint64_t netfmt_dump_saved_answers(const netfmt_dump_reader *reader);
// The end of the last block that was verified.
netfmt_dump_mark netfmt_dump_mark_of(const netfmt_dump_reader *reader);

// For a plain file, so that several readers can share it. A block can be verified from the checksum before it.

// Goes on from a mark, of which it needs the length and the checksum. False, with an errno, if it cannot.
bool netfmt_dump_seek(netfmt_dump_reader *reader, netfmt_dump_mark mark);
// Reads only the ends of blocks, up to the first with answers that reaches this length. It counts no answers. False if
// a head is wrong.
bool netfmt_dump_skip_to(netfmt_dump_reader *reader, uint64_t length);

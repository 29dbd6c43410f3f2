// A program that runs in a session of its own, where the terminal's signals do not reach it, and whose standard output
// is read here. It gets TERM if this process dies.
#pragma once

#include "engine/base/options.h"

#include <sys/types.h>

typedef netfmt_buffer engine_words; // each with a final zero

__attribute__((format(printf, 2, 3))) void engine_add_word(engine_words *words, const char *format, ...);
// The list ends with NULL.
void engine_add_words(engine_words *words, const char *const *list);

typedef struct {
    char *scratch;             // or NULL: a folder that is removed after it
    bool is_scratch_temporary; // it is the TMPDIR too
    const char *folder;        // or NULL: where it runs
    int errors;                // or 0: the file that gets its standard error, and stays the caller's
    pid_t pid;
    int output;
} engine_child;

// The child is zeroed, but for its first four fields. False after appending a message; it is then reaped.
bool engine_child_start(engine_child *child, const engine_words *command, bool is_quiet, netfmt_buffer *error);
// Waits so long at most, and appends some of what it has written. False at the end of that.
bool engine_child_read(const engine_child *child, double seconds, netfmt_buffer *text);
bool engine_child_has_ended(const engine_child *child);
// Kills what is left of it, and returns its status as a shell would.
int engine_child_reap(engine_child *child);

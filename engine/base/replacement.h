// Replaces a file safely. The new content goes to a replacement beside it, which takes its name once it is on the disk,
// so a failure or a kill leaves the former file whole. A symbolic link stays, and the file that it names is replaced.
#pragma once

#include <stdio.h>

typedef struct {
    FILE *file;   // NULL if it could not be opened
    char *target; // the file to replace, with links followed
    char *folder; // of the target
    char *path;   // of the replacement: a new name, so no other file is touched
} engine_replacement;

// These two return 0 or an errno. The replacement gets the mode, owner and access list of the file that it will
// replace. Replacements of that file that a killed process has left are removed. After a failure to open, abandon the
// replacement.
int engine_replacement_open(engine_replacement *replacement, const char *path);
// Each of these frees the replacement, and leaves one that is harmless to abandon.
int engine_replacement_commit(engine_replacement *replacement);
void engine_replacement_abandon(engine_replacement *replacement);

// The file that a path names once links are followed, whether or not it exists. The caller frees it.
char *engine_follow_links(const char *path);
// Removes the file, and leaves a link to it for the next replacement.
void engine_remove_target(const char *path);

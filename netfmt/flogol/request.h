// What the front end is asked to compile.
#pragma once

#include "netfmt/bytes.h"

typedef struct {
    const char *const *items;
    size_t count;
} netfmt_strings;

typedef struct {
    const char *path;
    const char *text;           // if set, stands for the contents of `path`
    const char *query;          // -q, or NULL
    const char *encoding;       // NULL for UTF-8
    netfmt_strings defines;     // each NAME=REL
    netfmt_strings includes;    // folders
    netfmt_strings data;        // each NAME=FILE
    netfmt_buffer *table_paths; // if set, gets the path of every table, used or not, each with a final zero
} netfmt_flogol_request;

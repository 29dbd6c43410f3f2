// What the front end is asked to compile.
#pragma once

#include "netfmt/flogol/shelf.h"

typedef struct {
    const char *const *items;
    size_t count;
} netfmt_strings;

// A change to the main file.
typedef struct {
    enum { NETFMT_ADD_ITEMS, NETFMT_FORGET_NAME, NETFMT_SET_TABLE } kind;
    char *text;               // the items, or else the name
    uint32_t inputs, outputs; // of a table
    netfmt_cells cells;       // its rows, from the shelf's pool
} netfmt_amendment;

typedef enum {
    NETFMT_COMPILE,
    NETFMT_COMPILE_QUERY, // and pass over what it does not reach
    NETFMT_CHECK,         // no query is needed, and the grammar stays empty
    NETFMT_CHECK_SO_FAR,  // the same, for a program whose missing names are still to come
} netfmt_flogol_task;

// A term's variables become the query's inputs.
typedef struct {
    bool is_term;
    netfmt_buffer variables; // their names, each with a final zero
} netfmt_term_query;

typedef struct {
    const char *path;
    const char *text;           // if set, stands for the contents of `path`
    const char *query;          // -q, or NULL
    const char *encoding;       // NULL for UTF-8
    netfmt_strings defines;     // each NAME=REL
    netfmt_strings includes;    // folders
    netfmt_strings data;        // each NAME=FILE
    netfmt_buffer *table_paths; // if set, gets the path of every table, used or not, each with a final zero

    const char *pair;        // or NULL: a second relation, which must have the query's arity
    uint32_t *pair_relation; // gets its number in the grammar

    // For a program that is compiled again and again.
    netfmt_flogol_task task;
    netfmt_shelf *shelf;
    const netfmt_amendment *amendments;
    size_t amendment_count;
    netfmt_term_query *term; // if set, the query may be a term
    netfmt_buffer *names;    // if set, gets a line for each name that the main file sees
} netfmt_flogol_request;

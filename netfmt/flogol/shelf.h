// What outlasts a compilation, so that a file is read once and keeps the contents that it had then.
#pragma once

#include "netfmt/csv/table.h"

typedef struct {
    netfmt_interner paths; // numbers the texts
    NETFMT_VECTOR(netfmt_buffer) texts;
    netfmt_interner table_keys; // a path and a format; numbers the tables
    NETFMT_VECTOR(netfmt_table) tables;
    netfmt_interner warnings; // that have been given
} netfmt_shelved_files;

// All zeros is the empty shelf.
typedef struct {
    netfmt_pool pool;
    netfmt_shelved_files files;
} netfmt_shelf;

void netfmt_shelved_files_free(netfmt_shelved_files *files);

// These take a shelf that may be NULL. The first is netfmt_read_file.
bool netfmt_read_shelved_file(netfmt_shelf *shelf, const char *path, netfmt_buffer *text);
// NULL if it is not there.
const netfmt_table *netfmt_shelved_table(const netfmt_shelf *shelf, const char *path,
                                         const netfmt_table_format *format);
// True if the shelf has taken over the table's vectors.
bool netfmt_shelve_table(netfmt_shelf *shelf, const char *path, const netfmt_table_format *format, netfmt_table table);
// False if the same text has been given before.
bool netfmt_note_warning(netfmt_shelf *shelf, netfmt_bytes text);

// Reads the wanted columns of a CSV file as literals. It guesses only what the file supports; docs/tables.md has the
// rules, and reading.h the stages.
#pragma once

#include "netfmt/literals.h"

// What a definition may write before a column, each as its own name.
#define NETFMT_COLUMN_MARKERS(X) X(TEXT) X(NUMBER) X(DECIMAL_POINT) X(DECIMAL_COMMA) X(DMY) X(MDY) X(YMD) X(SERIAL_DATE)

typedef enum {
    NETFMT_UNMARKED,
#define X(name) NETFMT_AS_##name,
    NETFMT_COLUMN_MARKERS(X)
#undef X
} netfmt_column_marker;

// Into a JSON value: to its member `name`; or else to its item `number`, from 1; or with neither, to each of its items.
typedef struct {
    const char *name;
    uint32_t number;
} netfmt_step;

// Either every column that a file holds has a name, or none has.
typedef struct {
    netfmt_bytes name; // in UTF-8; `data` is NULL for a column that goes by its number
    uint32_t number;   // from 1
    netfmt_column_marker marker;
    bool is_row_number;      // only netfmt/input/input.h takes such a column
    const netfmt_step *path; // in JSON Lines; `name` is then the path as text, with a zero byte after it
    uint32_t path_length;
} netfmt_column;

// How many steps of the path lead to each item of an array; 0 if it goes through none in that way.
static inline uint32_t netfmt_steps_to_item(const netfmt_column *column) {
    for (uint32_t i = column->path_length; i > 0; i--)
        if (!column->path[i - 1].name && !column->path[i - 1].number) return i;
    return 0;
}

typedef enum { NETFMT_CSV_FILE, NETFMT_JSON_LINES_FILE, NETFMT_TEXT_FILE } netfmt_file_kind;

typedef enum { NETFMT_UNSTATED, NETFMT_STATED_YES, NETFMT_STATED_NO } netfmt_statement;

// What a definition says of its file. All zeros says nothing.
typedef struct {
    const netfmt_column *columns; // the inputs, then the outputs
    uint32_t inputs, outputs;
    netfmt_statement quotes, comments, totals;
    bool states_separator, states_header;
    uint8_t separator; // as in rows.h
    uint32_t header_rows;
    netfmt_file_kind kind;
} netfmt_table_format;

// free(...items) of each vector ends it.
typedef struct {
    netfmt_cells cells; // row after row
    NETFMT_VECTOR(netfmt_line_run) lines;
    NETFMT_VECTOR(netfmt_column_kind) kinds;
} netfmt_table;

// `file` is text as netfmt_decode_text leaves it. After an error, which is appended to `diagnostics`, it gives false
// and leaves `table` empty.
bool netfmt_read_table(const netfmt_source *file, const netfmt_table_format *format, netfmt_pool *pool,
                       netfmt_table *table, netfmt_buffer *diagnostics);
void netfmt_table_free(netfmt_table *table);

// The state of reading one table, and its stages in the order in which they run:
//
//   separator.c, named_header.c   how rows are split, and where the wanted columns are
//   sample.c                      the kinds of cells in the first rows, by which other rows are judged
//   heading.c                     titles, an unnamed header and a row of units
//   body.c                        the rows that are data, as text
//   column.c                      each column, as a whole, to literals
//   totals.c                      rows of sums
//
// A stage that gives false has reported why.
#pragma once

#include "netfmt/csv/cell.h"
#include "netfmt/csv/rows.h"
#include "netfmt/csv/table.h"

enum { CSV_SAMPLE_ROWS = 1000 };

// A row that outlasts its reader.
typedef struct {
    const netfmt_bytes *cells;
    size_t count;
    uint32_t line;
    netfmt_place after;
} csv_row;

// A cell's place in the file's text or, counting on from its end, in `unquoted`.
typedef struct {
    uint32_t start, length;
} csv_span;

typedef struct {
    size_t cell; // in a row, from 0
    netfmt_column_marker marker;
    const char *label; // for messages; NULL for a column that only serves to check totals
    NETFMT_VECTOR(csv_span) spans;
    netfmt_column_kind kind;
    bool may_merge; // cells that differ as typed may be one number
} csv_column;

typedef struct {
    size_t row, cell; // of the label
    netfmt_total_label label;
    bool has_number;
} csv_labelled_row;

// Some columns of the rows that are data.
typedef struct {
    csv_column *columns;
    size_t column_count;
    NETFMT_VECTOR(uint32_t) lines; // one for each row
    NETFMT_VECTOR(csv_labelled_row) labelled;
    NETFMT_VECTOR(size_t) seams; // the rows that follow a repeated header
    netfmt_buffer unquoted;
    netfmt_cells cells; // row after row
} csv_sheet;

typedef struct {
    const netfmt_source *file;
    const netfmt_table_format *format;
    netfmt_pool *pool;
    netfmt_buffer *diagnostics; // NULL while errors are of no interest
    bool is_named;

    netfmt_place body; // of the first row that no stage has skipped
    const uint8_t *end;
    uint8_t separator;
    bool knows_separator;
    csv_row header; // without cells if there is none

    NETFMT_VECTOR(csv_row) sample;
    size_t width;            // of the header, or else of most rows of the sample
    netfmt_cell_kind *kinds; // of most cells in each of so many columns
    bool is_all_text;
    uint32_t readings; // the decimal marks that the sample's numbers show

    netfmt_arena arena;
    netfmt_buffer scratch;
} csv_reading;

// reading.c

// Always false.
__attribute__((format(printf, 3, 4))) bool csv_fail(const csv_reading *reading, uint32_t line, const char *format, ...);
bool csv_fail_at_quote(const csv_reading *reading, uint32_t line, uint32_t column, netfmt_row_status status);
// In quotes, and cut short, for a message.
const char *csv_quote(csv_reading *reading, netfmt_bytes text);
// With its letter case folded away. It lasts until the next call.
netfmt_bytes csv_fold(csv_reading *reading, netfmt_bytes text);

// From `body` on.
void csv_open_rows(const csv_reading *reading, netfmt_rows *rows, uint8_t separator);
csv_row csv_keep_row(csv_reading *reading, const netfmt_rows *rows);
size_t csv_count_filled(const csv_row *row);
bool csv_has_kind(const csv_row *row, netfmt_cell_kind kind);
void csv_sheet_free(csv_sheet *sheet);

// It lasts until the reader goes on.
static inline csv_row csv_row_of(const netfmt_rows *rows) {
    return (csv_row){rows->cells.items, rows->cells.count, rows->start.line, rows->next};
}

static inline netfmt_bytes csv_cell_at(const csv_row *row, size_t cell) {
    return cell < row->count ? row->cells[cell] : (netfmt_bytes){0};
}

static inline netfmt_bytes csv_text_of(const csv_reading *reading, const csv_sheet *sheet, csv_span span) {
    const netfmt_bytes text = reading->file->text;
    return (netfmt_bytes){span.start <= text.length ? text.data + span.start
                                                    : sheet->unquoted.items + (span.start - text.length - 1),
                          span.length};
}

// The stages.

bool csv_find_separator(csv_reading *reading, size_t needed_width);
bool csv_find_named_header(csv_reading *reading, csv_sheet *sheet);
// Skips so many rows, and keeps the first as the header unless there is one.
void csv_skip_header_rows(csv_reading *reading, uint32_t count);
void csv_take_sample(csv_reading *reading, const csv_sheet *sheet);
// Whether each cell is missing, or of its column's kind, or in a column of text.
bool csv_fits_kinds(const csv_reading *reading, const csv_row *row);
bool csv_skip_heading(csv_reading *reading, const csv_sheet *sheet);
bool csv_gather_body(csv_reading *reading, csv_sheet *sheet);
bool csv_convert_column(csv_reading *reading, csv_sheet *sheet, size_t column);
bool csv_drop_totals(csv_reading *reading, csv_sheet *sheet);
// Of an input column, once the totals are gone.
bool csv_check_keys(csv_reading *reading, const csv_sheet *sheet, size_t column);

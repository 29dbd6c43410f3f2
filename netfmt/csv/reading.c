#include "netfmt/csv/reading.h"

#include "netfmt/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGE_SIZE = 1024, QUOTED_BYTES = 80 };

bool csv_fail(const csv_reading *reading, uint32_t line, const char *format, ...) {
    if (!reading->diagnostics) return false;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    netfmt_put_diagnostic_in(reading->diagnostics, reading->file, line, 1, "error", message);
    return false;
}

bool csv_fail_at_quote(const csv_reading *reading, uint32_t line, uint32_t column, netfmt_row_status status) {
    if (!reading->diagnostics) return false;
    netfmt_put_diagnostic_in(
        reading->diagnostics, reading->file, line, column, "error",
        status == NETFMT_OPEN_QUOTE
            ? "a quote that opens in this row is left open; if quotes are plain text in this file, write NO_QUOTES "
              "after its path"
            : "text follows a closing quote; write a quote inside quotes as \"\", or if quotes are plain text in this "
              "file, write NO_QUOTES after its path");
    return false;
}

const char *csv_quote(csv_reading *reading, netfmt_bytes text) {
    const size_t length =
        text.length <= QUOTED_BYTES ? text.length : netfmt_utf8_prefix((netfmt_bytes){text.data, QUOTED_BYTES});
    const size_t size = length + sizeof "'...'";
    char *quoted = netfmt_arena_allocate(&reading->arena, size, 1);
    (void)snprintf(quoted, size, "'%.*s%s'", (int)length, length ? (const char *)text.data : "",
                   length < text.length ? "..." : "");
    return quoted;
}

netfmt_bytes csv_fold(csv_reading *reading, netfmt_bytes text) {
    reading->scratch.count = 0;
    netfmt_put_folded(&reading->scratch, text);
    return netfmt_bytes_of(&reading->scratch);
}

void csv_open_rows(const csv_reading *reading, netfmt_rows *rows, uint8_t separator) {
    netfmt_rows_open(rows, reading->body, reading->end, separator, reading->format->quotes != NETFMT_STATED_NO);
}

csv_row csv_keep_row(csv_reading *reading, const netfmt_rows *rows) {
    csv_row row = csv_row_of(rows);
    netfmt_bytes *cells = netfmt_arena_duplicate(&reading->arena, row.cells, row.count, sizeof *cells);
    for (size_t i = 0; i < row.count; i++)
        cells[i].data = netfmt_arena_duplicate(&reading->arena, cells[i].data, cells[i].length, 1);
    row.cells = cells;
    return row;
}

size_t csv_count_filled(const csv_row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) count += row->cells[i].length > 0;
    return count;
}

bool csv_has_kind(const csv_row *row, netfmt_cell_kind kind) {
    for (size_t i = 0; i < row->count; i++)
        if (netfmt_kind_of_cell(row->cells[i]) == kind) return true;
    return false;
}

void csv_sheet_free(csv_sheet *sheet) {
    for (size_t i = 0; i < sheet->column_count; i++) free(sheet->columns[i].spans.items);
    free(sheet->lines.items);
    free(sheet->labelled.items);
    free(sheet->seams.items);
    free(sheet->unquoted.items);
    free(sheet->cells.items);
}

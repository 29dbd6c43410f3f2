// Splits text into rows of trimmed cells, and knows the line of each.
#pragma once

#include "netfmt/bytes.h"

#include <csv.h>

// Besides a character: any run of blanks separates cells, or nothing does.
enum { NETFMT_AT_BLANKS = ' ', NETFMT_UNSPLIT = 0 };

typedef enum { NETFMT_ROW, NETFMT_ROWS_END, NETFMT_OPEN_QUOTE, NETFMT_TEXT_AFTER_QUOTE } netfmt_row_status;

typedef struct {
    struct csv_parser parser;
    const uint8_t *at, *end;
    uint32_t next_line;
    uint32_t line, column; // where the last row began, or where it went wrong
    bool skip_comments, row_ended;
    netfmt_buffer text;              // the last row's cells, one after another
    NETFMT_VECTOR(size_t) cell_ends; // in `text`
    netfmt_buffer scratch;
} netfmt_rows;

void netfmt_rows_open(netfmt_rows *rows, netfmt_bytes text, uint8_t separator, bool skip_comments);
// Skips rows whose cells are all empty. After a fault, the next call goes on from the line below.
netfmt_row_status netfmt_rows_next(netfmt_rows *rows);
void netfmt_rows_close(netfmt_rows *rows);

// From 0.
static inline netfmt_bytes netfmt_rows_cell(const netfmt_rows *rows, size_t cell) {
    const size_t start = cell ? rows->cell_ends.items[cell - 1] : 0;
    return (netfmt_bytes){rows->text.items + start, rows->cell_ends.items[cell] - start};
}

// Without blanks at either end. The text must be UTF-8.
netfmt_bytes netfmt_trim(netfmt_bytes text);

// Whether the line starts with `#`, after any spaces.
bool netfmt_is_comment(const uint8_t *start, const uint8_t *stop);

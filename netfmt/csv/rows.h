// Splits text into rows of trimmed cells, and knows the line of each.
#pragma once

#include "netfmt/bytes.h"

#include <csv.h>

// Besides a character: any run of blanks separates cells, or nothing does.
enum { NETFMT_AT_BLANKS = ' ', NETFMT_UNSPLIT = 0 };

typedef enum { NETFMT_ROW, NETFMT_ROWS_END, NETFMT_OPEN_QUOTE, NETFMT_TEXT_AFTER_QUOTE } netfmt_row_status;

// How a line starts, after any spaces: without `#`; as in `#101`; or as in `# note`, `## note` and a lone `#`.
typedef enum { NETFMT_NO_HASH, NETFMT_TIGHT_HASH, NETFMT_LOOSE_HASH } netfmt_hash;

// The start of a line.
typedef struct {
    const uint8_t *at;
    uint32_t line;
} netfmt_place;

// The cells last until the next call. Those of a row without quotes point into the text.
typedef struct {
    struct csv_parser parser;
    netfmt_place next, start; // of the line to read; of the last row
    const uint8_t *end;
    uint8_t separator;
    bool has_quoting, row_ended;
    netfmt_hash hash;
    int64_t spare_bytes; // that may yet be read twice, for quotes in comments
    uint32_t column;     // where the last row went wrong
    NETFMT_VECTOR(netfmt_bytes) cells;
    netfmt_buffer unquoted, scratch;
} netfmt_rows;

static inline netfmt_place netfmt_first_place(netfmt_bytes text) {
    return (netfmt_place){text.data, 1};
}

void netfmt_rows_open(netfmt_rows *rows, netfmt_place start, const uint8_t *end, uint8_t separator, bool has_quoting);
// Skips rows whose cells are all empty. After a fault, the next call goes on from the line below.
netfmt_row_status netfmt_rows_next(netfmt_rows *rows);
// Goes on from the second line of the last row: a quote in a comment opens nothing.
void netfmt_rows_drop_line(netfmt_rows *rows);
void netfmt_rows_close(netfmt_rows *rows);

// Without blanks at either end. The text must be UTF-8.
netfmt_bytes netfmt_trim(netfmt_bytes text);

#include "netfmt/table_rows.h"

#include "netfmt/text.h"

#include <utf8proc.h>

enum { STRICT_OPTIONS = CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL, CELL_GROWTH = 1 << 16 };

// The size of the character at `at` if it is a blank, and otherwise 0.
static size_t blank_at(const uint8_t *at, const uint8_t *end) {
    if (*at > ' ' && *at < 0x80) return 0;
    int32_t character = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(at, end - at, &character);
    return size > 0 && netfmt_is_blank(character) ? (size_t)size : 0;
}

netfmt_bytes netfmt_trim(netfmt_bytes text) {
    if (text.length == 0) return text;
    const uint8_t *start = text.data, *end = start + text.length;
    for (size_t size; start < end && (size = blank_at(start, end));) start += size;
    while (start < end) {
        const uint8_t *last = end - 1;
        while (last > start && !netfmt_starts_character(*last)) last--;
        if (!blank_at(last, end)) break;
        end = last;
    }
    return (netfmt_bytes){start, (size_t)(end - start)};
}

bool netfmt_is_comment(const uint8_t *start, const uint8_t *stop) {
    while (start < stop && *start == ' ') start++;
    return start < stop && *start == '#';
}

// libcsv gives NULL for an empty cell without quotes, which between two blanks is no cell.
static void take_cell(void *data, size_t length, void *context) {
    netfmt_rows *rows = context;
    if (!data && csv_get_delim(&rows->parser) == NETFMT_AT_BLANKS) return;
    const netfmt_bytes cell = netfmt_trim((netfmt_bytes){data, length});
    netfmt_put(&rows->text, cell.data, cell.length);
    NETFMT_PUSH(rows->cell_ends, rows->text.count);
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((netfmt_rows *)context)->row_ended = true;
}

static void start_parser(struct csv_parser *parser, uint8_t separator) {
    (void)csv_init(parser, STRICT_OPTIONS);
    csv_set_delim(parser, separator);
    csv_set_blk_size(parser, CELL_GROWTH);
}

void netfmt_rows_open(netfmt_rows *rows, netfmt_bytes text, uint8_t separator, bool skip_comments) {
    const netfmt_reader reader = netfmt_reader_of(text);
    *rows = (netfmt_rows){.at = reader.at, .end = reader.end, .next_line = 1, .skip_comments = skip_comments};
    NETFMT_RESERVE(rows->text, 1);
    start_parser(&rows->parser, separator);
}

// How many bytes were taken: fewer than given if text follows a closing quote.
static size_t feed(netfmt_rows *rows, const uint8_t *data, size_t length) {
    size_t taken = 0;
    while ((taken += csv_parse(&rows->parser, data + taken, length - taken, take_cell, end_row, rows)) < length) {
        if (csv_error(&rows->parser) != CSV_EPARSE) netfmt_out_of_memory();
        if (rows->parser.quoted) break;
        // A quote inside a cell that did not open with one, as in `5" nail`, can only be text.
        (void)csv_set_opts(&rows->parser, CSV_EMPTY_IS_NULL);
        taken += csv_parse(&rows->parser, data + taken, 1, take_cell, end_row, rows);
        (void)csv_set_opts(&rows->parser, STRICT_OPTIONS);
    }
    return taken;
}

// libcsv takes one separator, so each blank outside quotes becomes a space.
static netfmt_bytes with_plain_blanks(netfmt_rows *rows, const uint8_t *at, const uint8_t *stop) {
    rows->scratch.count = 0;
    NETFMT_RESERVE(rows->scratch, (size_t)(stop - at) + 1);
    bool inside = rows->parser.quoted, may_open = true;
    while (at < stop) {
        const size_t blank = inside ? 0 : blank_at(at, stop);
        if (*at == '"' && (inside || may_open))
            inside = !inside, may_open = true;
        else
            may_open = blank;
        rows->scratch.items[rows->scratch.count++] = blank ? ' ' : *at;
        at += blank ? blank : 1;
    }
    return netfmt_bytes_of(&rows->scratch);
}

// Every line end becomes LF, so that a cell of several lines is the same from any system.
static bool feed_line(netfmt_rows *rows, const uint8_t *start, const uint8_t *stop) {
    const netfmt_bytes line = csv_get_delim(&rows->parser) == NETFMT_AT_BLANKS
                                  ? with_plain_blanks(rows, start, stop)
                                  : (netfmt_bytes){start, (size_t)(stop - start)};
    const size_t taken = feed(rows, line.data, line.length);
    if (taken == line.length) return feed(rows, (const uint8_t *)"\n", 1) == 1;
    if (rows->line == rows->next_line - 1) rows->column = 1 + netfmt_count_characters(line.data, line.data + taken);
    const uint8_t separator = csv_get_delim(&rows->parser);
    csv_free(&rows->parser);
    start_parser(&rows->parser, separator);
    return false;
}

netfmt_row_status netfmt_rows_next(netfmt_rows *rows) {
    bool continued = false;
    while (rows->at < rows->end) {
        const uint8_t *start = rows->at, *stop = netfmt_line_stop(start, rows->end);
        rows->at = netfmt_next_line(stop, rows->end);
        rows->next_line++;
        if (!continued) {
            // Files that were joined have a byte order mark at each seam.
            if (stop - start >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0) start += 3;
            if (rows->skip_comments && netfmt_is_comment(start, stop)) continue;
            rows->text.count = rows->cell_ends.count = 0;
            rows->line = rows->next_line - 1;
            rows->column = 1;
            rows->row_ended = false;
        }
        if (!feed_line(rows, start, stop)) return continued ? NETFMT_OPEN_QUOTE : NETFMT_TEXT_AFTER_QUOTE;
        if (rows->row_ended && rows->text.count) return NETFMT_ROW;
        continued = !rows->row_ended && rows->parser.quoted;
    }
    return continued ? NETFMT_OPEN_QUOTE : NETFMT_ROWS_END;
}

void netfmt_rows_close(netfmt_rows *rows) {
    csv_free(&rows->parser);
    free(rows->text.items);
    free(rows->cell_ends.items);
    free(rows->scratch.items);
}

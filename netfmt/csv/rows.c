#include "netfmt/csv/rows.h"

#include "netfmt/text.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { STRICT_OPTIONS = CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL, CELL_GROWTH = 1 << 16, REREADINGS = 4 };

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

static netfmt_hash hash_of(const uint8_t *start, const uint8_t *stop) {
    while (start < stop && *start == ' ') start++;
    if (start == stop || *start++ != '#') return NETFMT_NO_HASH;
    return start == stop || *start == '#' || blank_at(start, stop) ? NETFMT_LOOSE_HASH : NETFMT_TIGHT_HASH;
}

// libcsv gives NULL for an empty cell without quotes, which between two blanks is no cell.
static void take_cell(void *data, size_t length, void *context) {
    netfmt_rows *rows = context;
    if (!data && rows->separator == NETFMT_AT_BLANKS) return;
    const netfmt_bytes cell = netfmt_trim((netfmt_bytes){data, length});
    netfmt_put(&rows->unquoted, cell.data, cell.length);
    NETFMT_PUSH(rows->cells, (netfmt_bytes){.length = cell.length});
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

void netfmt_rows_open(netfmt_rows *rows, netfmt_place start, const uint8_t *end, uint8_t separator, bool has_quoting) {
    *rows = (netfmt_rows){.next = start, .end = end, .separator = separator, .has_quoting = has_quoting, .column = 1};
    rows->spare_bytes = REREADINGS * (end - start.at);
    NETFMT_RESERVE(rows->unquoted, 1);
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
    const netfmt_bytes line = rows->separator == NETFMT_AT_BLANKS ? with_plain_blanks(rows, start, stop)
                                                                  : (netfmt_bytes){start, (size_t)(stop - start)};
    const size_t taken = feed(rows, line.data, line.length);
    if (taken == line.length) return feed(rows, (const uint8_t *)"\n", 1) == 1;
    if (rows->start.line == rows->next.line - 1)
        rows->column = 1 + netfmt_count_characters(line.data, line.data + taken);
    return false;
}

static netfmt_bytes take_line(netfmt_rows *rows) {
    const uint8_t *start = rows->next.at, *stop = netfmt_line_stop(start, rows->end);
    rows->next = (netfmt_place){netfmt_next_line(stop, rows->end), rows->next.line + 1};
    return (netfmt_bytes){start, (size_t)(stop - start)};
}

static netfmt_row_status split_quoted(netfmt_rows *rows, netfmt_bytes line) {
    rows->unquoted.count = 0;
    rows->row_ended = false;
    csv_set_delim(&rows->parser, rows->separator);
    // Without a bound, each of many comments with an open quote could run to the end of the text.
    const bool may_continue = !rows->hash || rows->spare_bytes >= 0;
    bool sound = true, is_continued = false;
    while ((sound = feed_line(rows, line.data, line.data + line.length)) && !rows->row_ended && may_continue &&
           rows->next.at < rows->end) {
        line = take_line(rows);
        is_continued = true;
    }
    if (!sound || !rows->row_ended) {
        csv_free(&rows->parser);
        start_parser(&rows->parser, rows->separator);
        rows->cells.count = 0;
        return sound || is_continued ? NETFMT_OPEN_QUOTE : NETFMT_TEXT_AFTER_QUOTE;
    }
    const uint8_t *at = rows->unquoted.items;
    for (size_t i = 0; i < rows->cells.count; at += rows->cells.items[i++].length) rows->cells.items[i].data = at;
    return NETFMT_ROW;
}

static inline void add_cell(netfmt_rows *rows, const uint8_t *start, const uint8_t *stop) {
    const netfmt_bytes cell = {start, (size_t)(stop - start)};
    const bool is_trim = start<stop && * start> ' ' && *start < 0x80 && stop[-1] > ' ' && stop[-1] < 0x80;
    NETFMT_PUSH(rows->cells, is_trim ? cell : netfmt_trim(cell));
}

// A line without quotes needs no parser and no copy.
static void split_plain(netfmt_rows *rows, netfmt_bytes line) {
    const uint8_t *start = line.data, *stop = start + line.length;
    if (rows->separator == NETFMT_AT_BLANKS) {
        for (const uint8_t *at = start; start < stop;) {
            size_t blank = 0;
            while (at < stop && !(blank = blank_at(at, stop))) at++;
            if (at > start) add_cell(rows, start, at);
            start = at += blank;
        }
        return;
    }
    for (const uint8_t *at; (at = memchr(start, rows->separator, (size_t)(stop - start))); start = at + 1)
        add_cell(rows, start, at);
    add_cell(rows, start, stop);
}

netfmt_row_status netfmt_rows_next(netfmt_rows *rows) {
    while (rows->next.at < rows->end) {
        rows->start = rows->next;
        rows->column = 1;
        rows->cells.count = 0;
        netfmt_bytes line = take_line(rows);
        // Files that were joined have a byte order mark at each seam.
        if (line.length >= 3 && memcmp(line.data, "\xEF\xBB\xBF", 3) == 0) line.data += 3, line.length -= 3;
        rows->hash = hash_of(line.data, line.data + line.length);
        if (rows->has_quoting && memchr(line.data, '"', line.length)) {
            const netfmt_row_status status = split_quoted(rows, line);
            if (status != NETFMT_ROW) return status;
        } else {
            split_plain(rows, line);
        }
        for (size_t i = 0; i < rows->cells.count; i++)
            if (rows->cells.items[i].length) return NETFMT_ROW;
    }
    return NETFMT_ROWS_END;
}

void netfmt_rows_drop_line(netfmt_rows *rows) {
    const uint8_t *reached = rows->next.at;
    rows->next = rows->start;
    (void)take_line(rows);
    rows->spare_bytes -= reached - rows->next.at;
}

void netfmt_rows_close(netfmt_rows *rows) {
    csv_free(&rows->parser);
    free(rows->cells.items);
    free(rows->unquoted.items);
    free(rows->scratch.items);
}

// Rows above the data that have no wanted names to be known by: titles, the header of a table whose columns go by
// number, and a row of units.
#include "netfmt/csv/reading.h"
#include "netfmt/text.h"

#include <utf8proc.h>

void csv_skip_header_rows(csv_reading *reading, uint32_t count) {
    netfmt_rows rows;
    csv_open_rows(reading, &rows, reading->separator);
    for (netfmt_row_status status; count && (status = netfmt_rows_next(&rows)) != NETFMT_ROWS_END;) {
        const netfmt_statement comments = reading->format->comments;
        const bool is_comment = comments == NETFMT_STATED_YES
                                    ? rows.hash != NETFMT_NO_HASH
                                    : comments == NETFMT_UNSTATED && rows.hash == NETFMT_LOOSE_HASH;
        if (is_comment || status != NETFMT_ROW) netfmt_rows_drop_line(&rows);
        if (is_comment) continue;
        if (--count == 0 && !reading->is_named) reading->header = csv_keep_row(reading, &rows);
    }
    reading->body = rows.next;
    netfmt_rows_close(&rows);
}

static bool has_value(const csv_row *row) {
    return csv_has_kind(row, NETFMT_CELL_NUMBER) || csv_has_kind(row, NETFMT_CELL_DATE);
}

static bool is_repeat(const csv_row *row, const csv_row *first) {
    for (size_t cell = 0; cell < row->count && cell < first->count; cell++)
        if (!netfmt_same_cell(row->cells[cell], first->cells[cell])) return false;
    return true;
}

// A word that a later row has too, such as `unknown`, is a value.
static bool recurs(const csv_reading *reading, size_t at, size_t cell) {
    const csv_row *first = &reading->sample.items[at];
    for (const csv_row *row = first + 1; row < reading->sample.items + reading->sample.count; row++)
        if (netfmt_same_cell(csv_cell_at(row, cell), first->cells[cell]) && !is_repeat(row, first)) return true;
    return false;
}

// How many different words, up to two, a row without numbers and dates has in the columns that hold those.
static size_t count_headings(const csv_reading *reading, size_t at) {
    const csv_row *row = &reading->sample.items[at];
    if (has_value(row) || netfmt_total_label_of(row->cells[0]) == NETFMT_LABEL_TOTAL) return 0;
    const netfmt_bytes *first = NULL;
    for (size_t cell = 0; cell < row->count && cell < reading->width; cell++) {
        if (reading->kinds[cell] == NETFMT_CELL_WORD || netfmt_is_missing(row->cells[cell]) ||
            (first && netfmt_same_cell(*first, row->cells[cell])) || recurs(reading, at, cell))
            continue;
        if (first) return 2;
        first = &row->cells[cell];
    }
    return first != NULL;
}

static bool starts_as_unit(netfmt_bytes cell) {
    const int32_t first = netfmt_take_character(&cell);
    return first == '(' || first == '[' || first == '%' ||
           (first > 0 && utf8proc_category(first) == UTF8PROC_CATEGORY_SC);
}

static bool check_no_units(const csv_reading *reading) {
    static const netfmt_bytes dash = {(const uint8_t *)"-", 1};
    if (reading->sample.count < 2) return true;
    const csv_row *row = &reading->sample.items[0];
    const size_t headings = count_headings(reading, 0);
    bool has_sign_of_units = headings > 1 || row->cells[0].length == 0, differs = false;
    // A dash says that a column has no unit.
    bool has_dashes_alone = row->count > 1 && !reading->is_all_text;
    for (size_t cell = 0; cell < row->count; cell++) {
        has_dashes_alone &= row->cells[cell].length == 0 || netfmt_same_cell(row->cells[cell], dash);
        has_sign_of_units |= starts_as_unit(row->cells[cell]);
        differs |= !netfmt_same_cell(row->cells[cell], csv_cell_at(&reading->header, cell));
    }
    if (!has_dashes_alone && (!headings || !has_sign_of_units || !differs)) return true;
    return csv_fail(reading, row->line,
                    "this row has words above columns of numbers or dates, as a row of units has; after the table's "
                    "path, write HEADER and the count of rows before the data, from %s: HEADER 2 skips a row below "
                    "it, and HEADER 1 does not",
                    reading->is_named ? "the one with the names" : "the first");
}

static bool has_gap_after(const csv_reading *reading, size_t at) {
    return at + 1 < reading->sample.count && reading->sample.items[at + 1].line > reading->sample.items[at].after.line;
}

static bool may_be_title(const csv_reading *reading, const csv_row *row) {
    return reading->width > 1 && !has_value(row) &&
           (csv_count_filled(row) == 1 || reading->separator == NETFMT_AT_BLANKS);
}

// Titles and settings may have as many cells as a row, and numbers too. Then only a header further down shows them:
// the last row that has no value.
static bool check_no_later_header(const csv_reading *reading, size_t first) {
    enum { MOST_TITLES = 30 };
    const size_t count = reading->sample.count;
    size_t at = count - 1;
    while (at > first && has_value(&reading->sample.items[at])) at--;
    if (at == first || at > MOST_TITLES || 2 * at >= count + 2 || at + 1 == count || has_gap_after(reading, at) ||
        count_headings(reading, at) < (has_gap_after(reading, at - 1) ? 1U : 2U))
        return true;
    return csv_fail(reading, reading->sample.items[at].line,
                    "this row may be a header, as it has words above numbers or dates; give the columns by name, or "
                    "after the table's path write HEADER %zu to skip it and all above, or HEADER %zu to read them",
                    at + 1, first);
}

static bool skip_titles_and_header(csv_reading *reading) {
    const csv_row *rows = reading->sample.items;
    size_t at = 0;
    for (; at + 1 < reading->sample.count; at++) {
        const bool is_wide = rows[at].count >= reading->width && csv_count_filled(&rows[at]) > 1;
        // Of two rows of headings, the upper one names groups of columns.
        if (is_wide ? !count_headings(reading, at) || !count_headings(reading, at + 1) ||
                          is_repeat(&rows[at + 1], &rows[at]) ||
                          csv_count_filled(&rows[at]) >= csv_count_filled(&rows[at + 1])
                    : !may_be_title(reading, &rows[at]))
            break;
    }
    const size_t headings = count_headings(reading, at);
    if (headings == 1)
        return csv_fail(
            reading, rows[at].line,
            "this row may be a header, as it has a word above a column of numbers or dates; give the "
            "columns by name, or after the table's path write HEADER %zu to skip it or HEADER %zu to read it",
            at + 1, at);
    if (headings) {
        reading->header = rows[at];
        reading->body = rows[at].after;
        return true;
    }
    if (!check_no_later_header(reading, at)) return false;
    // Without a header below it, a title is known by the empty line after it.
    while (at && !has_gap_after(reading, at - 1)) at--;
    if (at == 0 || has_gap_after(reading, at)) return true;
    if (rows[at - 1].count == 2 && reading->width == 2)
        return csv_fail(reading, rows[at - 1].line,
                        "this row may be a title, or have an empty cell; after the table's path, write HEADER %zu to "
                        "skip it or HEADER %zu to read it",
                        at, at - 1);
    reading->body = rows[at - 1].after;
    return true;
}

bool csv_skip_heading(csv_reading *reading, const csv_sheet *sheet) {
    if (reading->format->states_header || reading->sample.count == 0) return true;
    if (!reading->is_named) {
        if (!skip_titles_and_header(reading)) return false;
        if (!reading->header.count) return true;
        csv_take_sample(reading, sheet);
    }
    return check_no_units(reading);
}

// The separator of a table whose columns go by number: the one that splits the most rows, and most evenly.
#include "netfmt/csv/reading.h"

enum { TAB, SEMICOLON, COMMA, CANDIDATES };
static const uint8_t SEPARATORS[CANDIDATES] = {'\t', ';', ','};

// How the first rows split at one separator.
typedef struct {
    size_t rows, split, even; // all; of several cells; as wide as the row before
    uint32_t first_line;
    bool splits_first;
    bool has_odd_comma;     // in a cell, and neither in a number nor before a space, as in prose
    bool pads_other;        // a cell ends in a comma or a semicolon, so this separator may only be padding
    bool has_gap_after_top; // an empty line follows the first row
} tally;

static void look_for_commas(netfmt_bytes cell, tally *seen) {
    if (cell.length == 0) return;
    seen->pads_other |= cell.data[cell.length - 1] == ',' || cell.data[cell.length - 1] == ';';
    if (seen->has_odd_comma || netfmt_kind_of_cell(cell) == NETFMT_CELL_NUMBER) return;
    for (size_t i = 0; i < cell.length; i++)
        seen->has_odd_comma |= cell.data[i] == ',' && (i + 1 == cell.length || cell.data[i + 1] != ' ');
}

static tally tally_of(const csv_reading *reading, uint8_t separator, netfmt_hash loosest) {
    tally seen = {0};
    netfmt_rows rows;
    csv_open_rows(reading, &rows, separator);
    size_t last_width = 0;
    uint32_t after_top = 0;
    for (netfmt_row_status status;
         seen.rows < CSV_SAMPLE_ROWS && (status = netfmt_rows_next(&rows)) != NETFMT_ROWS_END;) {
        if (rows.hash > loosest) {
            netfmt_rows_drop_line(&rows);
            continue;
        }
        // Rows that this separator cannot parse count against it.
        const size_t width = status == NETFMT_ROW ? rows.cells.count : 0;
        if (seen.rows == 1) seen.has_gap_after_top = rows.start.line > after_top;
        if (seen.rows++ == 0) {
            seen.first_line = rows.start.line;
            seen.splits_first = width > 1;
            after_top = rows.next.line;
        }
        seen.split += width > 1;
        seen.even += width > 1 && width == last_width;
        last_width = width;
        for (size_t i = 0; i < width; i++) look_for_commas(rows.cells.items[i], &seen);
    }
    netfmt_rows_close(&rows);
    return seen;
}

static int compare(const tally *left, const tally *right) {
    if (left->split != right->split) return left->split > right->split ? 1 : -1;
    return (left->even > right->even) - (left->even < right->even);
}

bool csv_find_separator(csv_reading *reading, size_t needed_width) {
    const netfmt_statement comments = reading->format->comments;
    netfmt_hash loosest = comments == NETFMT_STATED_NO ? NETFMT_LOOSE_HASH : NETFMT_NO_HASH;
    if (comments == NETFMT_UNSTATED && tally_of(reading, ',', loosest).rows == 0) loosest = NETFMT_TIGHT_HASH;
    tally tallies[CANDIDATES];
    size_t best = TAB;
    for (size_t i = 0; i < CANDIDATES; i++) {
        tallies[i] = tally_of(reading, SEPARATORS[i], loosest);
        const int order = compare(&tallies[i], &tallies[best]);
        if (order > 0 || (order == 0 && best == TAB && tallies[TAB].pads_other)) best = i;
    }
    const tally *seen = &tallies[best];
    const bool has_title = 2 * seen->split >= seen->rows && (needed_width > 1 || seen->has_gap_after_top);
    // Cells may be lined up with spaces in one row and with a tab in the next.
    const bool is_lined_up = best == TAB && !seen->splits_first && !seen->has_gap_after_top &&
                             tally_of(reading, NETFMT_AT_BLANKS, loosest).even + 1 == seen->rows;
    if (seen->split == 0 || is_lined_up || (!seen->splits_first && !has_title)) {
        reading->separator = needed_width > 1 ? NETFMT_AT_BLANKS : NETFMT_UNSPLIT;
        return true;
    }
    reading->separator = SEPARATORS[best];
    if (best != SEMICOLON || !seen->has_odd_comma || compare(seen, &tallies[COMMA]) != 0) return true;
    return csv_fail(reading, seen->first_line,
                    "the separator is in doubt, as the rows split as well at commas as at semicolons; write "
                    "SEPARATOR \",\" or SEPARATOR \";\" after the table's path");
}

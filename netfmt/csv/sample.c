// What an ordinary row of the table looks like, by its first rows.
#include "netfmt/csv/numeral.h"
#include "netfmt/csv/reading.h"

#include <stdlib.h>

static bool is_sampled(const csv_reading *reading, const netfmt_rows *rows, bool takes_hashed) {
    if (rows->hash == NETFMT_NO_HASH || reading->format->comments == NETFMT_STATED_NO) return true;
    const csv_row row = csv_row_of(rows);
    return takes_hashed && rows->hash == NETFMT_TIGHT_HASH &&
           (csv_has_kind(&row, NETFMT_CELL_NUMBER) || csv_has_kind(&row, NETFMT_CELL_DATE));
}

// Gives whether it left out a line like `#101,5`.
static bool take_rows(csv_reading *reading, bool takes_hashed) {
    netfmt_rows rows;
    bool has_left_out = false;
    csv_open_rows(reading, &rows, reading->separator);
    reading->sample.count = 0;
    for (netfmt_row_status status;
         reading->sample.count < CSV_SAMPLE_ROWS && (status = netfmt_rows_next(&rows)) != NETFMT_ROWS_END;) {
        if (!is_sampled(reading, &rows, takes_hashed)) {
            has_left_out |= rows.hash == NETFMT_TIGHT_HASH;
            netfmt_rows_drop_line(&rows);
        } else if (status == NETFMT_ROW) {
            const csv_row row = csv_keep_row(reading, &rows);
            NETFMT_PUSH(reading->sample, row);
        }
    }
    netfmt_rows_close(&rows);
    return has_left_out;
}

// By Boyer and Moore's vote, from the end, as titles come first.
static size_t usual_width(const csv_reading *reading) {
    size_t width = 0, lead = 0;
    for (size_t i = reading->sample.count; i--;) {
        if (lead == 0) width = reading->sample.items[i].count;
        lead = reading->sample.items[i].count == width ? lead + 1 : lead - 1;
    }
    return width;
}

typedef struct {
    size_t counts[NETFMT_CELL_KINDS];
    uint32_t readings;
    bool is_text;
} census;

static void count_cell(census *column, netfmt_bytes cell) {
    netfmt_numeral numeral;
    if (!netfmt_scan_numeral(cell, &numeral)) {
        column->counts[netfmt_kind_of_cell(cell)]++;
        return;
    }
    column->counts[NETFMT_CELL_NUMBER]++;
    if (numeral.readings != NETFMT_BY_EITHER) column->readings |= numeral.readings;
    column->is_text |= numeral.is_code;
}

static void settle_kinds(csv_reading *reading, const csv_sheet *sheet) {
    const size_t width = reading->width = reading->header.count ? reading->header.count : usual_width(reading);
    census *columns = netfmt_allocate(width + 1, sizeof *columns);
    bool may_be_title = width > 1 && !reading->header.count;
    for (size_t i = 0; i < reading->sample.count; i++) {
        const csv_row *row = &reading->sample.items[i];
        may_be_title = may_be_title && csv_count_filled(row) == 1 && csv_has_kind(row, NETFMT_CELL_WORD);
        if (may_be_title) continue;
        for (size_t cell = 0; cell < width && cell < row->count; cell++) count_cell(&columns[cell], row->cells[cell]);
    }
    reading->kinds = netfmt_arena_allocate(&reading->arena, width + 1, sizeof *reading->kinds);
    reading->is_all_text = true;
    reading->readings = 0;
    for (size_t i = 0; i < sheet->column_count; i++)
        if (sheet->columns[i].marker == NETFMT_AS_TEXT && sheet->columns[i].cell < width)
            columns[sheet->columns[i].cell].is_text = true;
    for (size_t cell = 0; cell < width; cell++) {
        const size_t *counts = columns[cell].counts;
        const netfmt_cell_kind kind =
            counts[NETFMT_CELL_DATE] > counts[NETFMT_CELL_NUMBER] ? NETFMT_CELL_DATE : NETFMT_CELL_NUMBER;
        const bool is_typed = counts[kind] && counts[kind] >= counts[NETFMT_CELL_WORD];
        reading->kinds[cell] = is_typed ? kind : NETFMT_CELL_WORD;
        reading->is_all_text &= !is_typed;
        if (is_typed && !columns[cell].is_text) reading->readings |= columns[cell].readings;
    }
    free(columns);
}

void csv_take_sample(csv_reading *reading, const csv_sheet *sheet) {
    const bool has_left_out = take_rows(reading, false);
    settle_kinds(reading, sheet);
    if (!reading->is_all_text || !has_left_out || reading->format->comments != NETFMT_UNSTATED) return;
    // Every row may start like `#101,5`.
    (void)take_rows(reading, true);
    settle_kinds(reading, sheet);
}

bool csv_fits_kinds(const csv_reading *reading, const csv_row *row) {
    for (size_t cell = 0; cell < reading->width && cell < row->count; cell++) {
        if (reading->kinds[cell] == NETFMT_CELL_WORD) continue;
        const netfmt_cell_kind kind = netfmt_kind_of_cell(row->cells[cell]);
        if (kind != NETFMT_CELL_MISSING && kind != reading->kinds[cell]) return false;
    }
    return true;
}

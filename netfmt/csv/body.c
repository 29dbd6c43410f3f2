// Tells the rows that are data from comments and repeated headers, checks their shape, and keeps their wanted cells.
#include "netfmt/csv/reading.h"

#include <ctype.h>

typedef struct {
    csv_reading *reading;
    csv_sheet *sheet;
    netfmt_rows rows;

    // The row that sets the count of cells: the header, or else the first.
    size_t width, least_width;
    uint32_t width_line;
    // A row with empty cells past that count, and whether any row's last cell within it is empty.
    uint32_t overhang_line;
    size_t overhang_width;
    bool has_empty_end;
    // Or whether such a row may hold a number that was cut at its thousands, and some row has no such cells.
    bool may_be_cut, has_exact_row;

    netfmt_interner names; // of the header, their case folded
    uint32_t *name_of;     // for each cell of the header
    uint64_t name_shapes;  // a filter that most other cells fail
} body_reader;

typedef enum { DATA, SKIPPED, REFUSED } verdict;

static verdict judge_hash(body_reader *self, const csv_row *row) {
    const csv_reading *reading = self->reading;
    if (reading->format->comments != NETFMT_UNSTATED)
        return reading->format->comments == NETFMT_STATED_YES ? SKIPPED : DATA;
    const bool is_loose = self->rows.hash == NETFMT_LOOSE_HASH;
    // Under a header that names the columns, comments are rare, and cells such as #ff0000 are not.
    if (reading->is_named && !is_loose) return row->count == 1 && reading->width > 1 ? SKIPPED : DATA;
    if (is_loose && !reading->is_named) return SKIPPED;
    if (row->count == 0 || (row->count != reading->width && reading->width)) return SKIPPED;
    if (!reading->is_all_text) {
        if (csv_fits_kinds(reading, row)) return DATA;
        // A header or a row that was commented out.
        if (is_loose || self->sheet->lines.count == 0 || reading->kinds[0] != NETFMT_CELL_WORD) return SKIPPED;
    }
    (void)csv_fail(reading, row->line,
                   "this line starts with #, but has as many cells as a row; after the table's path, write COMMENTS "
                   "to skip such lines or NO_COMMENTS to read them");
    return REFUSED;
}

static uint64_t shape_of(netfmt_bytes cell) {
    return UINT64_C(1) << (cell.length ? cell.length + 7 * (size_t)(cell.data[0] < 0x80 ? cell.data[0] | ' ' : 0) : 0) %
                              64;
}

static void learn_header(body_reader *self) {
    csv_reading *reading = self->reading;
    self->name_of = netfmt_arena_allocate(&reading->arena, reading->header.count + 1, sizeof *self->name_of);
    for (size_t cell = 0; cell < reading->header.count; cell++) {
        const netfmt_bytes folded = csv_fold(reading, reading->header.cells[cell]);
        self->name_of[cell] = netfmt_intern(&self->names, folded.data, folded.length);
        self->name_shapes |= shape_of(reading->header.cells[cell]);
    }
}

static verdict judge_repeat(body_reader *self, const csv_row *row) {
    csv_reading *reading = self->reading;
    const csv_row *header = &reading->header;
    for (size_t cell = 0; cell < row->count; cell++)
        if (row->cells[cell].length && !(self->name_shapes & shape_of(row->cells[cell]))) return DATA;
    if (csv_count_filled(row) != csv_count_filled(header)) return DATA;
    if (header->count == 1) return netfmt_same_cell(row->cells[0], header->cells[0]) ? SKIPPED : DATA;
    bool is_moved = false, is_recased = false;
    uint64_t balance = 0;
    for (size_t cell = 0; cell < row->count || cell < header->count; cell++) {
        const netfmt_bytes folded = csv_fold(reading, csv_cell_at(row, cell));
        if (csv_cell_at(header, cell).length) balance -= self->name_of[cell];
        if (folded.length == 0) continue;
        const uint32_t name = netfmt_interned(&self->names, folded.data, folded.length);
        if (name == NETFMT_NONE) return DATA;
        balance += name;
        is_moved |= cell >= header->count || name != self->name_of[cell];
        is_recased |= !netfmt_same_cell(row->cells[cell], csv_cell_at(header, cell));
    }
    if (!is_moved && is_recased && reading->is_all_text) {
        (void)csv_fail(reading, row->line,
                       "this row differs from the header of line %u only in letter case, so it may be data; spell it "
                       "as the header is spelt to skip it, or change a name in the header to keep it",
                       header->line);
        return REFUSED;
    }
    if (!is_moved) return SKIPPED;
    if (balance) return DATA;
    (void)csv_fail(reading, row->line,
                   "this row repeats the header of line %u in another order; keep each part in a file of its own, "
                   "with a definition for each",
                   header->line);
    return REFUSED;
}

// Where no kinds can tell, a comma before a space is one of prose, as in an address of two lines.
static bool has_prose_comma(const csv_reading *reading, const csv_row *row) {
    if (reading->separator != ',') return false;
    for (size_t cell = 0; cell < row->count; cell++) {
        const netfmt_bytes text = row->cells[cell];
        if (text.length == 0 || !memchr(text.data, '\n', text.length)) continue;
        const uint8_t *comma = memchr(text.data, ',', text.length - 1);
        if (comma && comma[1] == ' ' && reading->is_all_text) return true;
    }
    return false;
}

// Whether each line of a row of several would be a sound row by itself, were its quotes plain text.
static bool folds_rows(const body_reader *self, const csv_row *row) {
    const csv_reading *reading = self->reading;
    netfmt_rows lines;
    netfmt_rows_open(&lines, self->rows.start, row->after.at, reading->separator, false);
    size_t count = 0;
    bool fits = !has_prose_comma(reading, row);
    for (; fits && netfmt_rows_next(&lines) == NETFMT_ROW; count++) {
        csv_row line = csv_row_of(&lines);
        // The stray quotes themselves say nothing of a cell's kind.
        for (size_t cell = 0; cell < line.count; cell++)
            if (memchr(line.cells[cell].data, '"', line.cells[cell].length)) lines.cells.items[cell].length = 0;
        fits = line.count == (self->width ? self->width : reading->width) && csv_fits_kinds(reading, &line);
    }
    netfmt_rows_close(&lines);
    return fits && count > 1;
}

static bool refuse_width(const body_reader *self, uint32_t line, size_t count) {
    const csv_reading *reading = self->reading;
    return csv_fail(
        reading, line,
        "this row has %zu cell%s, but %s on line %u has %zu; a cell that holds the separator needs quotes%s", count,
        count == 1 ? "" : "s", reading->is_named ? "the header" : "the row", self->width_line, self->width,
        reading->is_named ? ""
                          : ". After the table's path, SEPARATOR states the separator, and HEADER N "
                            "skips N rows");
}

static size_t filled_width(const csv_row *row) {
    size_t width = row->count;
    while (width && row->cells[width - 1].length == 0) width--;
    return width;
}

static bool is_digits(netfmt_bytes cell, size_t least) {
    enum { GROUP = 3 };
    size_t count = 0;
    while (count < cell.length && isdigit(cell.data[count])) count++;
    return count >= least && count <= GROUP && (count == cell.length || (least == GROUP && cell.data[count] == '.'));
}

static bool may_hold_thousands(const csv_row *row) {
    for (size_t cell = 1; cell < row->count; cell++)
        if (is_digits(row->cells[cell - 1], 1) && is_digits(row->cells[cell], 3)) return true;
    return false;
}

// An empty cell past the end is harmless, unless it may be the last column's, pushed there by a cell that was cut in
// two.
static bool check_width(body_reader *self, const csv_row *row) {
    if (self->width == 0) {
        self->width = row->count;
        self->least_width = filled_width(row);
        self->width_line = row->line;
    }
    if (row->count < self->least_width || (row->count > self->width && filled_width(row) > self->width))
        return refuse_width(self, row->line, row->count);
    const bool ends_empty = csv_cell_at(row, self->width - 1).length == 0;
    if (row->count <= self->width) {
        self->has_empty_end |= ends_empty;
        self->has_exact_row = true;
    } else if (!ends_empty && !self->may_be_cut && self->reading->separator != '\t') {
        self->may_be_cut = self->reading->separator == ',' && may_hold_thousands(row);
        if (!self->overhang_line || self->may_be_cut)
            self->overhang_line = row->line, self->overhang_width = row->count;
    }
    return !self->overhang_line || !(self->has_empty_end || (self->may_be_cut && self->has_exact_row)) ||
           refuse_width(self, self->overhang_line, self->overhang_width);
}

static bool has_number_after(const csv_row *row, size_t place) {
    return csv_has_kind(&(csv_row){.cells = row->cells + place, .count = row->count - place}, NETFMT_CELL_NUMBER);
}

// A label stands before the sums, in the first cell that is not empty; after an index or a group it is less sure.
static netfmt_total_label label_of(const csv_row *row, size_t *place) {
    bool is_first = true, has_word = false;
    for (const netfmt_bytes *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->length == 0) continue;
        const bool is_word = cell->data[0] > '9';
        const netfmt_total_label label = is_word ? netfmt_total_label_of(*cell) : NETFMT_NO_LABEL;
        *place = (size_t)(cell - row->cells);
        if (label && is_first) return label;
        if (label == NETFMT_LABEL_TOTAL && has_number_after(row, *place)) return NETFMT_LABEL_LATER;
        if (label && !has_word) return NETFMT_LABEL_IN_PHRASE;
        has_word |= is_word;
        is_first = false;
    }
    return NETFMT_NO_LABEL;
}

static csv_span span_of(body_reader *self, netfmt_bytes cell) {
    const netfmt_bytes text = self->reading->file->text;
    if (cell.length == 0) return (csv_span){0};
    const uintptr_t offset = (uintptr_t)cell.data - (uintptr_t)text.data;
    if (offset < text.length) return (csv_span){(uint32_t)offset, (uint32_t)cell.length};
    const csv_span span = {(uint32_t)(text.length + 1 + self->sheet->unquoted.count), (uint32_t)cell.length};
    netfmt_put(&self->sheet->unquoted, cell.data, cell.length);
    return span;
}

static bool keep_row(body_reader *self, const csv_row *row) {
    const csv_reading *reading = self->reading;
    csv_sheet *sheet = self->sheet;
    if (row->after.line > row->line + 1 && reading->format->quotes == NETFMT_UNSTATED && folds_rows(self, row))
        return csv_fail(reading, row->line,
                        "a quote on this line and one on line %u would fold these rows into one cell; after the "
                        "table's path, write NO_QUOTES if quotes are plain text, or QUOTES if the cell is meant",
                        row->after.line - 1);
    size_t place = 0;
    const netfmt_total_label label =
        reading->format->totals == NETFMT_STATED_NO ? NETFMT_NO_LABEL : label_of(row, &place);
    if (label == NETFMT_LABEL_TOTAL && reading->format->totals == NETFMT_STATED_YES) return true;
    for (csv_column *column = sheet->columns; column < sheet->columns + sheet->column_count; column++) {
        if (column->cell >= row->count && column->label && label != NETFMT_LABEL_TOTAL)
            return csv_fail(reading, row->line, "this row has %zu cell%s, too few for the column %s", row->count,
                            row->count == 1 ? "" : "s", column->label);
        const csv_span span = span_of(self, csv_cell_at(row, column->cell));
        NETFMT_PUSH(column->spans, span);
    }
    if (label)
        NETFMT_PUSH(sheet->labelled,
                    (csv_labelled_row){sheet->lines.count, place, label, csv_has_kind(row, NETFMT_CELL_NUMBER)});
    NETFMT_PUSH(sheet->lines, row->line);
    return (label == NETFMT_LABEL_TOTAL && row->count < self->width) || check_width(self, row);
}

static bool take_row(body_reader *self, netfmt_row_status status) {
    const csv_row row = csv_row_of(&self->rows);
    // A header may itself start with #.
    verdict found = self->name_shapes && row.count ? judge_repeat(self, &row) : DATA;
    if (found == SKIPPED) NETFMT_PUSH(self->sheet->seams, self->sheet->lines.count);
    if (found == DATA && self->rows.hash && (found = judge_hash(self, &row)) == SKIPPED)
        netfmt_rows_drop_line(&self->rows);
    if (found != DATA) return found == SKIPPED;
    if (status != NETFMT_ROW) return csv_fail_at_quote(self->reading, row.line, self->rows.column, status);
    return keep_row(self, &row);
}

bool csv_gather_body(csv_reading *reading, csv_sheet *sheet) {
    body_reader self = {.reading = reading, .sheet = sheet};
    if (reading->is_named) {
        self.width = reading->header.count;
        self.width_line = reading->header.line;
    }
    learn_header(&self);
    csv_open_rows(reading, &self.rows, reading->separator);
    bool sound = true;
    for (netfmt_row_status status; sound && (status = netfmt_rows_next(&self.rows)) != NETFMT_ROWS_END;)
        sound = take_row(&self, status);
    netfmt_rows_close(&self.rows);
    netfmt_interner_free(&self.names);
    return sound;
}

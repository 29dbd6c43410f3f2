// Finds the row that names the wanted columns, and with it the separator.
#include "netfmt/csv/reading.h"

enum { SEPARATOR_COUNT = 3, TITLE_LINES = 30 };

// Where a wanted name stands in a row that may be the header.
typedef struct {
    size_t cell, repeats;
} sighting;

typedef struct {
    csv_reading *reading;
    csv_sheet *sheet;
    netfmt_interner wanted; // the names, their case folded
    uint32_t *names;        // for each column, its number in `wanted`
    sighting *sightings;

    // The row that came nearest to being the header, and the first quote left open.
    size_t most_found;
    uint32_t nearest_line, missing, unclosed_line;

    // Of the header so far.
    bool is_comment;
    size_t widest; // the most filled cells of a row from it on
    uint32_t next_line;
} header_search;

// How many of the wanted names the row has.
static size_t sight_names(header_search *self, const csv_row *row) {
    memset(self->sightings, 0, self->wanted.keys.count * sizeof *self->sightings);
    size_t found = 0;
    for (size_t cell = 0; cell < row->count; cell++) {
        const netfmt_bytes folded = csv_fold(self->reading, row->cells[cell]);
        const uint32_t name = netfmt_interned(&self->wanted, folded.data, folded.length);
        if (name == NETFMT_NONE) continue;
        found += self->sightings[name].repeats++ == 0;
        self->sightings[name].cell = cell;
    }
    return found;
}

// Whether the row that had all the names so far is only a title above this one, which has them too.
static bool is_better(const header_search *self, const netfmt_rows *rows, const csv_row *row) {
    const csv_row *earlier = &self->reading->header;
    if (self->is_comment && rows->hash != NETFMT_LOOSE_HASH && row->line >= earlier->after.line && self->next_line == 0)
        return true;
    const size_t filled = csv_count_filled(row);
    if (filled > self->widest) return true;
    return self->next_line == 0 && row->line >= earlier->after.line && filled == self->widest &&
           !csv_has_kind(row, NETFMT_CELL_NUMBER) &&
           (row->line > earlier->after.line || csv_has_kind(earlier, NETFMT_CELL_NUMBER));
}

static void consider(header_search *self, const netfmt_rows *rows) {
    csv_reading *reading = self->reading;
    const csv_row row = csv_row_of(rows);
    const size_t found = sight_names(self, &row);
    if (found == self->wanted.keys.count && (!reading->header.count || is_better(self, rows, &row))) {
        reading->header = csv_keep_row(reading, rows);
        reading->separator = rows->separator;
        self->is_comment = rows->hash == NETFMT_LOOSE_HASH;
        self->widest = csv_count_filled(&row);
        self->next_line = 0;
    } else if (reading->header.count) {
        if (rows->separator != reading->separator || row.line <= reading->header.line) return;
        if (csv_count_filled(&row) > self->widest) self->widest = csv_count_filled(&row);
        if (!self->next_line && rows->hash != NETFMT_LOOSE_HASH && self->widest > 1) self->next_line = row.line;
    } else if (found > self->most_found) {
        self->most_found = found;
        self->nearest_line = row.line;
        for (self->missing = 0; self->sightings[self->names[self->missing]].repeats;) self->missing++;
    }
}

// Reads on with each separator, always with the one that is furthest behind.
static void search(header_search *self) {
    static const uint8_t separators[SEPARATOR_COUNT] = {',', ';', '\t'};
    const csv_reading *reading = self->reading;
    const size_t count = reading->knows_separator ? 1 : SEPARATOR_COUNT;
    netfmt_rows readers[SEPARATOR_COUNT];
    netfmt_row_status statuses[SEPARATOR_COUNT];
    for (size_t i = 0; i < count; i++) {
        csv_open_rows(reading, &readers[i], reading->knows_separator ? reading->separator : separators[i]);
        statuses[i] = netfmt_rows_next(&readers[i]);
    }
    for (;;) {
        size_t next = count;
        for (size_t i = 0; i < count; i++)
            if (statuses[i] != NETFMT_ROWS_END && (next == count || readers[i].start.line < readers[next].start.line))
                next = i;
        if (next == count) break;
        netfmt_rows *rows = &readers[next];
        if (reading->header.count && rows->start.line > reading->header.line + TITLE_LINES) break;
        if (rows->hash && reading->format->comments == NETFMT_STATED_YES)
            netfmt_rows_drop_line(rows);
        else if (statuses[next] == NETFMT_ROW)
            consider(self, rows);
        else if (rows->hash)
            netfmt_rows_drop_line(rows);
        else if (statuses[next] == NETFMT_OPEN_QUOTE && !self->unclosed_line)
            self->unclosed_line = rows->start.line;
        statuses[next] = netfmt_rows_next(rows);
    }
    for (size_t i = 0; i < count; i++) netfmt_rows_close(&readers[i]);
}

static bool report_no_header(const header_search *self) {
    const csv_reading *reading = self->reading;
    if (self->most_found)
        return csv_fail(reading, self->nearest_line, "this row looks like the header, but has no column %s",
                        self->sheet->columns[self->missing].label);
    if (self->unclosed_line) return csv_fail_at_quote(reading, self->unclosed_line, 1, NETFMT_OPEN_QUOTE);
    return csv_fail(reading, reading->file->text.length ? 1 : 0,
                    "no row is a header with the column %s%s; for a table without a header, give its columns by "
                    "number, as in {1:2}",
                    self->sheet->columns[0].label,
                    reading->knows_separator ? ""
                                             : ", split at commas, semicolons or tabs; for another separator, write "
                                               "it after the path, as in SEPARATOR \"|\"");
}

static bool adopt_header(header_search *self) {
    csv_reading *reading = self->reading;
    (void)sight_names(self, &reading->header);
    for (size_t i = 0; i < self->sheet->column_count; i++) {
        const sighting seen = self->sightings[self->names[i]];
        self->sheet->columns[i].cell = seen.cell;
        if (seen.repeats > 1)
            return csv_fail(reading, reading->header.line, "the header has the column %s twice",
                            self->sheet->columns[i].label);
    }
    // A header of one cell shows no separator, so none may cut a row short.
    if (reading->header.count == 1 && !reading->knows_separator) reading->separator = NETFMT_UNSPLIT;
    reading->body = reading->header.after;
    return true;
}

bool csv_find_named_header(csv_reading *reading, csv_sheet *sheet) {
    header_search self = {.reading = reading, .sheet = sheet};
    self.names = netfmt_arena_allocate(&reading->arena, sheet->column_count, sizeof *self.names);
    for (size_t i = 0; i < sheet->column_count; i++) {
        const netfmt_bytes folded = csv_fold(reading, netfmt_trim(reading->format->columns[i].name));
        self.names[i] = netfmt_intern(&self.wanted, folded.data, folded.length);
    }
    self.sightings = netfmt_arena_allocate(&reading->arena, self.wanted.keys.count, sizeof *self.sightings);
    search(&self);
    const bool sound = reading->header.count ? adopt_header(&self) : report_no_header(&self);
    netfmt_interner_free(&self.wanted);
    return sound;
}

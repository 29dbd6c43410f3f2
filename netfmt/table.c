#include "netfmt/table.h"

#include "netfmt/table_rows.h"
#include "netfmt/text.h"

#include <stdarg.h>

enum { SEPARATOR_COUNT = 3, MESSAGE_SIZE = 512, QUOTED_NAME = 80 };

typedef struct {
    size_t cell;       // in a row, from 0
    size_t counts[2];  // of strings, and of integers
    uint32_t lines[2]; // where the first of each is
    bool has_words;    // a string that is no number with a fraction or an exponent
    uint32_t folded;   // the number of its name in `wanted`
} column_state;

typedef struct {
    const netfmt_source *file;
    const netfmt_column *columns;
    uint32_t column_count;
    column_state *states;
    netfmt_buffer *diagnostics;
    netfmt_interner wanted; // the names of columns, their case folded
    netfmt_buffer scratch;
} table;

// Where a name of `wanted` stands in a row that may be the header.
typedef struct {
    size_t cell, repeats;
} sighting;

__attribute__((format(printf, 5, 6))) static void report(const table *self, uint32_t line, uint32_t column,
                                                         const char *severity, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    netfmt_put_diagnostic_in(self->diagnostics, self->file, line, column, severity, message);
}

// Lasts until `scratch` is next used.
static const char *label_of(table *self, uint32_t column) {
    const netfmt_bytes name = self->columns[column].name;
    self->scratch.count = 0;
    if (name.data)
        netfmt_put_format(&self->scratch, "'%.*s'", name.length < QUOTED_NAME ? (int)name.length : QUOTED_NAME,
                          (const char *)name.data);
    else
        netfmt_put_format(&self->scratch, "%u", self->columns[column].number);
    NETFMT_PUSH(self->scratch, 0);
    return (const char *)self->scratch.items;
}

static void report_quote(const table *self, const netfmt_rows *rows, netfmt_row_status status) {
    report(self, rows->line, rows->column, "error", "%s",
           status == NETFMT_OPEN_QUOTE ? "a quote that opens in this row is left open"
                                       : "text follows a closing quote; write a quote inside quotes as \"\"");
}

static const netfmt_buffer *fold(table *self, netfmt_bytes name) {
    self->scratch.count = 0;
    netfmt_put_folded(&self->scratch, name);
    return &self->scratch;
}

// How many of the wanted names the row has.
static size_t sight_names(table *self, const netfmt_rows *rows, sighting *sightings) {
    memset(sightings, 0, self->wanted.keys.count * sizeof *sightings);
    size_t found = 0;
    for (size_t cell = 0; cell < rows->cell_ends.count; cell++) {
        const netfmt_buffer *folded = fold(self, netfmt_rows_cell(rows, cell));
        const uint32_t name = netfmt_interned(&self->wanted, folded->items, folded->count);
        if (name == NETFMT_NONE) continue;
        found += sightings[name].repeats++ == 0;
        sightings[name].cell = cell;
    }
    return found;
}

static bool adopt_header(table *self, const netfmt_rows *rows, const sighting *sightings) {
    for (uint32_t column = 0; column < self->column_count; column++) {
        const sighting seen = sightings[self->states[column].folded];
        self->states[column].cell = seen.cell;
        if (seen.repeats == 1) continue;
        report(self, rows->line, 1, "error", "the header has the column %s twice", label_of(self, column));
        return false;
    }
    return true;
}

// The row that came nearest to being the header.
typedef struct {
    size_t found;
    uint32_t line, missing;
} near_header;

static void report_no_header(table *self, near_header nearest, const netfmt_rows *unclosed) {
    if (nearest.found)
        report(self, nearest.line, 1, "error", "this row looks like the header, but has no column %s",
               label_of(self, nearest.missing));
    else if (unclosed)
        report_quote(self, unclosed, NETFMT_OPEN_QUOTE);
    else
        report(self, self->file->text.length ? 1 : 0, 1, "error",
               "no row is a header with the column %s, split at commas, semicolons or tabs; for a table without a "
               "header, give its columns by number, as in {1:2}",
               label_of(self, 0));
}

// Reads on with each separator, always with the one that is furthest behind. Gives the reader that met the header.
static netfmt_rows *find_header(table *self, netfmt_rows readers[SEPARATOR_COUNT]) {
    for (uint32_t column = 0; column < self->column_count; column++) {
        const netfmt_buffer *folded = fold(self, netfmt_trim(self->columns[column].name));
        self->states[column].folded = netfmt_intern(&self->wanted, folded->items, folded->count);
    }
    sighting *sightings = netfmt_allocate(self->wanted.keys.count, sizeof *sightings);
    netfmt_row_status statuses[SEPARATOR_COUNT];
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) statuses[i] = netfmt_rows_next(&readers[i]);
    near_header nearest = {0};
    netfmt_rows *header = NULL, unclosed = {0};
    for (;;) {
        size_t next = SEPARATOR_COUNT;
        for (size_t i = 0; i < SEPARATOR_COUNT; i++)
            if (statuses[i] != NETFMT_ROWS_END && (next == SEPARATOR_COUNT || readers[i].line < readers[next].line))
                next = i;
        if (next == SEPARATOR_COUNT) {
            report_no_header(self, nearest, unclosed.line ? &unclosed : NULL);
            break;
        }
        netfmt_rows *rows = &readers[next];
        const size_t found = statuses[next] == NETFMT_ROW ? sight_names(self, rows, sightings) : 0;
        if (found == self->wanted.keys.count) {
            if (adopt_header(self, rows, sightings)) header = rows;
            break;
        }
        if (found > nearest.found) {
            nearest = (near_header){.found = found, .line = rows->line};
            while (sightings[self->states[nearest.missing].folded].repeats) nearest.missing++;
        }
        if (statuses[next] == NETFMT_OPEN_QUOTE && !unclosed.line) unclosed = *rows;
        statuses[next] = netfmt_rows_next(rows);
    }
    free(sightings);
    return header;
}

// Of a table without a header: the first of tab, semicolon and comma that its first row has outside quotes.
static uint8_t find_separator(const table *self) {
    const uint8_t *at = self->file->text.data, *end = at + self->file->text.length;
    bool seen[UINT8_MAX + 1] = {false};
    for (bool has_text = false, quoted = false; at < end && (quoted || !has_text);) {
        const uint8_t *start = at, *stop = netfmt_line_stop(at, end);
        at = netfmt_next_line(stop, end);
        if (!quoted &&
            (netfmt_is_comment(start, stop) || !netfmt_trim((netfmt_bytes){start, (size_t)(stop - start)}).length))
            continue;
        if (!quoted) seen['\t'] = seen[';'] = seen[','] = false;
        // A quote opens only at the start of a cell, or straight after one that closed.
        for (bool may_open = true; start < stop; start++) {
            const bool is_text = !strchr("\t ;,\"", *start);
            if (*start == '"' && (quoted || may_open)) quoted = !quoted;
            if (!quoted) seen[*start] = true;
            may_open = !is_text;
            has_text |= is_text;
        }
    }
    for (const char *separator = "\t;,"; *separator; separator++)
        if (seen[(uint8_t)*separator]) return (uint8_t)*separator;
    for (uint32_t column = 0; column < self->column_count; column++)
        if (self->columns[column].number > 1) return NETFMT_AT_BLANKS;
    return NETFMT_UNSPLIT;
}

// Excel's way to say it: a first line such as `sep=;`. 0 if there is none.
static uint8_t stated_separator(netfmt_bytes text) {
    static const char start[] = "sep=";
    const bool fits = text.length >= sizeof start &&
                      netfmt_line_stop(text.data, text.data + text.length) == text.data + sizeof start &&
                      memcmp(text.data, start, strlen(start)) == 0;
    return fits && strchr(",;\t|", text.data[strlen(start)]) ? text.data[strlen(start)] : 0;
}

// Empty unless the cell is an integer.
static netfmt_bytes digits_of(netfmt_bytes cell) {
    if (cell.length && (cell.data[0] == '-' || cell.data[0] == '+')) cell.data++, cell.length--;
    if (cell.length > 1 && cell.data[0] == '0') return (netfmt_bytes){0};
    for (size_t i = 0; i < cell.length; i++)
        if (cell.data[i] < '0' || cell.data[i] > '9') return (netfmt_bytes){0};
    return cell;
}

static size_t skip_digits(netfmt_bytes cell, size_t at) {
    while (at < cell.length && cell.data[at] >= '0' && cell.data[at] <= '9') at++;
    return at;
}

static size_t skip_one_of(netfmt_bytes cell, size_t at, const char *bytes) {
    return at + (at < cell.length && strchr(bytes, cell.data[at]));
}

// As in 5.0, -0,25 or 1E+06.
static bool is_fractional(netfmt_bytes cell) {
    const size_t start = skip_one_of(cell, 0, "+-"), whole = skip_digits(cell, start);
    size_t end = skip_digits(cell, skip_one_of(cell, whole, ".,"));
    if (skip_one_of(cell, end, "eE") > end) end = skip_digits(cell, skip_one_of(cell, end + 1, "+-"));
    return whole > start && end > whole && end == cell.length && skip_digits(cell, end - 1) == end;
}

static bool take_row(table *self, const netfmt_rows *rows, netfmt_pool *pool, netfmt_cells *cells) {
    for (uint32_t column = 0; column < self->column_count; column++) {
        column_state *state = &self->states[column];
        if (state->cell >= rows->cell_ends.count) {
            report(self, rows->line, 1, "error", "this row has %zu cell%s, too few for the column %s",
                   rows->cell_ends.count, rows->cell_ends.count == 1 ? "" : "s", label_of(self, column));
            return false;
        }
        const netfmt_bytes cell = netfmt_rows_cell(rows, state->cell), digits = digits_of(cell);
        const bool is_integer = digits.length > 0;
        if (state->counts[is_integer]++ == 0) state->lines[is_integer] = rows->line;
        if (!is_integer && !state->has_words) state->has_words = !is_fractional(cell);
        const netfmt_literal literal = is_integer ? netfmt_pool_add_decimal(pool, digits, cell.data[0] == '-')
                                                  : netfmt_pool_add(pool, (netfmt_constant){NETFMT_STRING, cell});
        NETFMT_PUSH(*cells, literal);
    }
    return true;
}

// The odd kind is the rarer one, or else the later.
static void warn_of_odd_columns(table *self) {
    static const char *const kinds[] = {"a string", "an integer"};
    for (uint32_t column = 0; column < self->column_count; column++) {
        const column_state *state = &self->states[column];
        if (state->counts[0] && !state->counts[1] && !state->has_words)
            report(self, state->lines[0], 1, "warning",
                   "the column %s holds numbers with a fraction or an exponent, which are read as strings; save them "
                   "as integers to compute with them",
                   label_of(self, column));
        if (!state->counts[0] || !state->counts[1]) continue;
        const bool odd = state->counts[0] == state->counts[1] ? state->lines[1] > state->lines[0]
                                                              : state->counts[1] < state->counts[0];
        report(self, state->lines[odd], 1, "warning",
               "the column %s holds %s on this line, but %s on line %u; an integer never equals a string",
               label_of(self, column), kinds[odd], kinds[!odd], state->lines[!odd]);
    }
}

// A spreadsheet's row of sums reads as well as any other, and would be counted with them.
static void warn_of_totals(table *self, const netfmt_rows *last) {
    static const char *const labels[] = {"total", "totals", "grand total", "итого", "всего"};
    size_t cell = 0;
    while (netfmt_rows_cell(last, cell).length == 0) cell++;
    netfmt_bytes label = netfmt_bytes_of(fold(self, netfmt_rows_cell(last, cell)));
    label.length -= label.length && label.data[label.length - 1] == ':';
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if (label.length == strlen(labels[i]) && memcmp(label.data, labels[i], label.length) == 0)
            report(self, last->line, 1, "warning", "the last row looks like a total, but is read as data");
}

// Whether nothing but blanks and empty cells is left.
static bool is_last(const netfmt_rows *rows) {
    const uint8_t *at = rows->at;
    while (at < rows->end && (*at <= ' ' || *at == ',' || *at == ';')) at++;
    return at == rows->end;
}

// `header_width` is 0 if there is no header.
static bool take_rows(table *self, netfmt_rows *rows, size_t header_width, netfmt_pool *pool, netfmt_cells *cells) {
    for (netfmt_row_status status; (status = netfmt_rows_next(rows)) != NETFMT_ROWS_END;) {
        if (status != NETFMT_ROW) {
            report_quote(self, rows, status);
            return false;
        }
        if (!take_row(self, rows, pool, cells)) return false;
        if (is_last(rows)) warn_of_totals(self, rows);
        if (header_width && rows->cell_ends.count > header_width &&
            rows->cell_ends.items[header_width - 1] < rows->text.count) {
            report(self, rows->line, 1, "warning",
                   "this row has %zu cells, but the header has %zu; a cell that holds the separator needs quotes",
                   rows->cell_ends.count, header_width);
            header_width = 0;
        }
    }
    warn_of_odd_columns(self);
    return true;
}

static bool read_by_name(table *self, netfmt_pool *pool, netfmt_cells *cells) {
    static const uint8_t separators[SEPARATOR_COUNT] = {',', ';', '\t'};
    netfmt_rows readers[SEPARATOR_COUNT];
    const uint8_t stated = stated_separator(self->file->text);
    for (size_t i = 0; i < SEPARATOR_COUNT; i++)
        netfmt_rows_open(&readers[i], self->file->text, stated ? stated : separators[i], false);
    netfmt_rows *rows = find_header(self, readers);
    // A header of one cell shows no separator, so none may cut a row short.
    if (rows && rows->cell_ends.count == 1) csv_set_delim(&rows->parser, NETFMT_UNSPLIT);
    const bool sound = rows && take_rows(self, rows, rows->cell_ends.count, pool, cells);
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) netfmt_rows_close(&readers[i]);
    return sound;
}

static bool read_by_number(table *self, netfmt_pool *pool, netfmt_cells *cells) {
    for (uint32_t column = 0; column < self->column_count; column++)
        self->states[column].cell = self->columns[column].number - 1;
    netfmt_rows rows;
    const uint8_t stated = stated_separator(self->file->text);
    netfmt_rows_open(&rows, self->file->text, stated ? stated : find_separator(self), true);
    if (stated) (void)netfmt_rows_next(&rows);
    const bool sound = take_rows(self, &rows, 0, pool, cells);
    netfmt_rows_close(&rows);
    return sound;
}

bool netfmt_read_table(const netfmt_source *file, const netfmt_column *columns, uint32_t column_count,
                       netfmt_pool *pool, netfmt_cells *cells, netfmt_buffer *diagnostics) {
    table self = {.file = file, .columns = columns, .column_count = column_count, .diagnostics = diagnostics};
    self.states = netfmt_allocate(column_count, sizeof *self.states);
    const bool sound = columns[0].name.data ? read_by_name(&self, pool, cells) : read_by_number(&self, pool, cells);
    free(self.states);
    free(self.scratch.items);
    netfmt_interner_free(&self.wanted);
    return sound;
}

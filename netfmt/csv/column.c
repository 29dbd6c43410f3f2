// Settles what a column holds from all of its cells, and then makes each a literal.
#include "netfmt/csv/numeral.h"
#include "netfmt/csv/reading.h"
#include "netfmt/csv/written_date.h"

#include <stdlib.h>

// A witness is the number of a row, from 1, whose cell shows something; or 0 if none does.
typedef size_t witness;

typedef struct {
    csv_reading *reading;
    csv_sheet *sheet;
    csv_column *column;
    size_t counts[NETFMT_CELL_KINDS];

    witness only_by[NETFMT_BY_COMMA + 1]; // for each reading, a number that has no other
    witness two_numbers, other_unit;
    int32_t unit;
    bool has_code, has_unmarked, has_padded_doubt;
    bool has_dressed, has_padding, has_varied_places; // ways for two spellings to be one number
    size_t places;

    witness only_in[NETFMT_BY_MDY + 1];
    witness two_dates, short_year;
} survey;

static netfmt_bytes cell_of(const survey *self, witness row) {
    return csv_text_of(self->reading, self->sheet, self->column->spans.items[row - 1]);
}

static const char *quote(const survey *self, witness row) {
    return csv_quote(self->reading, cell_of(self, row));
}

static uint32_t line_of(const survey *self, witness row) {
    return self->sheet->lines.items[row - 1];
}

static netfmt_literal *literal_of(const survey *self, witness row) {
    return &self->sheet->cells
                .items[(row - 1) * self->sheet->column_count + (size_t)(self->column - self->sheet->columns)];
}

static void note(witness *first, witness row) {
    if (!*first) *first = row;
}

// A bare number beside amounts in one currency is such an amount; beside percentages it has two readings.
static void survey_unit(survey *self, int32_t unit, witness row) {
    if (self->counts[NETFMT_CELL_NUMBER] && ((unit && self->unit) || unit == '%' || self->unit == '%'))
        note(&self->other_unit, row);
    if (unit) self->unit = unit;
}

static void survey_number(survey *self, const netfmt_numeral *numeral, netfmt_bytes cell, witness row) {
    if (self->counts[NETFMT_CELL_NUMBER] == 0) self->places = numeral->last_group;
    self->has_code |= numeral->is_code;
    self->has_dressed |= !numeral->is_plain;
    self->has_varied_places |= numeral->last_group != self->places;
    if (numeral->unit != self->unit) survey_unit(self, numeral->unit, row);
    if (!numeral->last_mark) {
        self->has_unmarked = true;
        return;
    }
    const bool ends_in_zero = cell.data[cell.length - 1] == '0';
    self->has_padding |= ends_in_zero;
    if (numeral->readings != NETFMT_BY_EITHER) note(&self->only_by[numeral->readings], row);
    if (netfmt_is_two_numbers(numeral)) {
        note(&self->two_numbers, row);
        self->has_padded_doubt |= ends_in_zero;
    }
}

static void survey_date(survey *self, const netfmt_written_date *date, witness row) {
    if (date->has_short_year) note(&self->short_year, row);
    if (date->is_fixed || date->has_short_year) return;
    if (date->orders == NETFMT_BY_DMY || date->orders == NETFMT_BY_MDY)
        note(&self->only_in[date->orders], row);
    else if (date->orders && date->parts[0] != date->parts[1])
        note(&self->two_dates, row);
}

// Beside 10.0.0.1, the cell 192.168.100.200 is no number.
static bool is_dotted_quad(netfmt_bytes cell) {
    size_t dots = 0, at = 0;
    for (; at < cell.length && (cell.data[at] == '.' || (cell.data[at] >= '0' && cell.data[at] <= '9')); at++)
        dots += cell.data[at] == '.';
    return at == cell.length && dots == 3 && cell.length >= strlen("0.0.0.0");
}

static void survey_cells(survey *self) {
    const csv_labelled_row *labelled = self->sheet->labelled.items;
    size_t next_labelled = 0;
    for (witness row = 1; row <= self->sheet->lines.count; row++) {
        const netfmt_bytes cell = cell_of(self, row);
        netfmt_numeral numeral;
        netfmt_written_date date;
        netfmt_cell_kind kind = NETFMT_CELL_WORD;
        if (netfmt_scan_numeral(cell, &numeral)) {
            survey_number(self, &numeral, cell, row);
            kind = NETFMT_CELL_NUMBER;
        } else if (netfmt_scan_date(cell, &date)) {
            survey_date(self, &date, row);
            kind = NETFMT_CELL_DATE;
        } else {
            while (next_labelled < self->sheet->labelled.count && labelled[next_labelled].row < row - 1)
                next_labelled++;
            const bool is_label = next_labelled < self->sheet->labelled.count && labelled[next_labelled].row == row - 1;
            if (is_label || netfmt_is_missing(cell)) continue;
            self->has_code |= is_dotted_quad(cell);
        }
        self->counts[kind]++;
    }
}

static netfmt_literal string_of(const survey *self, netfmt_bytes text) {
    return netfmt_pool_add(self->reading->pool, (netfmt_constant){NETFMT_STRING, text});
}

static bool make_text(survey *self) {
    for (witness row = 1; row <= self->sheet->lines.count; row++)
        *literal_of(self, row) = string_of(self, cell_of(self, row));
    self->column->kind = self->counts[NETFMT_CELL_NUMBER] ? NETFMT_COLUMN_CODES : NETFMT_COLUMN_ANY;
    return true;
}

// The reading of a column whose every mark, as in 1.234, may be either; 0 if nothing else in the file tells.
static uint32_t reading_by_file(const survey *self) {
    const csv_reading *reading = self->reading;
    const netfmt_bytes cell = cell_of(self, self->two_numbers);
    const bool has_comma = memchr(cell.data, ',', cell.length);
    // Whatever pads 1.2 to 1.200 would not leave 950 bare, so the mark cannot be taken for a decimal one.
    const uint32_t ruled_out = !self->has_unmarked || !self->has_padded_doubt ? 0
                               : has_comma                                    ? NETFMT_BY_COMMA
                                                                              : NETFMT_BY_POINT;
    if (reading->readings) return reading->readings == NETFMT_BY_EITHER ? 0 : reading->readings & ~ruled_out;
    if (reading->separator != ',' && reading->separator != NETFMT_AT_BLANKS) return 0;
    // These separators go with a decimal point, but "1,234" alone looks decimal.
    return has_comma && !self->has_unmarked ? 0 : NETFMT_BY_POINT & ~ruled_out;
}

// 0 after an error.
static uint32_t settle_mark(const survey *self) {
    static const char ADVICE[] = "write DECIMAL_POINT, DECIMAL_COMMA or TEXT before the column";
    if (self->column->marker == NETFMT_AS_DECIMAL_POINT) return NETFMT_BY_POINT;
    if (self->column->marker == NETFMT_AS_DECIMAL_COMMA) return NETFMT_BY_COMMA;
    const witness point = self->only_by[NETFMT_BY_POINT], comma = self->only_by[NETFMT_BY_COMMA];
    if (point && comma) {
        const witness earlier = point < comma ? point : comma, later = point < comma ? comma : point;
        return csv_fail(self->reading, line_of(self, later),
                        "the column %s has %s here and %s on line %u, so its decimal mark is in doubt; %s",
                        self->column->label, quote(self, later), quote(self, earlier), line_of(self, earlier), ADVICE);
    }
    if (comma) return NETFMT_BY_COMMA;
    if (point || !self->two_numbers) return NETFMT_BY_POINT;
    const uint32_t reading = reading_by_file(self);
    if (reading) return reading;
    return csv_fail(self->reading, line_of(self, self->two_numbers),
                    "%s in the column %s is ambiguous: its mark may be decimal or part thousands; %s",
                    quote(self, self->two_numbers), self->column->label, ADVICE);
}

static bool make_numbers(survey *self) {
    csv_column *column = self->column;
    if (self->other_unit && column->marker == NETFMT_UNMARKED)
        return csv_fail(self->reading, line_of(self, self->other_unit),
                        "%s has another unit than the numbers above it in the column %s; write TEXT before the "
                        "column, or NUMBER to drop currencies and read 5%% as 0.05",
                        quote(self, self->other_unit), column->label);
    const uint32_t reading = settle_mark(self);
    if (!reading) return false;
    for (witness row = 1; row <= self->sheet->lines.count; row++) {
        const netfmt_bytes cell = cell_of(self, row);
        netfmt_numeral numeral;
        if (!netfmt_scan_numeral(cell, &numeral) || !(numeral.readings & reading))
            *literal_of(self, row) = string_of(self, cell);
        else if (!netfmt_numeral_value(&numeral, reading, self->reading->pool, literal_of(self, row)))
            return csv_fail(self->reading, line_of(self, row),
                            "the exponent of %s is past the limit; if the column %s holds codes, write TEXT before it",
                            quote(self, row), column->label);
    }
    column->kind = NETFMT_COLUMN_NUMBERS;
    column->may_merge = column->marker == NETFMT_UNMARKED &&
                        (self->has_dressed || (self->has_varied_places && (self->has_padding || self->two_numbers)));
    return true;
}

// 0 after an error.
static uint32_t settle_order(const survey *self) {
    const char *label = self->column->label;
    if (self->short_year)
        return csv_fail(self->reading, line_of(self, self->short_year),
                        "the date %s in the column %s is ambiguous, as its year has two digits; write DMY, MDY or YMD "
                        "before the column for years from 1969 to 2068, or TEXT",
                        quote(self, self->short_year), label);
    const witness dmy = self->only_in[NETFMT_BY_DMY], mdy = self->only_in[NETFMT_BY_MDY];
    if (dmy && mdy) {
        const witness earlier = dmy < mdy ? dmy : mdy, later = dmy < mdy ? mdy : dmy;
        return csv_fail(self->reading, line_of(self, later),
                        "the column %s has %s here and %s on line %u, with day and month in opposite orders; correct "
                        "the file, or write TEXT before the column",
                        label, quote(self, later), quote(self, earlier), line_of(self, earlier));
    }
    if (mdy) return NETFMT_BY_MDY;
    if (dmy || !self->two_dates) return NETFMT_BY_DMY;
    return csv_fail(self->reading, line_of(self, self->two_dates),
                    "the date %s in the column %s is ambiguous: no cell tells the day from the month; write DMY, MDY "
                    "or TEXT before the column",
                    quote(self, self->two_dates), label);
}

static bool make_dates(survey *self, uint32_t order) {
    netfmt_buffer *text = &self->reading->scratch;
    const bool is_marked = self->column->marker != NETFMT_UNMARKED;
    uint8_t before_time = 0; // the first time's, as a T and a blank would not sort together
    for (witness row = 1; row <= self->sheet->lines.count; row++) {
        netfmt_bytes cell = cell_of(self, row);
        netfmt_written_date date;
        const bool is_date =
            self->column->marker == NETFMT_AS_SERIAL_DATE
                ? netfmt_scan_serial_date(cell, &date) || netfmt_scan_date(cell, &date)
                : netfmt_scan_date(cell, &date) || (is_marked && netfmt_scan_packed_date(cell, order, &date));
        if (is_date && date.before_time) {
            if (!before_time) before_time = date.before_time;
            date.is_iso &= date.before_time == before_time || !date.orders;
            date.before_time = before_time;
        }
        if (is_date && !date.is_iso) {
            const uint32_t own = date.is_fixed ? date.orders : date.orders & order;
            if (!own)
                return csv_fail(
                    self->reading, line_of(self, row),
                    "%s in the column %s is no day of the calendar%s; correct it, or write TEXT before the column",
                    quote(self, row), self->column->label, is_marked ? " in the order stated" : "");
            text->count = 0;
            netfmt_put_written_date(text, &date, own);
            cell = netfmt_bytes_of(text);
        } else if (!is_date && netfmt_kind_of_cell(cell) == NETFMT_CELL_NUMBER) {
            // As text it would compare with the dates, and wrongly.
            return csv_fail(self->reading, line_of(self, row),
                            "%s is a number among the dates of the column %s; before the column, SERIAL_DATE reads a "
                            "spreadsheet's count of whole days, and TEXT keeps cells as typed",
                            quote(self, row), self->column->label);
        }
        *literal_of(self, row) = string_of(self, cell);
    }
    self->column->kind = NETFMT_COLUMN_DATES;
    return true;
}

// Whether the header's cell has a word for a date, as `Order date` and `due_date` have and `updates` has not.
static bool is_headed_as_date(const survey *self) {
    static const char *const words[] = {"date", "datum", "дата"};
    const netfmt_bytes name = csv_fold(self->reading, csv_cell_at(&self->reading->header, self->column->cell));
    for (size_t start = 0, stop = 0; start < name.length; start = ++stop) {
        while (stop < name.length && name.data[stop] >= 'a') stop++;
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            if (stop - start == strlen(words[i]) && memcmp(name.data + start, words[i], stop - start) == 0) return true;
    }
    return false;
}

// A spreadsheet that has lost the format of its dates saves them as counts of days.
static bool check_not_serial(const survey *self) {
    enum { SERIAL_OF_1950 = 18264, SERIAL_OF_2100 = 73051 };
    if (!is_headed_as_date(self)) return true;
    witness first = 0;
    for (witness row = 1; row <= self->sheet->lines.count; row++) {
        const netfmt_literal literal = *literal_of(self, row);
        if (netfmt_pool_is_string(self->reading->pool, literal)) continue;
        if (!netfmt_literal_is_small(literal) || literal / 2 < SERIAL_OF_1950 || literal / 2 >= SERIAL_OF_2100)
            return true;
        note(&first, row);
    }
    return !first || csv_fail(self->reading, line_of(self, first),
                              "%s in the column %s may be a date that a spreadsheet saved as a count of days; write "
                              "SERIAL_DATE or NUMBER before the column",
                              quote(self, first), self->column->label);
}

bool csv_convert_column(csv_reading *reading, csv_sheet *sheet, size_t column) {
    survey self = {.reading = reading, .sheet = sheet, .column = &sheet->columns[column]};
    survey_cells(&self);
    switch (self.column->marker) {
    case NETFMT_AS_TEXT: return make_text(&self);
    case NETFMT_AS_NUMBER:
    case NETFMT_AS_DECIMAL_POINT:
    case NETFMT_AS_DECIMAL_COMMA: return make_numbers(&self);
    case NETFMT_AS_DMY: return make_dates(&self, NETFMT_BY_DMY);
    case NETFMT_AS_MDY: return make_dates(&self, NETFMT_BY_MDY);
    case NETFMT_AS_SERIAL_DATE:
    case NETFMT_AS_YMD: return make_dates(&self, NETFMT_BY_YMD);
    case NETFMT_UNMARKED: break;
    }
    const size_t numbers = self.counts[NETFMT_CELL_NUMBER], dates = self.counts[NETFMT_CELL_DATE];
    const size_t words = self.counts[NETFMT_CELL_WORD];
    if (numbers && numbers >= dates + words && !self.has_code) return make_numbers(&self) && check_not_serial(&self);
    if (!dates || dates < numbers + words) return make_text(&self);
    const uint32_t order = settle_order(&self);
    return order && make_dates(&self, order);
}

bool csv_check_keys(csv_reading *reading, const csv_sheet *sheet, size_t column) {
    const csv_column *keys = &sheet->columns[column];
    netfmt_interner values = {0};
    NETFMT_VECTOR(size_t) first_rows = {0};
    bool sound = true;
    for (size_t row = 0; keys->may_merge && sound && row < sheet->lines.count; row++) {
        const uint32_t value =
            netfmt_intern(&values, &sheet->cells.items[row * sheet->column_count + column], sizeof(netfmt_literal));
        if (value >= first_rows.count) {
            NETFMT_PUSH(first_rows, row);
            continue;
        }
        const size_t first = first_rows.items[value];
        const netfmt_bytes cell = csv_text_of(reading, sheet, keys->spans.items[row]);
        const netfmt_bytes earlier = csv_text_of(reading, sheet, keys->spans.items[first]);
        sound = netfmt_same_cell(cell, earlier) ||
                csv_fail(reading, sheet->lines.items[row],
                         "%s here and %s on line %u would be one number in the input column %s; write TEXT before the "
                         "column to keep them apart, or NUMBER if they are the same",
                         csv_quote(reading, cell), csv_quote(reading, earlier), sheet->lines.items[first], keys->label);
    }
    free(first_rows.items);
    netfmt_interner_free(&values);
    return sound;
}

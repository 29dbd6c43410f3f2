// Drops the rows that are labelled as totals and hold the sums of the others.
#include "netfmt/csv/reading.h"
#include "netfmt/number.h"

// A program that adds in binary floats writes a sum that is off by less than this part of it.
static const unsigned long FLOAT_NOISE = 1000000000000;

// What a total may sum: the rows since the last total, since the last header, or all above it.
enum { SINCE_TOTAL, SINCE_HEADER, ABOVE, SCOPES };

typedef struct {
    size_t agreeing, differing; // columns
} evidence;

typedef struct {
    const csv_reading *reading;
    const csv_sheet *sheet;
    size_t column;
    mpq_t sums[SCOPES], value, error;
    size_t counts[SCOPES];
} adder;

static bool load(adder *self, size_t row) {
    const netfmt_literal literal = self->sheet->cells.items[row * self->sheet->column_count + self->column];
    if (netfmt_pool_is_string(self->reading->pool, literal)) return false;
    netfmt_pool_get_number(self->reading->pool, literal, self->value);
    return true;
}

static bool is_sum(adder *self, mpq_srcptr sum) {
    if (mpq_equal(self->value, sum)) return true;
    if (mpz_cmp_ui(mpq_denref(self->value), 1) == 0 && mpz_cmp_ui(mpq_denref(sum), 1) == 0) return false;
    mpq_sub(self->error, self->value, sum);
    mpz_mul_ui(mpq_numref(self->error), mpq_numref(self->error), FLOAT_NOISE);
    mpq_canonicalize(self->error);
    mpq_abs(self->error, self->error);
    if (mpq_sgn(sum) >= 0) return mpq_cmp(self->error, sum) < 0;
    mpq_neg(self->error, self->error);
    return mpq_cmp(self->error, sum) > 0;
}

// Only SINCE_TOTAL is added to for each row; this carries it into the wider scopes.
static void close_part(adder *self) {
    for (size_t scope = SINCE_HEADER; scope <= ABOVE; scope++) {
        mpq_add(self->sums[scope], self->sums[scope], self->sums[SINCE_TOTAL]);
        self->counts[scope] += self->counts[SINCE_TOTAL];
    }
    mpq_set_ui(self->sums[SINCE_TOTAL], 0, 1);
    self->counts[SINCE_TOTAL] = 0;
}

// Whether the loaded value sums the rows above it. A phrase may be a name, so it takes two rows to tell.
static bool sums_rows_above(adder *self, netfmt_total_label label) {
    const size_t least = label <= NETFMT_LABEL_LATER ? 2 : 1;
    mpq_t sum;
    mpq_init(sum);
    bool found = false;
    for (size_t scope = SINCE_TOTAL; scope <= ABOVE && !found; scope++) {
        mpq_set(sum, self->sums[SINCE_TOTAL]);
        if (scope != SINCE_TOTAL) mpq_add(sum, sum, self->sums[scope]);
        found =
            self->counts[SINCE_TOTAL] + (scope == SINCE_TOTAL ? 0 : self->counts[scope]) >= least && is_sum(self, sum);
    }
    mpq_clear(sum);
    return found;
}

static void weigh_column(adder *self, evidence *found) {
    const csv_sheet *sheet = self->sheet;
    size_t next = 0, seam = 0;
    for (size_t row = 0; row < sheet->lines.count; row++) {
        for (; seam < sheet->seams.count && sheet->seams.items[seam] == row; seam++) {
            close_part(self);
            mpq_set_ui(self->sums[SINCE_HEADER], 0, 1);
            self->counts[SINCE_HEADER] = 0;
        }
        const bool is_labelled = next < sheet->labelled.count && sheet->labelled.items[next].row == row;
        const netfmt_total_label label = is_labelled ? sheet->labelled.items[next++].label : NETFMT_NO_LABEL;
        const bool is_number = load(self, row), agrees = is_number && label && sums_rows_above(self, label);
        // A total in the first row is weighed at the end. A number before a label is an index or a year.
        if (is_number && label && row > 0 &&
            self->sheet->columns[self->column].cell > sheet->labelled.items[next - 1].cell)
            ++*(agrees ? &found[next - 1].agreeing : &found[next - 1].differing);
        if (agrees || label == NETFMT_LABEL_TOTAL) {
            close_part(self);
        } else if (is_number) {
            mpq_add(self->sums[SINCE_TOTAL], self->sums[SINCE_TOTAL], self->value);
            self->counts[SINCE_TOTAL]++;
        }
    }
    close_part(self);
    const csv_labelled_row *first = &sheet->labelled.items[0];
    if (first->row == 0 && first->label == NETFMT_LABEL_TOTAL && load(self, 0))
        ++*(self->counts[ABOVE] && is_sum(self, self->sums[ABOVE]) ? &found->agreeing : &found->differing);
}

static void weigh(const csv_reading *reading, const csv_sheet *sheet, evidence *found) {
    for (size_t column = 0; column < sheet->column_count; column++) {
        if (sheet->columns[column].kind != NETFMT_COLUMN_NUMBERS) continue;
        adder self = {.reading = reading, .sheet = sheet, .column = column};
        for (size_t scope = 0; scope < SCOPES; scope++) mpq_init(self.sums[scope]);
        mpq_init(self.value);
        mpq_init(self.error);
        weigh_column(&self, found);
        for (size_t scope = 0; scope < SCOPES; scope++) mpq_clear(self.sums[scope]);
        mpq_clear(self.value);
        mpq_clear(self.error);
    }
}

// Where the wanted columns say nothing, any other that holds the sum will do: the rest may hold averages.
static void weigh_other_columns(csv_reading *reading, const csv_sheet *wanted, evidence *found) {
    csv_sheet sheet = {.columns = netfmt_arena_allocate(&reading->arena, reading->width + 1, sizeof *sheet.columns)};
    for (size_t cell = 0; cell < reading->width; cell++)
        if (reading->kinds[cell] == NETFMT_CELL_NUMBER)
            sheet.columns[sheet.column_count++] = (csv_column){.cell = cell};
    netfmt_buffer *diagnostics = reading->diagnostics;
    reading->diagnostics = NULL;
    if (sheet.column_count && csv_gather_body(reading, &sheet)) {
        NETFMT_RESERVE(sheet.cells, sheet.lines.count * sheet.column_count);
        for (size_t column = 0; column < sheet.column_count; column++)
            (void)csv_convert_column(reading, &sheet, column);
        evidence *other = netfmt_arena_allocate(&reading->arena, wanted->labelled.count, sizeof *other);
        weigh(reading, &sheet, other);
        for (size_t i = 0; i < wanted->labelled.count; i++)
            if (!found[i].agreeing && !found[i].differing) found[i].agreeing = other[i].agreeing;
    }
    reading->diagnostics = diagnostics;
    csv_sheet_free(&sheet);
}

// Sets whether the row is a total; false if that is in doubt.
static bool judge(const csv_reading *reading, const csv_sheet *sheet, const csv_labelled_row *row, evidence found,
                  bool *is_total) {
    static const char ADVICE[] = "after the table's path, write TOTALS to skip such rows or NO_TOTALS to read them";
    const bool is_last = row->row + 1 == sheet->lines.count, is_stated = reading->format->totals == NETFMT_STATED_YES;
    const bool is_sure = row->label == NETFMT_LABEL_TOTAL || (row->label == NETFMT_LABEL_WORD && is_last) ||
                         (row->label == NETFMT_LABEL_LATER && (is_stated || (is_last && sheet->labelled.count == 1)));
    const uint32_t line = sheet->lines.items[row->row];
    *is_total = (found.agreeing && !found.differing) || (is_sure && is_stated);
    if (*is_total)
        return is_sure || is_last || is_stated ||
               csv_fail(reading, line, "this row may be a total, as it holds the sums of rows above it; %s", ADVICE);
    if (!is_sure || (reading->is_all_text && !row->has_number)) return true;
    return csv_fail(reading, line, "this row is labelled as a total, but does not hold the sums of the others; %s",
                    ADVICE);
}

static void move_row(csv_sheet *sheet, size_t to, size_t from) {
    sheet->lines.items[to] = sheet->lines.items[from];
    for (size_t i = 0; i < sheet->column_count; i++) {
        sheet->columns[i].spans.items[to] = sheet->columns[i].spans.items[from];
        sheet->cells.items[to * sheet->column_count + i] = sheet->cells.items[from * sheet->column_count + i];
    }
}

bool csv_drop_totals(csv_reading *reading, csv_sheet *sheet) {
    if (sheet->labelled.count == 0) return true;
    evidence *found = netfmt_arena_allocate(&reading->arena, sheet->labelled.count, sizeof *found);
    weigh(reading, sheet, found);
    bool needs_others = false;
    for (size_t i = 0; i < sheet->labelled.count; i++)
        needs_others |= sheet->labelled.items[i].has_number && !found[i].agreeing && !found[i].differing;
    if (needs_others) weigh_other_columns(reading, sheet, found);
    size_t kept = 0;
    for (size_t row = 0, next = 0; row < sheet->lines.count; row++) {
        bool is_total = false;
        if (next < sheet->labelled.count && sheet->labelled.items[next].row == row) {
            if (!judge(reading, sheet, &sheet->labelled.items[next], found[next], &is_total)) return false;
            next++;
        }
        if (!is_total) move_row(sheet, kept++, row);
    }
    sheet->lines.count = kept;
    return true;
}

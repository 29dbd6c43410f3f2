#include "amno/builtin/date_check.h"

#include "amno/term/box.h"
#include "netfmt/csv/written_date.h"
#include "netfmt/date.h"

#include <ctype.h>
#include <stdlib.h>

// What stands between a date and its time, as a set.
enum { AFTER_T = 1, AFTER_BLANK = 2, AFTER_EITHER = 3 };

// 0 unless it is a date with a time.
static uint32_t time_mark_of(amno_value value) {
    const netfmt_bytes text = amno_is_string(value) ? amno_text_of(value) : (netfmt_bytes){0};
    if (text.length <= NETFMT_ISO_DATE_LENGTH + 1 || !isdigit(text.data[NETFMT_ISO_DATE_LENGTH + 1])) return 0;
    const uint8_t mark = text.data[NETFMT_ISO_DATE_LENGTH];
    return (mark != 'T' && mark != ' ') || !netfmt_starts_with_date(text) ? 0 : mark == 'T' ? AFTER_T : AFTER_BLANK;
}

static bool starts_with_year(netfmt_bytes text) {
    enum { YEAR_DIGITS = 4 };
    size_t digits = 0;
    while (digits < text.length && digits < YEAR_DIGITS && isdigit(text.data[digits])) digits++;
    return digits == YEAR_DIGITS && (text.length == digits || text.data[digits] == '-');
}

// True if there is one.
static bool mark_respelt_dates(amno_program *program) {
    bool has_one = false;
    for (size_t i = 0; i < program->grammar->constants.count; i++) {
        const amno_value constant = amno_constant(program, i);
        netfmt_written_date date;
        if (!amno_is_string(constant) || netfmt_starts_with_date(amno_text_of(constant)) ||
            !netfmt_scan_date(amno_text_of(constant), &date) || date.is_iso)
            continue;
        *amno_hash_slot(&program->stray_dates, amno_key_of(constant)) = AMNO_RESPELT_DATE;
        has_one = true;
    }
    return has_one;
}

// The same. `marks` are those of the program's columns of dates.
static bool mark_other_times(amno_program *program, uint32_t marks) {
    const uint32_t other = marks == AFTER_BLANK ? AFTER_T : AFTER_BLANK;
    bool has_one = false;
    for (size_t i = 0; marks && i < program->grammar->constants.count; i++) {
        if (time_mark_of(amno_constant(program, i)) != other) continue;
        *amno_hash_slot(&program->stray_dates, amno_key_of(amno_constant(program, i))) =
            marks == AFTER_EITHER ? AMNO_OTHER_TIME : AMNO_RESPELT_TIME;
        has_one = marks != AFTER_EITHER;
    }
    return has_one;
}

// Gives the marks of the column's times.
static uint32_t mark_missing_dates(amno_program *program, const netfmt_relation *table, uint32_t column) {
    uint32_t marks = 0;
    for (size_t row = 0; row < table->rule_count; row++) {
        const amno_value cell =
            amno_literal_value(program, table->cells[row * (table->inputs + table->outputs) + column]);
        if (amno_is_string(cell) && !netfmt_starts_with_date(amno_text_of(cell)))
            *amno_hash_slot(&program->stray_dates, amno_key_of(cell)) = AMNO_MISSING_DATE;
        marks |= time_mark_of(cell);
    }
    return marks;
}

void amno_find_stray_dates(amno_program *program) {
    amno_numbers tables = {0};
    bool has_respelt = false;
    uint32_t marks = 0;
    for (uint32_t i = 0; i < program->grammar->relations.count; i++) {
        const netfmt_relation *table = &program->grammar->relations.items[i];
        for (uint32_t column = 0; table->origin && column < table->inputs + table->outputs; column++) {
            if (table->origin->columns[column].kind != NETFMT_COLUMN_DATES) continue;
            if (tables.count == 0) has_respelt = mark_respelt_dates(program);
            NETFMT_PUSH(tables, AMNO_FIRST_RELATION + i);
            marks |= mark_missing_dates(program, table, column);
        }
    }
    has_respelt |= mark_other_times(program, marks);
    for (size_t i = 0; i < tables.count; i++) program->relations[tables.items[i]].checks_keys |= has_respelt;
    free(tables.items);
}

bool amno_is_stray_beside_date(const amno_program *program, amno_value left, amno_value right) {
    const amno_stray_date first = amno_stray_date_of(program, left), second = amno_stray_date_of(program, right);
    if (first == second) return false;
    const amno_value other = amno_is_no_date(first) ? right : left;
    if (amno_is_no_date(first) || amno_is_no_date(second))
        return amno_is_no_date(first) != amno_is_no_date(second) && amno_is_string(other) &&
               starts_with_year(amno_text_of(other));
    return (time_mark_of(left) | time_mark_of(right)) == AFTER_EITHER &&
           memcmp(amno_text_of(left).data, amno_text_of(right).data, NETFMT_ISO_DATE_LENGTH) == 0;
}

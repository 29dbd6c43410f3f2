#include "amno/builtin/date_check.h"

#include "amno/term/box.h"
#include "netfmt/csv/written_date.h"
#include "netfmt/date.h"

#include <ctype.h>

// A time of day may follow.
static bool starts_with_date(netfmt_bytes text) {
    netfmt_date date;
    return text.length >= NETFMT_ISO_DATE_LENGTH &&
           netfmt_read_iso_date((netfmt_bytes){text.data, NETFMT_ISO_DATE_LENGTH}, &date);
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
        if (!amno_is_string(constant) || starts_with_date(amno_text_of(constant)) ||
            !netfmt_scan_date(amno_text_of(constant), &date) || date.is_iso)
            continue;
        *amno_hash_slot(&program->stray_dates, amno_key_of(constant)) = AMNO_RESPELT_DATE;
        has_one = true;
    }
    return has_one;
}

static void mark_missing_dates(amno_program *program, const netfmt_relation *table, uint32_t column) {
    for (size_t row = 0; row < table->rule_count; row++) {
        const amno_value cell =
            amno_literal_value(program, table->cells[row * (table->inputs + table->outputs) + column]);
        if (amno_is_string(cell) && !starts_with_date(amno_text_of(cell)))
            *amno_hash_slot(&program->stray_dates, amno_key_of(cell)) = AMNO_MISSING_DATE;
    }
}

void amno_find_stray_dates(amno_program *program) {
    bool has_column = false, has_respelt = false;
    for (size_t i = 0; i < program->grammar->relations.count; i++) {
        const netfmt_relation *table = &program->grammar->relations.items[i];
        for (uint32_t column = 0; table->origin && column < table->inputs + table->outputs; column++) {
            if (table->origin->columns[column].kind != NETFMT_COLUMN_DATES) continue;
            if (!has_column) has_respelt = mark_respelt_dates(program);
            has_column = true;
            program->relations[AMNO_FIRST_RELATION + i].checks_keys |= has_respelt;
            mark_missing_dates(program, table, column);
        }
    }
}

bool amno_is_stray_beside_date(const amno_program *program, amno_value left, amno_value right) {
    const bool is_left = amno_stray_date_of(program, left), is_right = amno_stray_date_of(program, right);
    const amno_value other = is_left ? right : left;
    return is_left != is_right && amno_is_string(other) && starts_with_year(amno_text_of(other));
}

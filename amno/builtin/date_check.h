// Dates are ISO text, so any string would compare with them in silence. In a program with a table's column of dates,
// it is a type error to do so with a stray: a string that stands for a date but does not sort as one.
#pragma once

#include "amno/core/program.h"

typedef enum {
    AMNO_NO_STRAY,
    AMNO_MISSING_DATE, // a cell such as "" or "n/a" in a column of dates
    AMNO_OTHER_TIME,   // a time after a blank, where others follow a T. It sorts wrongly among those of its own day
    AMNO_RESPELT_TIME, // the same, if no column has its mark
    AMNO_RESPELT_DATE, // a literal such as "25.03.2024"
} amno_stray_date;

// Notes the program's strays, and sets `checks_keys` on the tables that need it.
void amno_find_stray_dates(amno_program *program);

static inline amno_stray_date amno_stray_date_of(const amno_program *program, amno_value value) {
    return amno_is_box(value) ? (amno_stray_date)amno_hash_get(&program->stray_dates, amno_key_of(value))
                              : AMNO_NO_STRAY;
}

static inline bool amno_is_no_date(amno_stray_date stray) {
    return stray == AMNO_MISSING_DATE || stray == AMNO_RESPELT_DATE;
}

// Looking one up in a column of dates is a type error too.
static inline bool amno_is_respelt(const amno_program *program, amno_value value) {
    return amno_stray_date_of(program, value) >= AMNO_RESPELT_TIME;
}

// Whether one is no date, and the other is one or the start of one, such as "2024" or "2024-03"; or both are times of
// one day, with different marks.
bool amno_is_stray_beside_date(const amno_program *program, amno_value left, amno_value right);

static inline bool amno_misorders_dates(const amno_program *program, amno_value left, amno_value right) {
    return program->stray_dates.count && amno_is_stray_beside_date(program, left, right);
}

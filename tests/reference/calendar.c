// Days, by the C library's calendar.
#define _DEFAULT_SOURCE
#include "tests/reference/net.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SECONDS_IN_A_DAY = 86400, DATE_LENGTH = 10 };

const term *date_of_day(reference_machine *machine, const term *day) {
    if (!is_integer(day) || !mpz_fits_sint_p(mpq_numref(day->number))) return NULL;
    const time_t seconds = mpz_get_si(mpq_numref(day->number)) * SECONDS_IN_A_DAY;
    struct tm parts;
    if (!gmtime_r(&seconds, &parts)) return NULL;
    const int year = parts.tm_year + 1900;
    if (year < 1 || year > 9999) return NULL;
    char text[40];
    snprintf(text, sizeof text, "%04d-%02d-%02d", year, parts.tm_mon + 1, parts.tm_mday);
    return new_string(machine, (netfmt_bytes){(const uint8_t *)text, DATE_LENGTH});
}

// A text is a date if some day is written so.
const term *day_of_date(reference_machine *machine, const term *date) {
    if (date->kind != TERM_STRING || date->string.length != DATE_LENGTH) return NULL;
    const char *text = (const char *)date->string.data;
    struct tm parts = {.tm_year = (int)strtol(text, NULL, 10) - 1900,
                       .tm_mon = (int)strtol(text + 5, NULL, 10) - 1,
                       .tm_mday = (int)strtol(text + 8, NULL, 10)};
    const term *day = new_small(machine, timegm(&parts) / SECONDS_IN_A_DAY), *written = date_of_day(machine, day);
    return written && compare_tuples(machine, &written, &date, 1) == 0 ? day : NULL;
}

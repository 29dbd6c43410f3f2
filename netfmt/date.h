// Dates of the Gregorian calendar, in the years 1 to 9999.
#pragma once

#include "netfmt/bytes.h"

typedef struct {
    int32_t year, month, day;
} netfmt_date;

enum { NETFMT_ISO_DATE_LENGTH = sizeof "1970-01-01" - 1 };

bool netfmt_is_date(netfmt_date date);
// Of a valid date. No terminator is added.
void netfmt_write_iso_date(netfmt_date date, uint8_t text[NETFMT_ISO_DATE_LENGTH]);
// False unless the text is a valid date, written just so.
bool netfmt_read_iso_date(netfmt_bytes text, netfmt_date *date);
// Whether a valid date starts the text. A time of day may follow.
bool netfmt_starts_with_date(netfmt_bytes text);

// Days count from 1970-01-01.
int64_t netfmt_days_of(netfmt_date date);
// False if the day is outside those years.
bool netfmt_date_of(int64_t days, netfmt_date *date);

// A cell as a date, with or without a time of day. The order of its parts is left open, for the column to settle.
#pragma once

#include "netfmt/bytes.h"

// The orders of day, month and year, as a set.
enum { NETFMT_BY_DMY = 1, NETFMT_BY_MDY = 2, NETFMT_BY_YMD = 4, NETFMT_BY_ANY_ORDER = 7 };

typedef struct {
    uint32_t orders;     // in which it is a day of the calendar; there may be none
    bool is_fixed;       // its shape gives its one order, as in 2024-03-25 and 25 Mar 2024
    bool is_iso;         // it is written as it would be read
    bool has_short_year; // of two digits
    uint32_t parts[3];   // as written
    uint8_t before_time; // a space or `T`; 0 if there is no time
    uint32_t hour;
    netfmt_bytes after_hour, zone; // the second is what follows an AM or a PM
} netfmt_written_date;

// False unless the cell has the shape of a date.
bool netfmt_scan_date(netfmt_bytes cell, netfmt_written_date *date);
// The same for eight digits, as in 20240325, which only a marker can tell from a number.
bool netfmt_scan_packed_date(netfmt_bytes cell, uint32_t order, netfmt_written_date *date);

// The same for a spreadsheet's count of days, as in 45376, from 1 March 1900 on: before it, spreadsheets disagree.
bool netfmt_scan_serial_date(netfmt_bytes cell, netfmt_written_date *date);

// Appends ISO text. `order` is one of the date's.
void netfmt_put_written_date(netfmt_buffer *out, const netfmt_written_date *date, uint32_t order);

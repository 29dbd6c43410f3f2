#include "netfmt/csv/written_date.h"

#include "netfmt/csv/rows.h"
#include "netfmt/date.h"

#include <ctype.h>
#include <strings.h>

enum { MONTHS = 12, WEEKDAYS = 7, SHORT_NAME = 3, YEAR_DIGITS = 4, PACKED_DIGITS = 8, NOON = 12 };
enum { FIRST_SERIAL = 61, SERIAL_OF_1970 = 25569 };
enum { FIRST_SHORT_YEAR = 1969 }; // as in POSIX strptime
enum { NAMED = 0 };               // stands for the count of digits of a month's name

static const char *const MONTH_NAMES[MONTHS] = {"january", "february", "march",     "april",   "may",      "june",
                                                "july",    "august",   "september", "october", "november", "december"};
static const char *const WEEKDAY_NAMES[WEEKDAYS] = {"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

static bool take(netfmt_reader *in, uint8_t byte) {
    if (in->at == in->end || *in->at != byte) return false;
    in->at++;
    return true;
}

static uint32_t take_digits(netfmt_reader *in, uint32_t most, uint32_t *value) {
    uint32_t count = 0;
    for (*value = 0; count < most && in->at < in->end && *in->at >= '0' && *in->at <= '9'; count++)
        *value = 10 * *value + (uint32_t)(*in->at++ - '0');
    return count;
}

// Takes one of the names, or its first three letters or more. Gives its number, from 1, or 0.
static uint32_t take_name(netfmt_reader *in, const char *const *names, uint32_t count) {
    const uint8_t *stop = in->at;
    while (stop < in->end && (*stop | ' ') >= 'a' && (*stop | ' ') <= 'z') stop++;
    const size_t length = (size_t)(stop - in->at);
    for (uint32_t i = 0; i < count && length >= SHORT_NAME; i++) {
        if ((*in->at | ' ') != names[i][0] || strncasecmp((const char *)in->at, names[i], length) != 0) continue;
        in->at = stop;
        return i + 1;
    }
    return 0;
}

static void skip_ordinal(netfmt_reader *in) {
    static const char *const endings[] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings && netfmt_remaining(in) > 2; i++)
        if (memcmp(in->at, endings[i], 2) == 0) in->at += 2;
}

// The first of the marks between two parts, or 0.
static uint8_t take_gap(netfmt_reader *in) {
    if (in->at == in->end || !strchr("-/., ", *in->at)) return 0;
    const uint8_t mark = *in->at++;
    (void)take(in, ' ');
    return mark;
}

// In either case, and with its dot, as in p.m.
static bool take_letter(netfmt_reader *in, uint8_t letter) {
    if (!take(in, letter) && !take(in, (uint8_t)toupper(letter))) return false;
    if (take(in, '.') && letter != 'm') (void)take(in, ' ');
    return true;
}

static bool take_time(netfmt_reader *in, netfmt_written_date *date) {
    if (in->at == in->end) return true;
    (void)take(in, ',');
    date->before_time = take(in, 'T') ? 'T' : take(in, ' ') ? ' ' : 0;
    const uint32_t digits = take_digits(in, 2, &date->hour);
    if (!date->before_time || !digits || in->at == in->end || *in->at != ':') return false;
    netfmt_bytes *rest = &date->after_hour;
    *rest = (netfmt_bytes){in->at, netfmt_remaining(in)};
    date->is_iso &= digits == 2;
    while (in->at < in->end && (isdigit(*in->at) || *in->at == ':' || *in->at == '.')) in->at++;
    const netfmt_bytes minutes = {rest->data, (size_t)(in->at - rest->data)};
    *in = netfmt_reader_of(netfmt_trim((netfmt_bytes){in->at, netfmt_remaining(in)}));
    const bool is_late = take_letter(in, 'p');
    if ((!is_late && !take_letter(in, 'a')) || !take_letter(in, 'm') || (in->at < in->end && isalpha(*in->at)))
        return true;
    date->is_iso = false;
    date->hour = date->hour % NOON + (is_late ? NOON : 0);
    *rest = minutes;
    date->zone = (netfmt_bytes){in->at, netfmt_remaining(in)};
    return true;
}

static netfmt_date civil_of(const netfmt_written_date *date, uint32_t order) {
    const int32_t parts[] = {(int32_t)date->parts[0], (int32_t)date->parts[1], (int32_t)date->parts[2]};
    netfmt_date civil = order == NETFMT_BY_YMD   ? (netfmt_date){parts[0], parts[1], parts[2]}
                        : order == NETFMT_BY_DMY ? (netfmt_date){parts[2], parts[1], parts[0]}
                                                 : (netfmt_date){parts[2], parts[0], parts[1]};
    if (date->has_short_year) civil.year = FIRST_SHORT_YEAR + (civil.year + 100 - FIRST_SHORT_YEAR % 100) % 100;
    return civil;
}

static void keep_valid(netfmt_written_date *date, uint32_t orders) {
    date->is_fixed = (orders & (orders - 1)) == 0;
    for (uint32_t order = NETFMT_BY_DMY; order <= NETFMT_BY_YMD; order *= 2) {
        if (!(orders & order)) continue;
        if (netfmt_is_date(civil_of(date, order))) date->orders |= order;
    }
}

// The orders that the counts of digits allow.
static uint32_t orders_by_shape(const uint32_t digits[3], bool has_dots) {
    const bool has_name = digits[0] == NAMED || digits[1] == NAMED;
    if (digits[1] > 2 || digits[2] == NAMED || (digits[0] == NAMED && digits[1] == NAMED)) return 0;
    // Versions such as 1.2.10 and 2024.1.5 are no dates.
    const bool may_be_version = has_dots && !has_name && (digits[0] == 1 || digits[1] == 1 || digits[2] == 1);
    if (digits[0] == YEAR_DIGITS) return digits[2] <= 2 && !may_be_version ? NETFMT_BY_YMD : 0;
    if (digits[0] > 2) return 0;
    const uint32_t year_last = (digits[0] == NAMED ? 0U : NETFMT_BY_DMY) | (digits[1] == NAMED ? 0U : NETFMT_BY_MDY);
    if (digits[2] == YEAR_DIGITS) return year_last;
    if (may_be_version) return 0;
    return (digits[2] == 2 ? year_last : 0) | (digits[0] == 2 && digits[2] <= 2 ? NETFMT_BY_YMD : 0);
}

bool netfmt_scan_date(netfmt_bytes cell, netfmt_written_date *date) {
    if (cell.length < strlen("1/1/24")) return false;
    netfmt_reader in = netfmt_reader_of(cell);
    *date = (netfmt_written_date){0};
    uint32_t digits[3];
    uint8_t gaps[2];
    if (take_name(&in, WEEKDAY_NAMES, WEEKDAYS) && !take_gap(&in)) return false;
    for (size_t i = 0; i < 3; i++) {
        digits[i] = take_digits(&in, YEAR_DIGITS, &date->parts[i]);
        if (digits[i] == NAMED && !(date->parts[i] = take_name(&in, MONTH_NAMES, MONTHS))) return false;
        if (i < 2) skip_ordinal(&in);
        if (i < 2 && !(gaps[i] = take_gap(&in))) return false;
    }
    if (digits[0] != NAMED && digits[1] != NAMED && (gaps[0] != gaps[1] || gaps[0] == ' ' || gaps[0] == ','))
        return false;
    const uint32_t orders = orders_by_shape(digits, gaps[0] == '.');
    date->has_short_year = digits[0] != YEAR_DIGITS && digits[2] != YEAR_DIGITS;
    date->is_iso = digits[0] == YEAR_DIGITS && digits[1] == 2 && digits[2] == 2 && gaps[0] == '-' &&
                   in.at == cell.data + NETFMT_ISO_DATE_LENGTH;
    if (!orders || !take_time(&in, date)) return false;
    keep_valid(date, orders);
    // Too many codes have the shape of 12-34-56.
    return date->orders || !date->has_short_year;
}

bool netfmt_scan_packed_date(netfmt_bytes cell, uint32_t order, netfmt_written_date *date) {
    netfmt_reader in = netfmt_reader_of(cell);
    *date = (netfmt_written_date){0};
    const size_t year = order == NETFMT_BY_YMD ? 0 : 2;
    for (size_t i = 0; i < 3; i++) (void)take_digits(&in, i == year ? YEAR_DIGITS : 2, &date->parts[i]);
    if (cell.length != PACKED_DIGITS || in.at != in.end) return false;
    keep_valid(date, order);
    return true;
}

bool netfmt_scan_serial_date(netfmt_bytes cell, netfmt_written_date *date) {
    netfmt_reader in = netfmt_reader_of(cell);
    uint32_t serial = 0;
    netfmt_date civil;
    (void)take_digits(&in, PACKED_DIGITS, &serial);
    if (in.at != in.end || serial < FIRST_SERIAL || !netfmt_date_of((int64_t)serial - SERIAL_OF_1970, &civil))
        return false;
    *date = (netfmt_written_date){.orders = NETFMT_BY_YMD,
                                  .is_fixed = true,
                                  .parts = {(uint32_t)civil.year, (uint32_t)civil.month, (uint32_t)civil.day}};
    return true;
}

void netfmt_put_written_date(netfmt_buffer *out, const netfmt_written_date *date, uint32_t order) {
    uint8_t text[NETFMT_ISO_DATE_LENGTH];
    netfmt_write_iso_date(civil_of(date, order), text);
    netfmt_put(out, text, sizeof text);
    if (!date->before_time) return;
    const uint8_t hour[] = {date->before_time, (uint8_t)('0' + date->hour / 10), (uint8_t)('0' + date->hour % 10)};
    netfmt_put(out, hour, sizeof hour);
    netfmt_put(out, date->after_hour.data, date->after_hour.length);
    netfmt_put(out, date->zone.data, date->zone.length);
}

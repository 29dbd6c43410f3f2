#include "netfmt/date.h"

enum { LAST_YEAR = 9999, EPOCH_YEAR = 1970, MONTHS = 12, DAYS_IN_400_YEARS = 146097 };

// The month may be 13.
static int32_t days_before_month(int32_t year, int32_t month) {
    static const int32_t days[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (is_leap && month > 2);
}

static int64_t days_before_year(int64_t year) {
    return 365 * (year - 1) + (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

bool netfmt_is_date(netfmt_date date) {
    return date.year >= 1 && date.year <= LAST_YEAR && date.month >= 1 && date.month <= MONTHS && date.day >= 1 &&
           date.day <= days_before_month(date.year, date.month + 1) - days_before_month(date.year, date.month);
}

static const char iso_form[] = "0000-00-00";

void netfmt_write_iso_date(netfmt_date date, uint8_t text[NETFMT_ISO_DATE_LENGTH]) {
    int32_t digits = (date.year * 100 + date.month) * 100 + date.day;
    for (size_t i = NETFMT_ISO_DATE_LENGTH; i-- > 0;) {
        text[i] = (uint8_t)iso_form[i];
        if (iso_form[i] == '-') continue;
        text[i] += (uint8_t)(digits % 10);
        digits /= 10;
    }
}

bool netfmt_read_iso_date(netfmt_bytes text, netfmt_date *date) {
    if (text.length != NETFMT_ISO_DATE_LENGTH) return false;
    int32_t digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (iso_form[i] == '-' ? text.data[i] != '-' : text.data[i] < '0' || text.data[i] > '9') return false;
        if (iso_form[i] != '-') digits = 10 * digits + (text.data[i] - '0');
    }
    *date = (netfmt_date){digits / 10000, digits / 100 % 100, digits % 100};
    return netfmt_is_date(*date);
}

int64_t netfmt_days_of(netfmt_date date) {
    return days_before_year(date.year) - days_before_year(EPOCH_YEAR) + days_before_month(date.year, date.month) +
           date.day - 1;
}

bool netfmt_date_of(int64_t days, netfmt_date *date) {
    const int64_t epoch = days_before_year(EPOCH_YEAR);
    if (days < -epoch || days >= days_before_year(LAST_YEAR + 1) - epoch) return false;
    days += epoch;
    // The mean length of a year gives this one or the next.
    int32_t year = (int32_t)(days * 400 / DAYS_IN_400_YEARS) + 2, month = MONTHS;
    while (days_before_year(year) > days) year--;
    const int32_t in_year = (int32_t)(days - days_before_year(year));
    while (days_before_month(year, month) > in_year) month--;
    *date = (netfmt_date){year, month, in_year - days_before_month(year, month) + 1};
    return true;
}

bool netfmt_starts_with_date(netfmt_bytes text) {
    netfmt_date date;
    return text.length >= NETFMT_ISO_DATE_LENGTH &&
           netfmt_read_iso_date((netfmt_bytes){text.data, NETFMT_ISO_DATE_LENGTH}, &date);
}

#include "netfmt/csv/cell.h"

#include "netfmt/csv/numeral.h"
#include "netfmt/csv/written_date.h"

#include <strings.h>

#define WORD(text) \
    { (const uint8_t *)(text), sizeof(text) - 1 }
#define IS_AMONG(cell, words) is_among(cell, words, sizeof(words) / sizeof *(words))

// The case of ASCII letters is ignored.
static inline bool is_among(netfmt_bytes cell, const netfmt_bytes *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (cell.length == words[i].length && (cell.data[0] | ' ') == (words[i].data[0] | ' ') &&
            strncasecmp((const char *)cell.data, (const char *)words[i].data, cell.length) == 0)
            return true;
    return false;
}

bool netfmt_is_missing(netfmt_bytes cell) {
    static const netfmt_bytes words[] = {WORD("na"),   WORD("n/a"),  WORD("nan"),   WORD("null"), WORD("none"),
                                         WORD("<na>"), WORD("nat"),  WORD("\\n"),   WORD("inf"),  WORD("-inf"),
                                         WORD("-"),    WORD("--"),   WORD("—"),     WORD("–"),    WORD("?"),
                                         WORD("."),    WORD("#n/a"), WORD("#name?")};
    return cell.length == 0 || (cell.data[0] == '#' && cell.data[cell.length - 1] == '!') || IS_AMONG(cell, words);
}

netfmt_cell_kind netfmt_kind_of_cell(netfmt_bytes cell) {
    netfmt_numeral numeral;
    netfmt_written_date date;
    if (netfmt_scan_numeral(cell, &numeral)) return NETFMT_CELL_NUMBER;
    if (netfmt_scan_date(cell, &date)) return NETFMT_CELL_DATE;
    return netfmt_is_missing(cell) ? NETFMT_CELL_MISSING : NETFMT_CELL_WORD;
}

netfmt_total_label netfmt_total_label_of(netfmt_bytes cell) {
    static const netfmt_bytes totals[] = {WORD("total"), WORD("totals"), WORD("grand total"), WORD("subtotal"),
                                          WORD("Итого"), WORD("ИТОГО"),  WORD("итого"),       WORD("Всего"),
                                          WORD("ВСЕГО"), WORD("всего")};
    static const netfmt_bytes words[] = {WORD("sum"),    WORD("summe"),  WORD("gesamt"), WORD("gesamtergebnis"),
                                         WORD("totale"), WORD("totaal"), WORD("合计"),   WORD("合計")};
    static const netfmt_bytes starts[] = {WORD("total ")}, ends[] = {WORD(" total")};
    if (cell.length && cell.data[cell.length - 1] == ':') cell.length--;
    if (IS_AMONG(cell, totals)) return NETFMT_LABEL_TOTAL;
    if (IS_AMONG(cell, words)) return NETFMT_LABEL_WORD;
    const size_t length = starts[0].length;
    if (cell.length <= length) return NETFMT_NO_LABEL;
    const netfmt_bytes start = {cell.data, length}, end = {cell.data + cell.length - length, length};
    return IS_AMONG(start, starts) || IS_AMONG(end, ends) ? NETFMT_LABEL_IN_PHRASE : NETFMT_NO_LABEL;
}

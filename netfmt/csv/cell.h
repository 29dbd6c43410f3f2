// What a cell looks like, taken alone.
#pragma once

#include "netfmt/bytes.h"

typedef enum { NETFMT_CELL_MISSING, NETFMT_CELL_WORD, NETFMT_CELL_NUMBER, NETFMT_CELL_DATE } netfmt_cell_kind;
enum { NETFMT_CELL_KINDS = 4 };

netfmt_cell_kind netfmt_kind_of_cell(netfmt_bytes cell);

// Whether it is empty, or what programs write for a value that they lack, such as NA and #DIV/0!.
bool netfmt_is_missing(netfmt_bytes cell);

// From the weakest: `Total Recall` may be a name, `Total` after other cells and `Sum` may be words, and `Total` at the
// start of a row is hardly either.
typedef enum {
    NETFMT_NO_LABEL,
    NETFMT_LABEL_IN_PHRASE,
    NETFMT_LABEL_LATER,
    NETFMT_LABEL_WORD,
    NETFMT_LABEL_TOTAL
} netfmt_total_label;

netfmt_total_label netfmt_total_label_of(netfmt_bytes cell);

static inline bool netfmt_same_cell(netfmt_bytes left, netfmt_bytes right) {
    return left.length == right.length && netfmt_compare_bytes(left, right) == 0;
}

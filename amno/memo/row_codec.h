// Rows as they travel between machines: each value is written by itself, with sharing only inside it.
#pragma once

#include "amno/memo/table.h"
#include "netfmt/token.h"

void amno_put_cell_slowly(amno_machine *machine, amno_value value, netfmt_buffer *out);
amno_value amno_get_cell_slowly(amno_machine *machine, netfmt_reader *reader);

// The values are known.
static inline void amno_put_cells_of_row(amno_machine *machine, const amno_value *row, uint32_t width,
                                         netfmt_buffer *out) {
    for (uint32_t column = 0; column < width; column++) {
        if (amno_is_small(row[column]))
            netfmt_put_token(out, NETFMT_TOKEN_SMALL, netfmt_zigzag(amno_number(row[column])));
        else
            amno_put_cell_slowly(machine, row[column], out);
    }
    if (width == 0) netfmt_put_unsigned(out, 0); // so that rows can be counted by their bytes
}

// Interns them. It may collect. False if they are malformed.
static inline bool amno_get_cells_of_row(amno_machine *machine, netfmt_reader *reader, uint32_t width,
                                         amno_value *row) {
    for (uint32_t column = 0; column < width; column++) {
        if (netfmt_remaining(reader) && (*reader->at & NETFMT_TOKEN_MASK) == NETFMT_TOKEN_SMALL)
            row[column] = amno_small(netfmt_unzigzag(netfmt_get_unsigned(reader) >> NETFMT_TOKEN_BITS));
        else
            row[column] = amno_get_cell_slowly(machine, reader);
    }
    if (width == 0) netfmt_get_unsigned(reader);
    return !reader->failed;
}

// The relation; 1 for a pattern, plus 2 if it lacks defaults, plus 4 if it stays whole; and a flag for each point that
// may be in a key.
void amno_put_table(const amno_memo_table *table, netfmt_buffer *out);
// NULL if it is malformed.
amno_memo_table *amno_get_table(amno_machine *machine, netfmt_reader *reader);

// Indexes for comparisons on a column: a table's rows by the hash of the columns that a call knows, and then by that
// column's value. Bounds are only a hint. The tests that gave them still follow the call, so a row may be let through
// that they reject, and one for which they raise a type error always is.
#pragma once

#include "amno/builtin/table_cells.h"

typedef struct {
    const amno_program *program;
    amno_variant variant;
    amno_value low, high; // resolved
} amno_bounds;

// Whether a cell lies beyond a bound, on the side of `sign`.
static inline bool amno_is_beyond(const amno_program *program, amno_value cell, amno_value bound, amno_bound_kind kind,
                                  int32_t sign) {
    if (kind == AMNO_NO_BOUND) return false;
    int32_t order = ((int64_t)cell > (int64_t)bound) - ((int64_t)cell < (int64_t)bound);
    if (!amno_is_small(cell | bound)) {
        if (amno_sort_of(program, cell) != amno_sort_of(program, bound) ||
            amno_sort_of(program, cell) == AMNO_UNORDERED)
            return false;
        order = amno_compare_constants(cell, bound);
    }
    return order == 0 ? kind == AMNO_STRICT_BOUND : (order < 0) == (sign < 0);
}

static inline bool amno_may_be_within(const amno_bounds *bounds, amno_value cell) {
    return !amno_is_beyond(bounds->program, cell, bounds->low, (amno_bound_kind)bounds->variant.low, -1) &&
           !amno_is_beyond(bounds->program, cell, bounds->high, (amno_bound_kind)bounds->variant.high, 1);
}

typedef struct {
    uint32_t hash, row;
    amno_value cell;
} amno_ordered_row;

// The rows within bounds, and those of other sorts before and after them.
enum { AMNO_MATCHING_RUNS = 3 };

typedef struct {
    struct {
        const amno_ordered_row *begin, *end;
    } runs[AMNO_MATCHING_RUNS];
    size_t count, among; // in the runs; and with this hash
} amno_matches;

// False if there is no such index yet, or if the bounds are not of one sort.
bool amno_find_matches(const amno_relation *table, uint64_t columns, uint64_t hash, const amno_bounds *bounds,
                       amno_matches *matches);

// Notes rows that were passed over for want of an index, and builds it once they have cost as much as that will.
void amno_note_passed_rows(amno_machine *machine, amno_relation *table, uint64_t columns, uint32_t column,
                           uint64_t rows);

void amno_free_ordered_indexes(amno_relation *table);

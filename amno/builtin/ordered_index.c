#include "amno/builtin/ordered_index.h"

#include <stdlib.h>

enum { SCANS_FOR_A_SORT = 8 };

typedef struct amno_ordered_index {
    uint64_t columns;
    uint32_t column;
    _Atomic uint64_t passed;
    amno_ordered_row *_Atomic rows; // NULL until it is built
    struct amno_ordered_index *other;
} ordered_index;

static ordered_index *find_index(const amno_relation *table, uint64_t columns, uint32_t column) {
    ordered_index *index = atomic_load_explicit(&table->ordered_indexes, memory_order_acquire);
    while (index && (index->columns != columns || index->column != column)) index = index->other;
    return index;
}

static inline bool goes_after(const amno_program *program, const amno_ordered_row *a, const amno_ordered_row *b) {
    if (a->hash != b->hash) return a->hash > b->hash;
    if (amno_is_small(a->cell | b->cell)) return (int64_t)a->cell > (int64_t)b->cell;
    const amno_sort_of_value sort = amno_sort_of(program, a->cell), other = amno_sort_of(program, b->cell);
    if (sort != other) return sort > other;
    return sort != AMNO_UNORDERED && a->cell != b->cell && amno_compare_constants(a->cell, b->cell) > 0;
}

static void merge_sort(const amno_program *program, amno_ordered_row *rows, size_t count, amno_ordered_row *spare) {
    if (count < 2) return;
    const size_t half = count / 2;
    merge_sort(program, rows, half, spare);
    merge_sort(program, rows + half, count - half, spare);
    if (!goes_after(program, &rows[half - 1], &rows[half])) return;
    memcpy(spare, rows, half * sizeof *rows);
    const amno_ordered_row *left = spare, *right = rows + half, *end = rows + count;
    while (left < spare + half) *rows++ = right < end && goes_after(program, left, right) ? *right++ : *left++;
}

static amno_ordered_row *sorted_rows(amno_machine *machine, const amno_relation *table, const ordered_index *index) {
    const uint32_t count = table->source->rule_count;
    amno_ordered_row *rows = netfmt_reallocate(NULL, count, sizeof *rows);
    amno_ordered_row *spare = netfmt_reallocate(NULL, count / 2 + 1, sizeof *spare);
    for (uint32_t row = 0; row < count; row++)
        rows[row] = (amno_ordered_row){(uint32_t)amno_hash_of_row(machine->program, table, row, index->columns), row,
                                       amno_table_cell(machine->program, table, row, index->column)};
    merge_sort(machine->program, rows, count, spare);
    free(spare);
    amno_charge(machine, (int64_t)(count * sizeof *rows));
    amno_note_steps(machine, (uint64_t)count * AMNO_STEPS_FOR_FUEL);
    return rows;
}

static ordered_index *find_or_add(amno_program *program, amno_relation *table, uint64_t columns, uint32_t column) {
    ordered_index *index = find_index(table, columns, column);
    if (index) return index;
    amno_lock(program);
    index = find_index(table, columns, column);
    if (!index) {
        index = netfmt_allocate(1, sizeof *index);
        *index = (ordered_index){.columns = columns, .column = column, .other = table->ordered_indexes};
        atomic_store_explicit(&table->ordered_indexes, index, memory_order_release);
    }
    amno_unlock(program);
    return index;
}

void amno_note_passed_rows(amno_machine *machine, amno_relation *table, uint64_t columns, uint32_t column,
                           uint64_t rows) {
    ordered_index *index = find_or_add(machine->program, table, columns, column);
    const uint64_t count = table->source->rule_count;
    if (index->rows || atomic_fetch_add(&index->passed, rows) + rows < SCANS_FOR_A_SORT * count) return;
    // The search is only slower without it, so it must not be what fills the memory.
    if (!amno_can_afford(machine, 4 * count * sizeof(amno_ordered_row))) return;
    amno_lock(machine->program);
    if (!index->rows) index->rows = sorted_rows(machine, table, index);
    amno_unlock(machine->program);
}

// The tests that a binary search makes. Each holds for some first rows and for no later one.
typedef enum { BEFORE_HASH, UP_TO_HASH, BEFORE_SORT, UP_TO_SORT, BELOW_LOW, UP_TO_HIGH } place_sought;

typedef struct {
    uint32_t hash;
    amno_sort_of_value sort;
    const amno_bounds *bounds;
} sought_rows;

static inline bool lies_before(const amno_ordered_row *row, const sought_rows *sought, place_sought place) {
    const amno_bounds *bounds = sought->bounds;
    switch (place) {
    case BEFORE_HASH: return row->hash < sought->hash;
    case UP_TO_HASH: return row->hash <= sought->hash;
    case BEFORE_SORT: return amno_sort_of(bounds->program, row->cell) < sought->sort;
    case UP_TO_SORT: return amno_sort_of(bounds->program, row->cell) <= sought->sort;
    case BELOW_LOW:
        return amno_is_beyond(bounds->program, row->cell, bounds->low, (amno_bound_kind)bounds->variant.low, -1);
    case UP_TO_HIGH: break;
    }
    return !amno_is_beyond(bounds->program, row->cell, bounds->high, (amno_bound_kind)bounds->variant.high, 1);
}

static inline const amno_ordered_row *bisect(const amno_ordered_row *begin, const amno_ordered_row *end,
                                             const sought_rows *sought, place_sought place) {
    if (begin == end || !lies_before(begin, sought, place)) return begin;
    if (lies_before(end - 1, sought, place)) return end;
    while (begin < end) {
        const amno_ordered_row *middle = begin + (end - begin) / 2;
        if (lies_before(middle, sought, place))
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

bool amno_find_matches(const amno_relation *table, uint64_t columns, uint64_t hash, const amno_bounds *bounds,
                       amno_matches *matches) {
    const ordered_index *index = find_index(table, columns, bounds->variant.column);
    const amno_ordered_row *rows = index ? index->rows : NULL;
    const sought_rows sought = {
        (uint32_t)hash, amno_sort_of(bounds->program, bounds->variant.low ? bounds->low : bounds->high), bounds};
    if (!rows || sought.sort == AMNO_UNORDERED ||
        (bounds->variant.high && amno_sort_of(bounds->program, bounds->high) != sought.sort))
        return false;
    const amno_ordered_row *last = rows + table->source->rule_count;
    const amno_ordered_row *begin = bisect(rows, last, &sought, BEFORE_HASH);
    const amno_ordered_row *end = bisect(begin, last, &sought, UP_TO_HASH);
    const amno_ordered_row *sort_begin = bisect(begin, end, &sought, BEFORE_SORT);
    const amno_ordered_row *sort_end = bisect(sort_begin, end, &sought, UP_TO_SORT);
    const amno_ordered_row *low = bisect(sort_begin, sort_end, &sought, BELOW_LOW);
    const amno_ordered_row *high = bisect(low, sort_end, &sought, UP_TO_HIGH);
    *matches = (amno_matches){{{begin, sort_begin}, {low, high}, {sort_end, end}},
                              (size_t)((sort_begin - begin) + (high - low) + (end - sort_end)),
                              (size_t)(end - begin)};
    return true;
}

void amno_free_ordered_indexes(amno_relation *table) {
    for (ordered_index *index = table->ordered_indexes, *other = NULL; index; index = other) {
        other = index->other;
        free(index->rows);
        free(index);
    }
}

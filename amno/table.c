#include "amno/table.h"

#include "amno/walk.h"

#include <stdlib.h>

// Only these first columns are indexed, and a table with so few rows is not.
enum { INDEXED_COLUMNS = 64, SCANNED_ROWS = 12, HASHED_ELEMENTS = 48 };
enum { MOST_ROWS_COMPARED = 100000 };

// Rows with one hash are chained in rising order, so a span of rows means the same under every index.
struct amno_index {
    uint64_t columns;
    size_t mask;
    uint32_t *first, *next;
    amno_index *other;
};

typedef struct {
    amno_machine *machine;
    const amno_relation *relation;
    uint32_t width;
    const amno_value *sought; // for each column, a resolved value, or AMNO_ABSENT
    const amno_index *index;
    uint32_t end;
} row_search;

static inline bool is_known(amno_value value) {
    return value != AMNO_ABSENT && amno_is_surely_known(value);
}

static inline amno_value cell_of(const amno_program *program, const amno_relation *relation, uint32_t row,
                                 uint32_t column) {
    const size_t cell = (size_t)row * relation->count + column;
    return relation->rows ? relation->rows[cell] : amno_literal_value(program, relation->source->cells[cell]);
}

// Of a known value; only the first few elements of a term count.
static inline uint64_t mix_value(uint64_t hash, amno_value value) {
    if (!amno_is_compound(value)) return amno_mix(hash, amno_key_of(value));
    amno_value queue[HASHED_ELEMENTS] = {value};
    for (uint32_t at = 0, count = 1; at < count; at++) {
        hash = amno_mix(hash, amno_key_of(queue[at]));
        for (uint32_t i = 0; amno_is_compound(queue[at]) && i < amno_child_count(queue[at]) && count < HASHED_ELEMENTS;
             i++)
            queue[count++] = amno_resolve(amno_children(queue[at])[i]);
    }
    return hash;
}

// The value as a search wants it: resolved, and with the promise if it is known.
static inline amno_value as_sought(amno_machine *machine, amno_value value) {
    value = amno_resolve(value);
    return amno_is_compound(value) && amno_is_known(machine, value) ? value | AMNO_KNOWN : value;
}

static amno_index *build_index(amno_machine *machine, const amno_relation *relation, uint64_t columns) {
    const uint32_t rows = relation->source->rule_count;
    size_t buckets = 1;
    while (buckets < rows) buckets *= 2;
    amno_index *index = netfmt_allocate(1, sizeof *index);
    *index = (amno_index){.columns = columns,
                          .mask = buckets - 1,
                          .first = netfmt_reallocate(NULL, buckets, sizeof(uint32_t)),
                          .next = netfmt_reallocate(NULL, rows, sizeof(uint32_t))};
    memset(index->first, UINT8_MAX, buckets * sizeof(uint32_t));
    // Hashing first lets the second loop's cache misses overlap.
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t hash = 0;
        for (uint64_t rest = columns; rest; rest &= rest - 1)
            hash = mix_value(hash, cell_of(machine->program, relation, row, (uint32_t)__builtin_ctzll(rest)));
        index->next[row] = (uint32_t)(hash & index->mask);
    }
    for (uint32_t row = rows; row-- > 0;) {
        uint32_t *first = &index->first[index->next[row]];
        index->next[row] = *first;
        *first = row;
    }
    amno_charge(machine, (int64_t)((buckets + rows) * sizeof(uint32_t)));
    return index;
}

static amno_index *find_index(amno_relation *relation, uint64_t columns) {
    amno_index *index = atomic_load_explicit(&relation->indexes, memory_order_acquire);
    while (index && index->columns != columns) index = index->other;
    return index;
}

static const amno_index *index_for(amno_machine *machine, amno_relation *relation, uint64_t columns) {
    amno_index *index = find_index(relation, columns);
    if (index) return index;
    amno_lock(machine->program);
    index = find_index(relation, columns);
    if (!index) {
        index = build_index(machine, relation, columns);
        index->other = atomic_load_explicit(&relation->indexes, memory_order_relaxed);
        atomic_store_explicit(&relation->indexes, index, memory_order_release);
    }
    amno_unlock(machine->program);
    return index;
}

bool amno_picks_one_row(const amno_program *program, const amno_direction *direction) {
    const amno_relation *relation = &program->relations[direction->operation];
    amno_hash_map seen = {0};
    bool all_differ = relation->source->rule_count <= MOST_ROWS_COMPARED;
    for (uint32_t row = 0; all_differ && row < relation->source->rule_count; row++) {
        uint64_t hash = 0;
        for (uint32_t column = 0; column < relation->count; column++)
            if (direction->modes[column] == AMNO_MODE_KNOWN)
                hash = mix_value(hash, cell_of(program, relation, row, column));
        all_differ = (*amno_hash_slot(&seen, hash))++ == 0;
    }
    amno_hash_clear(&seen);
    return all_differ;
}

void amno_free_indexes(amno_relation *relation) {
    for (amno_index *index = relation->indexes, *other = NULL; index; index = other) {
        other = index->other;
        free(index->first);
        free(index->next);
        free(index);
    }
}

static inline amno_value cell_value(const row_search *search, uint32_t row, uint32_t column) {
    return cell_of(search->machine->program, search->relation, row, column);
}

static inline bool cell_fits(const row_search *search, uint32_t row, uint32_t column) {
    const amno_value sought = search->sought[column];
    if (!is_known(sought)) return true;
    const amno_value cell = cell_value(search, row, column);
    return amno_is_compound(sought & cell) ? amno_compare(search->machine, sought, cell) == 0
                                           : amno_same_atomic(sought, cell);
}

static inline uint32_t row_after(const row_search *search, uint32_t row) {
    return search->index ? search->index->next[row] : row + 1;
}

// The first row from this one on whose cells equal the known values; at least `end` if there is none.
static inline uint32_t skip_misfits(const row_search *search, uint32_t row) {
    for (; row < search->end; row = row_after(search, row)) {
        uint32_t column = 0;
        while (column < search->width && cell_fits(search, row, column)) column++;
        if (column == search->width) break;
    }
    return row;
}

static uint32_t first_row(amno_machine *machine, amno_relation *relation, row_search *search, uint32_t from) {
    uint64_t columns = 0, hash = 0;
    for (uint32_t column = 0; column < search->width && column < INDEXED_COLUMNS; column++) {
        if (!is_known(search->sought[column])) continue;
        columns |= UINT64_C(1) << column;
        hash = mix_value(hash, search->sought[column]);
    }
    if (!columns || relation->source->rule_count <= SCANNED_ROWS) return skip_misfits(search, from);
    search->index = index_for(machine, relation, columns);
    uint32_t row = search->index->first[hash & search->index->mask];
    while (row < from) row = search->index->next[row];
    return skip_misfits(search, row);
}

// The caller fills `machine->columns`.
static row_search new_search(amno_machine *machine, const amno_relation *relation, uint32_t end) {
    NETFMT_RESERVE(machine->columns, relation->count);
    return (row_search){machine, relation, relation->count, machine->columns.items, NULL, end};
}

// Unifies the values that are not known with their cells.
static inline bool bind_row(amno_machine *machine, const row_search *search, uint32_t row) {
    for (uint32_t column = 0; column < search->width; column++) {
        const amno_value sought = search->sought[column];
        if (!amno_is_surely_known(sought) && !amno_unify(machine, sought, cell_value(search, row, column)))
            return false;
    }
    return true;
}

bool amno_take_row(amno_machine *machine, const amno_direction *direction, const amno_instruction *retry, bool first) {
    amno_relation *relation = &machine->program->relations[direction->operation];
    amno_value *registers = machine->registers, *place = registers + direction->parameter_count;
    row_search search = new_search(machine, relation, amno_span_to(place[0]));
    for (uint32_t column = 0, parameter = 0; column < search.width; column++)
        machine->columns.items[column] =
            direction->modes[column] == AMNO_MODE_RESULT ? AMNO_ABSENT : as_sought(machine, registers[parameter++]);
    uint32_t row = amno_span_from(place[0]);
    if (first)
        row = first_row(machine, relation, &search, row);
    else
        search.index = amno_address(place[1], 0);
    if (row >= search.end) return false;

    const uint32_t next = skip_misfits(&search, row_after(&search, row));
    if (next < search.end) {
        place[0] = amno_span(next, search.end);
        place[1] = amno_tagged(search.index, 0);
        const amno_value frame = amno_new_frame(&machine->top, retry, machine->frame);
        for (uint32_t i = 0; i < retry->count; i++) amno_frame_slots(frame)[i] = registers[i];
        amno_push_choice(machine, machine->top, frame);
    }
    for (uint32_t column = 0, result = 0; column < search.width; column++)
        if (search.sought[column] == AMNO_ABSENT) registers[result++] = cell_value(&search, row, column);
    return bind_row(machine, &search, row);
}

uint64_t amno_count_rows(amno_machine *machine, uint32_t operation, const amno_value *values, uint64_t enough) {
    amno_relation *relation = &machine->program->relations[operation];
    row_search search = new_search(machine, relation, relation->source->rule_count);
    for (uint32_t column = 0; column < search.width; column++)
        machine->columns.items[column] = as_sought(machine, values[column]);
    uint64_t count = 0;
    for (uint32_t row = first_row(machine, relation, &search, 0); row < search.end;
         row = skip_misfits(&search, row_after(&search, row))) {
        const amno_trial trial = amno_begin_trial(machine);
        count += bind_row(machine, &search, row);
        amno_end_trial(machine, &trial);
        if (count >= enough) break;
    }
    return count;
}

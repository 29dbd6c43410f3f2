#include "amno/builtin/row_index.h"

#include "amno/term/box.h"
#include "amno/term/unify.h"

#include <stdlib.h>

// Only these first columns are indexed, and a table with so few rows is not.
enum { INDEXED_COLUMNS = 64, SCANNED_ROWS = 12, HASHED_ELEMENTS = 48 };
enum { MOST_ROWS_COMPARED = 100000, ROWS_PREFETCHED = 16 };

// An entry is a row, marked if it is the last of its bucket. A bucket's entries rise, so a span of rows means the same
// under every index, and they lie together, so their rows can be fetched from memory all at once.
#define LAST_ENTRY (UINT32_C(1) << 31)

struct amno_index {
    uint64_t columns;
    size_t mask;
    uint32_t *buckets; // where each one's entries begin; or its only entry; or, if it has none, one past every row
    uint32_t *entries;
    amno_index *other;
};

typedef struct {
    amno_machine *machine;
    const amno_relation *relation;
    uint32_t width;
    const amno_value *sought; // for each column, a resolved value, or AMNO_ABSENT
    const uint32_t *entry;    // of the row in hand; NULL if all rows are scanned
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

// From each bucket's size, to where it ends or to an entry with no row yet. Returns the entries.
static uint32_t *lay_out_buckets(amno_index *index, size_t *count) {
    for (size_t i = 0; i <= index->mask; i++) *count += index->buckets[i] > 1 ? index->buckets[i] : 0;
    uint32_t *entries = netfmt_allocate(*count + 1, sizeof *entries), end = 0;
    for (uint32_t *bucket = index->buckets; bucket <= index->buckets + index->mask; bucket++) {
        const bool is_shared = *bucket > 1;
        end += is_shared ? *bucket : 0;
        entries[is_shared ? end - 1 : *count] = LAST_ENTRY;
        *bucket = is_shared ? end : *bucket ? LAST_ENTRY : UINT32_MAX;
    }
    return entries;
}

static amno_index *build_index(amno_machine *machine, const amno_relation *relation, uint64_t columns) {
    const uint32_t rows = relation->source->rule_count;
    size_t buckets = 1, entries = 0;
    while (buckets < rows) buckets *= 2;
    amno_index *index = netfmt_allocate(1, sizeof *index);
    *index =
        (amno_index){.columns = columns, .mask = buckets - 1, .buckets = netfmt_allocate(buckets, sizeof(uint32_t))};
    // Hashing first lets the later loops' cache misses overlap.
    uint32_t *homes = netfmt_allocate((size_t)rows + ROWS_PREFETCHED, sizeof *homes), *home = homes + ROWS_PREFETCHED;
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t hash = 0;
        for (uint64_t rest = columns; rest; rest &= rest - 1)
            hash = mix_value(hash, cell_of(machine->program, relation, row, (uint32_t)__builtin_ctzll(rest)));
        home[row] = (uint32_t)(hash & index->mask);
    }
    for (uint32_t row = 0; row < rows; row++) index->buckets[home[row]]++;
    index->entries = lay_out_buckets(index, &entries);
    for (uint32_t row = rows; row-- > 0;) {
        __builtin_prefetch(&index->buckets[homes[row]]);
        uint32_t *bucket = &index->buckets[home[row]];
        *(*bucket & LAST_ENTRY ? bucket : &index->entries[--*bucket]) |= row;
    }
    free(homes);
    amno_charge(machine, (int64_t)((buckets + entries) * sizeof(uint32_t)));
    return index;
}

static inline const uint32_t *first_entry(const amno_index *index, uint64_t hash) {
    const uint32_t *bucket = &index->buckets[hash & index->mask];
    return *bucket & LAST_ENTRY ? bucket : &index->entries[*bucket];
}

// GCC drops a call of a function that only prefetches, unless it is inlined first.
__attribute__((always_inline)) static inline void prefetch_rows(const amno_relation *relation, const uint32_t *entry) {
    for (uint32_t i = 0; i < ROWS_PREFETCHED && entry[i] != UINT32_MAX; i++) {
        const size_t cell = (size_t)(entry[i] & ~LAST_ENTRY) * relation->count;
        __builtin_prefetch(relation->rows ? (const void *)(relation->rows + cell) : relation->source->cells + cell);
        if (entry[i] & LAST_ENTRY) break;
    }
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

amno_lookahead amno_lookahead_for(const amno_program *program, uint32_t operation) {
    const amno_relation *relation = &program->relations[operation];
    if (relation->inputs >= INDEXED_COLUMNS) return (amno_lookahead){0};
    if (relation->kind == AMNO_TABLE)
        return (amno_lookahead){.table = operation, .columns = (UINT64_C(1) << relation->inputs) - 1};
    const amno_net *rule = relation->kind == AMNO_RULES && relation->source->rule_count ? relation->rules[0] : NULL;
    for (uint32_t i = 0; rule && i < rule->element_count; i++) {
        const amno_element *element = &rule->elements[i];
        amno_lookahead ahead = {.table = element->operation};
        uint32_t found = 0;
        for (uint32_t column = 0; column < element->count && column < INDEXED_COLUMNS && found < relation->inputs;
             column++)
            if (element->points[column] == rule->head[found]) ahead.columns |= UINT64_C(1) << column, found++;
        if (found == relation->inputs && program->relations[ahead.table].kind == AMNO_TABLE) return ahead;
    }
    return (amno_lookahead){0};
}

// Each of a lookup's three reads from memory is begun a third of the way after the one that it needs.
void amno_look_ahead(amno_program *program, amno_lookahead *ahead, const amno_value *key) {
    amno_relation *relation = &program->relations[ahead->table];
    const amno_index *index = find_index(relation, ahead->columns);
    if (!index) return;
    uint64_t hash = 0;
    for (uint64_t rest = ahead->columns; rest; rest &= rest - 1) hash = mix_value(hash, *key++);
    memmove(ahead->hashes + 1, ahead->hashes, sizeof ahead->hashes - sizeof *ahead->hashes);
    ahead->hashes[0] = (uint32_t)hash;
    __builtin_prefetch(&index->buckets[hash & index->mask]);
    __builtin_prefetch(first_entry(index, ahead->hashes[AMNO_STEPS_AHEAD / 3]));
    prefetch_rows(relation, first_entry(index, ahead->hashes[2 * AMNO_STEPS_AHEAD / 3]));
}

void amno_free_indexes(amno_relation *relation) {
    for (amno_index *index = relation->indexes, *other = NULL; index; index = other) {
        other = index->other;
        free(index->buckets);
        free(index->entries);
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
                                           : amno_same_atomic(search->machine, sought, cell);
}

static inline uint32_t row_after(row_search *search, uint32_t row) {
    if (!search->entry) return row + 1;
    return *search->entry & LAST_ENTRY ? NETFMT_NONE : *++search->entry & ~LAST_ENTRY;
}

// The first row from this one on whose cells equal the known values; at least `end` if there is none.
static inline uint32_t skip_misfits(row_search *search, uint32_t row) {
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
    search->entry = first_entry(index_for(machine, relation, columns), hash);
    prefetch_rows(relation, search->entry);
    uint32_t row = *search->entry & ~LAST_ENTRY;
    while (row < from) row = row_after(search, row);
    return skip_misfits(search, row);
}

// The caller fills `machine->scratch.columns`.
static row_search new_search(amno_machine *machine, const amno_relation *relation, uint32_t end) {
    NETFMT_RESERVE(machine->scratch.columns, relation->count);
    return (row_search){machine, relation, relation->count, machine->scratch.columns.items, NULL, end};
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
        machine->scratch.columns.items[column] =
            direction->modes[column] == AMNO_MODE_RESULT ? AMNO_ABSENT : as_sought(machine, registers[parameter++]);
    uint32_t row = amno_span_from(place[0]);
    if (first)
        row = first_row(machine, relation, &search, row);
    else
        search.entry = (const uint32_t *)(uintptr_t)(place[1] >> 1);
    if (row >= search.end) return false;

    const uint32_t next = skip_misfits(&search, row_after(&search, row));
    if (next < search.end) {
        place[0] = amno_span(next, search.end);
        place[1] = (amno_value)(uintptr_t)search.entry << 1; // so that it passes for a small integer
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
        machine->scratch.columns.items[column] = as_sought(machine, values[column]);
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

#include "amno/builtin/row_index.h"

#include "amno/builtin/ordered_index.h"
#include "amno/builtin/table_image.h"
#include "amno/term/unify.h"

#include <stdlib.h>

enum { MOST_ROWS_COMPARED = 100000, ROWS_PREFETCHED = 16 };
// Rows within bounds are gathered from an ordered index if they are at most one in so many, and at once if they are
// few.
enum { SPARSEST_WALK = 4, FEW_ROWS = 32 };

// An entry is a row, marked if it is the last of its bucket. A bucket's entries rise, so a span of rows means the same
// under every index, and they lie together, so their rows can be fetched from memory all at once.
#define LAST_ENTRY (UINT32_C(1) << 31)

struct amno_index {
    uint64_t columns;
    size_t mask;
    const uint32_t
        *buckets; // where each one's entries begin; or its only entry; or, if it has none, one past every row
    const uint32_t *entries;
    amno_index *other;
};

typedef struct {
    amno_machine *machine;
    amno_relation *relation;
    uint32_t width;
    const amno_value *sought; // for each column, a resolved value, or AMNO_ABSENT
    const uint32_t *entry;    // of the row in hand; NULL if all rows are scanned
    uint32_t end;
} row_search;

static inline bool is_known(amno_value value) {
    return value != AMNO_ABSENT && amno_is_surely_known(value);
}

// The value as a search wants it: resolved, and with the promise if it is known.
static inline amno_value as_sought(amno_machine *machine, amno_value value) {
    value = amno_resolve(value);
    return amno_is_compound(value) && amno_is_known(machine, value) ? value | AMNO_KNOWN : value;
}

static size_t buckets_for(const amno_relation *relation) {
    size_t buckets = 1;
    while (buckets < relation->source->rule_count) buckets *= 2;
    return buckets;
}

// From each bucket's size, to where it ends or to an entry with no row yet. The entries are put after the buckets.
static void lay_out_buckets(amno_numbers *index) {
    const size_t buckets = index->count;
    size_t count = 0;
    for (size_t i = 0; i < buckets; i++) count += index->items[i] > 1 ? index->items[i] : 0;
    index->count = index->capacity = buckets + count + 1;
    index->items = netfmt_reallocate(index->items, index->count, sizeof(uint32_t));
    uint32_t *entries = memset(index->items + buckets, 0, (count + 1) * sizeof(uint32_t)), end = 0;
    for (uint32_t *bucket = index->items; bucket < entries; bucket++) {
        const bool is_shared = *bucket > 1;
        end += is_shared ? *bucket : 0;
        entries[is_shared ? end - 1 : count] = LAST_ENTRY;
        *bucket = is_shared ? end : *bucket ? LAST_ENTRY : UINT32_MAX;
    }
}

static amno_numbers fill_index(const amno_program *program, uint32_t operation, uint64_t columns) {
    const amno_relation *relation = &program->relations[operation];
    const uint32_t rows = relation->source->rule_count;
    const size_t buckets = buckets_for(relation);
    amno_numbers index = {netfmt_allocate(buckets, sizeof(uint32_t)), buckets, buckets};
    // Hashing first lets the later loops' cache misses overlap.
    uint32_t *homes = netfmt_allocate((size_t)rows + ROWS_PREFETCHED, sizeof *homes), *home = homes + ROWS_PREFETCHED;
    for (uint32_t row = 0; row < rows; row++)
        home[row] = (uint32_t)(amno_hash_of_row(program, relation, row, columns) & (buckets - 1));
    for (uint32_t row = 0; row < rows; row++) index.items[home[row]]++;
    lay_out_buckets(&index);
    for (uint32_t row = rows; row-- > 0;) {
        __builtin_prefetch(&index.items[homes[row]]);
        uint32_t *bucket = &index.items[home[row]];
        *(*bucket & LAST_ENTRY ? bucket : &index.items[buckets + --*bucket]) |= row;
    }
    free(homes);
    return index;
}

static amno_index *build_index(amno_machine *machine, const amno_relation *relation, uint64_t columns) {
    const uint32_t *buckets =
        amno_lasting_index(machine, (uint32_t)(relation - machine->program->relations), columns, fill_index);
    const amno_index index = {columns, buckets_for(relation) - 1, buckets, buckets + buckets_for(relation), NULL};
    return netfmt_arena_duplicate(&machine->program->arena, &index, 1, sizeof index);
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
                hash = amno_mix_value(hash, amno_table_cell(program, relation, row, column));
        all_differ = (*amno_hash_slot(&seen, hash))++ == 0;
    }
    amno_hash_clear(&seen);
    return all_differ;
}

amno_lookahead amno_lookahead_for(const amno_program *program, uint32_t operation) {
    const amno_relation *relation = &program->relations[operation];
    if (relation->inputs >= AMNO_INDEXED_COLUMNS) return (amno_lookahead){0};
    if (relation->kind == AMNO_TABLE)
        return (amno_lookahead){.table = operation, .columns = (UINT64_C(1) << relation->inputs) - 1};
    const amno_net *rule = relation->kind == AMNO_RULES && relation->source->rule_count ? relation->rules[0] : NULL;
    for (uint32_t i = 0; rule && i < rule->element_count; i++) {
        const amno_element *element = &rule->elements[i];
        amno_lookahead ahead = {.table = element->operation};
        uint32_t found = 0;
        for (uint32_t column = 0; column < element->count && column < AMNO_INDEXED_COLUMNS && found < relation->inputs;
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
    for (uint64_t rest = ahead->columns; rest; rest &= rest - 1) hash = amno_mix_value(hash, *key++);
    memmove(ahead->hashes + 1, ahead->hashes, sizeof ahead->hashes - sizeof *ahead->hashes);
    ahead->hashes[0] = (uint32_t)hash;
    __builtin_prefetch(&index->buckets[hash & index->mask]);
    __builtin_prefetch(first_entry(index, ahead->hashes[AMNO_STEPS_AHEAD / 3]));
    prefetch_rows(relation, first_entry(index, ahead->hashes[2 * AMNO_STEPS_AHEAD / 3]));
}

static inline amno_value cell_value(const row_search *search, uint32_t row, uint32_t column) {
    return amno_table_cell(search->machine->program, search->relation, row, column);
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

// The columns that the search knows, and the hash of their values.
static inline uint64_t key_of(const row_search *search, uint64_t *hash) {
    uint64_t columns = *hash = 0;
    for (uint32_t column = 0; column < search->width && column < AMNO_INDEXED_COLUMNS; column++) {
        if (!is_known(search->sought[column])) continue;
        columns |= UINT64_C(1) << column;
        *hash = amno_mix_value(*hash, search->sought[column]);
    }
    return columns;
}

static uint32_t first_row(amno_machine *machine, amno_relation *relation, row_search *search, uint32_t from) {
    uint64_t hash = 0;
    const uint64_t columns = key_of(search, &hash);
    if (!columns || relation->source->rule_count <= AMNO_SCANNED_ROWS) return skip_misfits(search, from);
    search->entry = first_entry(index_for(machine, relation, columns), hash);
    prefetch_rows(relation, search->entry);
    uint32_t row = *search->entry & ~LAST_ENTRY;
    while (row < from) row = row_after(search, row);
    return skip_misfits(search, row);
}

// The caller fills `machine->scratch.columns`.
static row_search new_search(amno_machine *machine, amno_relation *relation, uint32_t end) {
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

static inline void leave_rows(amno_machine *machine, const row_search *search, const amno_instruction *retry,
                              uint32_t next) {
    amno_value *place = machine->registers + retry->count - 2;
    place[0] = amno_span(next, search->end);
    place[1] = (amno_value)(uintptr_t)search->entry << 1; // so that it passes for a small integer
    const amno_value frame = amno_new_frame(&machine->top, retry, machine->frame);
    for (uint32_t i = 0; i < retry->count; i++) amno_frame_slots(frame)[i] = machine->registers[i];
    amno_push_choice(machine, machine->top, frame);
}

static inline bool give_row(amno_machine *machine, const row_search *search, uint32_t row) {
    for (uint32_t column = 0, result = 0; column < search->width; column++)
        if (search->sought[column] == AMNO_ABSENT) machine->registers[result++] = cell_value(search, row, column);
    return bind_row(machine, search, row);
}

// From a row that fits, on to the first that may be within the bounds too. It gives up after passing `most`.
static uint32_t skip_outside(row_search *search, const amno_bounds *bounds, uint32_t row, size_t most) {
    size_t passed = 0;
    for (; row < search->end && !amno_may_be_within(bounds, cell_value(search, row, bounds->variant.column));
         passed++) {
        if (passed == most) return NETFMT_NONE;
        row = skip_misfits(search, row_after(search, row));
    }
    amno_note_steps(search->machine, passed);
    uint64_t hash = 0;
    if (passed >= FEW_ROWS)
        amno_note_passed_rows(search->machine, search->relation, key_of(search, &hash), bounds->variant.column, passed);
    return row;
}

static int compare_rows(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

// Makes the matches from this row on into a bucket of the search's own, in a box, and returns the first that fits.
static uint32_t gather_rows(row_search *search, const amno_matches *matches, uint32_t from, amno_value *box) {
    if (matches->count == 0) return NETFMT_NONE;
    *box = amno_tagged(amno_new_box(search->machine, AMNO_STRING, matches->count * sizeof(uint32_t)), AMNO_BOX);
    uint32_t *entries = (uint32_t *)amno_box_of(*box)->data;
    size_t count = 0;
    bool rises = true;
    for (uint32_t run = 0; run < AMNO_MATCHING_RUNS; run++) {
        for (const amno_ordered_row *match = matches->runs[run].begin; match < matches->runs[run].end; match++) {
            if (match->row < from || match->row >= search->end) continue;
            rises &= count == 0 || entries[count - 1] < match->row;
            entries[count++] = match->row;
        }
    }
    amno_note_steps(search->machine, matches->count * AMNO_STEPS_FOR_FUEL);
    if (count == 0) return NETFMT_NONE;
    if (!rises) qsort(entries, count, sizeof *entries, compare_rows);
    entries[count - 1] |= LAST_ENTRY;
    search->entry = entries;
    prefetch_rows(search->relation, entries);
    return skip_misfits(search, *entries & ~LAST_ENTRY);
}

// The last parameter keeps the box of gathered rows alive. Before that it may say that the gathering was put off: a
// caller may want only one row, and among many matches a walk finds that sooner.
static bool take_row_within(row_search *search, const amno_direction *direction, const amno_instruction *retry,
                            bool first) {
    amno_machine *machine = search->machine;
    amno_value *place = machine->registers + direction->parameter_count, *given = place - AMNO_BOUND_PARAMETERS;
    const amno_bounds bounds = {machine->program, direction->variant, amno_resolve(given[0]), amno_resolve(given[1])};
    const amno_value put_off = amno_small(1);
    const uint32_t from = amno_span_from(place[0]);
    uint32_t row = from;
    if (first || given[2] == put_off) {
        uint64_t hash = 0;
        const uint64_t columns = key_of(search, &hash);
        amno_matches matches;
        const bool gathers = amno_find_matches(search->relation, columns, hash, &bounds, &matches) &&
                             matches.count <= matches.among / SPARSEST_WALK;
        given[2] = amno_small(0);
        if (!gathers || (first && matches.count > FEW_ROWS))
            row = skip_outside(search, &bounds, first_row(machine, search->relation, search, from),
                               gathers ? matches.count : SIZE_MAX);
        if (gathers && first && matches.count > FEW_ROWS && row < search->end) {
            given[2] = put_off;
            search->entry = NULL;
            if (row + 1 < search->end) leave_rows(machine, search, retry, row + 1);
            return give_row(machine, search, row);
        }
        if (gathers) row = gather_rows(search, &matches, from, &given[2]);
    } else {
        search->entry = (const uint32_t *)(uintptr_t)(place[1] >> 1);
    }
    if (row >= search->end) return false;
    const uint32_t next = skip_outside(search, &bounds, skip_misfits(search, row_after(search, row)), SIZE_MAX);
    if (next < search->end) leave_rows(machine, search, retry, next);
    return give_row(machine, search, row);
}

bool amno_take_row(amno_machine *machine, const amno_direction *direction, const amno_instruction *retry, bool first) {
    amno_relation *relation = &machine->program->relations[direction->operation];
    const amno_value *registers = machine->registers, *place = registers + direction->parameter_count;
    row_search search = new_search(machine, relation, amno_span_to(place[0]));
    for (uint32_t column = 0, parameter = 0; column < search.width; column++)
        machine->scratch.columns.items[column] =
            direction->modes[column] == AMNO_MODE_RESULT ? AMNO_ABSENT : as_sought(machine, registers[parameter++]);
    if (amno_has_bounds(direction->variant)) return take_row_within(&search, direction, retry, first);
    uint32_t row = amno_span_from(place[0]);
    if (first)
        row = first_row(machine, relation, &search, row);
    else
        search.entry = (const uint32_t *)(uintptr_t)(place[1] >> 1);
    if (row >= search.end) return false;
    const uint32_t next = skip_misfits(&search, row_after(&search, row));
    if (next < search.end) leave_rows(machine, &search, retry, next);
    return give_row(machine, &search, row);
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

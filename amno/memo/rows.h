// Sets of rows of interned values: the answers of a call. Rows lie flat, in the order in which they came.
//
// A set belongs to one machine until its call is complete. From then on it does not change, except to gain indexes.
#pragma once

#include "amno/memo/memo.h"

// So few rows are searched one by one, and are kept without an amno_rows around them.
enum { AMNO_FEW_ROWS = 8 };
// A row that is offered waits while the memory that decides on it is fetched.
enum { AMNO_MOST_OFFERED_ROWS = 32 };

// An answer with unbound points is a node with this header and one child: a string of its bytes, as in netfmt/token.h.
// It stands in the row's first cell.
#define AMNO_OPEN_ANSWER AMNO_HEADER(AMNO_RECORD, 1, 1)

// What a reader needs of any set. A compact one has its cells just after this.
typedef struct {
    uint32_t count;
    uint16_t width;
    bool is_compact;
    bool has_open_answer;
} amno_row_list;

// Chains of the rows that agree in some columns, newest first.
typedef struct amno_row_chains {
    struct amno_row_chains *other;
    uint32_t covered; // the rows before this one are in the chains
    uint32_t key_count, mask;
    uint32_t *slots;   // each chain's first row, plus one
    amno_numbers next; // for each row; NETFMT_NONE after the last
    uint32_t column_count, columns[];
} amno_row_chains;

struct amno_rows {
    amno_row_list list;
    uint32_t key_width; // the first columns, in which any two rows differ
    uint32_t offered;   // rows after the last, which may be repeats
    uint32_t mask;      // of `slots`
    size_t capacity;    // in cells
    amno_value *cells;
    uint32_t *slots;     // a row plus one, under those bits of its hash that the mask leaves; NULL for a few rows
    netfmt_buffer marks; // one for each row of a Least or Greatest under way
    amno_row_chains *_Atomic chains;
    amno_value undecided;       // why there may be more answers, or AMNO_ABSENT
    struct amno_remote *remote; // if the rows lie in parts; see remote.h
    size_t charged;
};

static inline const amno_rows *amno_rows_of(const amno_row_list *list) {
    return list->is_compact ? NULL : (const amno_rows *)list;
}

static inline const amno_value *amno_row_in(const amno_row_list *list, uint32_t row) {
    const amno_value *cells = list->is_compact ? (const amno_value *)(const void *)list + 1 : amno_rows_of(list)->cells;
    return cells + (size_t)row * list->width;
}

static inline amno_value *amno_row_at(const amno_rows *rows, uint32_t row) {
    return rows->cells + (size_t)row * rows->list.width;
}

static inline bool amno_is_open_answer(const amno_row_list *list, const amno_value *row) {
    return list->has_open_answer && amno_is_node(row[0]) && *amno_cells(row[0]) == AMNO_OPEN_ANSWER;
}

static inline amno_value amno_undecided_in(const amno_row_list *list) {
    return list->is_compact ? AMNO_ABSENT : amno_rows_of(list)->undecided;
}

static inline bool amno_is_remote(const amno_row_list *list) {
    return !list->is_compact && amno_rows_of(list)->remote;
}

static inline uint64_t amno_hash_words(const amno_value *words, uint32_t count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++) hash = (hash ^ hash >> 29 ^ words[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return amno_mix(0, hash ^ hash >> 32);
}

static inline bool amno_same_words(const amno_value *left, const amno_value *right, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (left[i] != right[i]) return false;
    return true;
}

// The bits of a slot that tell most other rows apart, without a look at them.
static inline uint32_t amno_slot_tag(uint64_t hash, uint32_t mask) {
    return (uint32_t)(hash >> 32) & ~mask;
}

// Empties a set that is zeroed or in use. It keeps a small block of cells.
void amno_reset_rows(amno_machine *machine, amno_rows *rows, uint32_t width, uint32_t key_width);
// Frees what it holds. Without a machine, no budget hears of it.
void amno_free_rows(amno_machine *machine, amno_rows *rows);
// Frees what finds its rows, for a set that is from now on only scanned, or searched through chains.
void amno_drop_slots(amno_machine *machine, amno_rows *rows);
// Makes it fit to be shared, and gives back the room for more rows.
void amno_seal_rows(amno_machine *machine, amno_rows *rows);

void amno_grow_rows(amno_machine *machine, amno_rows *rows);

// The cells of the next row, for the caller to fill. They last until the set changes.
static inline amno_value *amno_next_row(amno_machine *machine, amno_rows *rows) {
    const size_t used = ((size_t)rows->list.count + rows->offered) * rows->list.width;
    if (AMNO_UNLIKELY(used + rows->list.width >= rows->capacity)) amno_grow_rows(machine, rows);
    return rows->cells + used;
}

// Keeps the next row unless one has its key. Returns the number of the row with that key. None may be offered.
uint32_t amno_add_row(amno_machine *machine, amno_rows *rows);
// Keeps the next row in a set that is never searched.
void amno_append_row(amno_rows *rows);
// The same as amno_add_row, but perhaps not before amno_settle_rows.
void amno_offer_next_row(amno_machine *machine, amno_rows *rows);
void amno_settle_rows(amno_machine *machine, amno_rows *rows);

// The row that has this key, or NETFMT_NONE.
uint32_t amno_find_row(const amno_row_list *list, const amno_value *key, uint32_t key_width);

// The chains for these columns, of the first `count` rows at least. Any thread may ask a complete set.
const amno_row_chains *amno_chains_for(amno_machine *machine, amno_rows *rows, const amno_numbers *columns,
                                       uint32_t count);
// The newest row that agrees with `like` in the chains' columns, or NETFMT_NONE.
uint32_t amno_first_in_chain(const amno_rows *rows, const amno_row_chains *chains, const amno_value *like);

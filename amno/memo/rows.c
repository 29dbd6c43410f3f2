#include "amno/memo/rows.h"

enum { FIRST_SLOTS = 32, MOST_IDLE_CELLS = 64, OFFERS_WAIT_FROM = 1 << 14, ROWS_AHEAD = 16, CHECKED_ROWS = 1 << 22 };
// A slot has 32 bits.
#define MOST_ROWS (UINT32_C(3) << 30)

static size_t bytes_of(const amno_rows *rows) {
    size_t bytes = rows->capacity * sizeof(amno_value) + (rows->slots ? (size_t)rows->mask + 1 : 0) * sizeof(uint32_t);
    for (const amno_row_chains *chains = rows->chains; chains; chains = chains->other)
        bytes += ((size_t)chains->mask + 1 + chains->next.capacity) * sizeof(uint32_t);
    return bytes + rows->marks.capacity;
}

static void recharge(amno_machine *machine, amno_rows *rows) {
    const size_t bytes = bytes_of(rows);
    if (machine && bytes != rows->charged) amno_charge_shared(machine, (int64_t)bytes - (int64_t)rows->charged);
    rows->charged = bytes;
}

static void free_indexes(amno_rows *rows) {
    for (amno_row_chains *chains = rows->chains, *other = NULL; chains; chains = other) {
        other = chains->other;
        free(chains->slots);
        free(chains->next.items);
        free(chains);
    }
    atomic_store_explicit(&rows->chains, NULL, memory_order_relaxed);
    free(rows->slots);
    rows->slots = NULL;
}

void amno_free_rows(amno_machine *machine, amno_rows *rows) {
    free_indexes(rows);
    free(rows->cells);
    free(rows->marks.items);
    free(rows->remote);
    *rows = (amno_rows){.charged = rows->charged};
    recharge(machine, rows);
}

void amno_reset_rows(amno_machine *machine, amno_rows *rows, uint32_t width, uint32_t key_width) {
    if (rows->capacity > MOST_IDLE_CELLS || rows->slots) amno_free_rows(machine, rows);
    rows->list = (amno_row_list){.width = (uint16_t)width};
    rows->key_width = key_width;
    rows->offered = 0;
    rows->marks.count = 0;
    rows->undecided = AMNO_ABSENT;
}

static void resize(amno_machine *machine, amno_rows *rows, size_t capacity) {
    rows->cells = netfmt_reallocate_unwatched(rows->cells, capacity, sizeof(amno_value));
    rows->capacity = capacity;
    recharge(machine, rows);
}

void amno_grow_rows(amno_machine *machine, amno_rows *rows) {
    enum { LARGE_CELLS = 1 << 17 };
    size_t more = rows->capacity < LARGE_CELLS ? rows->capacity : rows->capacity / 4;
    // Near the limit it takes less, so that the machine reaches a safe point and can say what was growing.
    while (more > LARGE_CELLS && !amno_can_afford(machine, more * sizeof(amno_value))) more /= 2;
    resize(machine, rows, rows->capacity + more + rows->list.width + 1);
    amno_advise_huge_pages(rows->cells, rows->capacity * sizeof(amno_value));
}

static uint64_t hash_of_row(const amno_rows *rows, uint32_t row) {
    return amno_hash_words(amno_row_at(rows, row), rows->key_width);
}

// The rows say all that the old slots did, so those go first.
static void grow_slots(amno_machine *machine, amno_rows *rows) {
    const uint32_t count = rows->list.count, mask = rows->slots ? 2 * rows->mask + 1 : FIRST_SLOTS - 1;
    if (count >= MOST_ROWS) netfmt_out_of_memory();
    if (count > OFFERS_WAIT_FROM && count < rows->mask - rows->mask / 8 &&
        !amno_can_afford(machine, ((size_t)rows->mask + 1) * sizeof(uint32_t))) {
        machine->out_of_memory = true;
        amno_interrupt(machine);
        return;
    }
    free(rows->slots);
    rows->slots = NULL;
    uint32_t *slots = netfmt_allocate((size_t)mask + 1, sizeof *slots);
    amno_advise_huge_pages(slots, ((size_t)mask + 1) * sizeof *slots);
    uint64_t hashes[ROWS_AHEAD];
    for (uint32_t row = 0; row < count + ROWS_AHEAD; row++) {
        uint64_t *hash = &hashes[row % ROWS_AHEAD];
        if (row >= ROWS_AHEAD) {
            uint32_t at = (uint32_t)*hash & mask;
            while (slots[at]) at = (at + 1) & mask;
            slots[at] = amno_slot_tag(*hash, mask) | (row - ROWS_AHEAD + 1);
        }
        if (row >= count) continue;
        *hash = hash_of_row(rows, row);
        __builtin_prefetch(&slots[*hash & mask]);
        if (row % CHECKED_ROWS == CHECKED_ROWS - 1) netfmt_check_in(0);
    }
    rows->slots = slots;
    rows->mask = mask;
    recharge(machine, rows);
    amno_note_steps(machine, count);
}

static inline void make_room_in_slots(amno_machine *machine, amno_rows *rows, uint32_t more) {
    if (AMNO_UNLIKELY(rows->list.count + more > rows->mask - rows->mask / 4)) grow_slots(machine, rows);
}

// The slot of the row that has the key, or the empty one where it belongs.
static inline uint32_t *probe(const amno_rows *rows, const amno_value *key, uint64_t hash) {
    const uint32_t mask = rows->mask, tag = amno_slot_tag(hash, mask);
    for (uint32_t at = (uint32_t)hash & mask;; at = (at + 1) & mask) {
        const uint32_t slot = rows->slots[at];
        if (!slot ||
            ((slot & ~mask) == tag && amno_same_words(amno_row_at(rows, (slot & mask) - 1), key, rows->key_width)))
            return &rows->slots[at];
    }
}

uint32_t amno_find_row(const amno_row_list *list, const amno_value *key, uint32_t key_width) {
    const amno_rows *rows = amno_rows_of(list);
    if (rows && rows->slots) return (*probe(rows, key, amno_hash_words(key, key_width)) & rows->mask) - 1;
    for (uint32_t row = 0; row < list->count; row++)
        if (amno_same_words(amno_row_in(list, row), key, key_width)) return row;
    return NETFMT_NONE;
}

uint32_t amno_add_row(amno_machine *machine, amno_rows *rows) {
    const amno_value *key = amno_row_at(rows, rows->list.count);
    if (!rows->slots) {
        const uint32_t found = amno_find_row(&rows->list, key, rows->key_width);
        if (found != NETFMT_NONE) return found;
        if (++rows->list.count > AMNO_FEW_ROWS) grow_slots(machine, rows);
        return rows->list.count - 1;
    }
    make_room_in_slots(machine, rows, 1);
    const uint64_t hash = amno_hash_words(key, rows->key_width);
    uint32_t *slot = probe(rows, key, hash);
    if (!*slot) *slot = amno_slot_tag(hash, rows->mask) | ++rows->list.count;
    return (*slot & rows->mask) - 1;
}

void amno_append_row(amno_rows *rows) {
    if (++rows->list.count >= MOST_ROWS) netfmt_out_of_memory();
}

void amno_offer_next_row(amno_machine *machine, amno_rows *rows) {
    if (rows->list.count < OFFERS_WAIT_FROM)
        amno_add_row(machine, rows);
    else if (++rows->offered == AMNO_MOST_OFFERED_ROWS)
        amno_settle_rows(machine, rows);
}

// Three passes, so that the misses for the slots overlap, and then those for the rows that they name.
void amno_settle_rows(amno_machine *machine, amno_rows *rows) {
    const uint32_t first = rows->list.count, count = rows->offered, width = rows->list.width;
    if (count == 0) return;
    make_room_in_slots(machine, rows, count);
    const uint32_t mask = rows->mask;
    uint64_t hashes[AMNO_MOST_OFFERED_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = hash_of_row(rows, first + i);
        __builtin_prefetch(&rows->slots[hashes[i] & mask]);
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = rows->slots[hashes[i] & mask];
        const bool may_match = slot && (slot & ~mask) == amno_slot_tag(hashes[i], mask);
        __builtin_prefetch(amno_row_at(rows, may_match ? (slot & mask) - 1 : first));
    }
    for (uint32_t i = 0; i < count; i++) {
        const amno_value *row = amno_row_at(rows, first + i);
        uint32_t *slot = probe(rows, row, hashes[i]);
        if (*slot) continue;
        amno_value *kept = amno_row_at(rows, rows->list.count);
        for (uint32_t column = 0; column < width; column++) kept[column] = row[column];
        *slot = amno_slot_tag(hashes[i], mask) | ++rows->list.count;
    }
    rows->offered = 0;
}

static uint32_t *chain_slot(const amno_rows *rows, const amno_row_chains *chains, const amno_value *like) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < chains->column_count; i++) hash = amno_mix(hash, like[chains->columns[i]]);
    for (uint32_t at = (uint32_t)hash & chains->mask;; at = (at + 1) & chains->mask) {
        if (!chains->slots[at]) return &chains->slots[at];
        const amno_value *row = amno_row_at(rows, chains->slots[at] - 1);
        uint32_t same = 0;
        while (same < chains->column_count && row[chains->columns[same]] == like[chains->columns[same]]) same++;
        if (same == chains->column_count) return &chains->slots[at];
    }
}

uint32_t amno_first_in_chain(const amno_rows *rows, const amno_row_chains *chains, const amno_value *like) {
    return *chain_slot(rows, chains, like) - 1;
}

static void grow_chain_slots(const amno_rows *rows, amno_row_chains *chains) {
    uint32_t *old = chains->slots;
    const size_t old_count = old ? (size_t)chains->mask + 1 : 0;
    chains->mask = old ? 2 * chains->mask + 1 : FIRST_SLOTS - 1;
    chains->slots = netfmt_allocate((size_t)chains->mask + 1, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i]) *chain_slot(rows, chains, amno_row_at(rows, old[i] - 1)) = old[i];
    free(old);
}

static void cover(amno_machine *machine, const amno_rows *rows, amno_row_chains *chains, uint32_t count) {
    amno_note_steps(machine, count - chains->covered);
    NETFMT_RESERVE(chains->next, count - chains->covered);
    for (; chains->covered < count; chains->covered++) {
        if (chains->key_count > chains->mask / 2 && chains->mask < UINT32_MAX) grow_chain_slots(rows, chains);
        uint32_t *slot = chain_slot(rows, chains, amno_row_at(rows, chains->covered));
        chains->key_count += !*slot;
        chains->next.items[chains->next.count++] = *slot - 1;
        *slot = chains->covered + 1;
    }
}

static amno_row_chains *find_chains(amno_rows *rows, const amno_numbers *columns) {
    amno_row_chains *chains = atomic_load_explicit(&rows->chains, memory_order_acquire);
    while (chains && (chains->column_count != columns->count ||
                      memcmp(chains->columns, columns->items, columns->count * sizeof(uint32_t)) != 0))
        chains = chains->other;
    return chains;
}

const amno_row_chains *amno_chains_for(amno_machine *machine, amno_rows *rows, const amno_numbers *columns,
                                       uint32_t count) {
    amno_row_chains *chains = find_chains(rows, columns);
    if (chains && chains->covered < count) {
        cover(machine, rows, chains, count);
        recharge(machine, rows);
    }
    if (chains) return chains;
    amno_lock(machine->program);
    chains = find_chains(rows, columns);
    if (!chains) {
        chains = netfmt_allocate(1, sizeof *chains + columns->count * sizeof(uint32_t));
        chains->column_count = (uint32_t)columns->count;
        memcpy(chains->columns, columns->items, columns->count * sizeof(uint32_t));
        grow_chain_slots(rows, chains);
        cover(machine, rows, chains, count);
        chains->other = atomic_load_explicit(&rows->chains, memory_order_relaxed);
        atomic_store_explicit(&rows->chains, chains, memory_order_release);
        recharge(machine, rows);
    }
    amno_unlock(machine->program);
    return chains;
}

void amno_drop_slots(amno_machine *machine, amno_rows *rows) {
    free_indexes(rows);
    recharge(machine, rows);
}

void amno_seal_rows(amno_machine *machine, amno_rows *rows) {
    free(rows->marks.items);
    rows->marks = (netfmt_buffer){0};
    for (amno_row_chains *chains = rows->chains; chains; chains = chains->other)
        cover(machine, rows, chains, rows->list.count);
    resize(machine, rows, (size_t)rows->list.count * rows->list.width + 1);
}

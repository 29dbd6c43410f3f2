#include "amno/memo/table.h"

enum { FIRST_SLOTS = 16, CALLS_CHARGED_AT_ONCE = 256, CALLS_AHEAD = 16 };
#define MOST_CALLS (UINT32_C(3) << 30)

static size_t bytes_of_slots(uint32_t mask) {
    return sizeof(amno_call_slots) + ((size_t)mask + 1) * sizeof(uint32_t);
}

static amno_call_slots *new_slots(uint32_t mask, amno_call_slots *older) {
    amno_call_slots *slots = netfmt_reallocate_unwatched(NULL, 1, bytes_of_slots(mask));
    amno_advise_huge_pages(slots, bytes_of_slots(mask));
    memset(slots, 0, bytes_of_slots(mask));
    slots->older = older;
    slots->mask = mask;
    return slots;
}

static amno_memo_table *find_table(const amno_program *program, uint32_t operation, const bool *is_key,
                                   bool has_pattern) {
    amno_memo_table *table = amno_first_table(program, operation);
    while (table && (table->has_pattern != has_pattern || memcmp(table->is_key, is_key, table->span) != 0))
        table = table->other;
    return table;
}

static amno_memo_table *new_table(amno_program *program, uint32_t operation, const bool *is_key, bool has_pattern) {
    const amno_relation *relation = &program->relations[operation];
    amno_memo_table *table = netfmt_arena_allocate(&program->arena, 1, sizeof *table);
    table->operation = operation;
    table->searched = AMNO_FIRST_RELATION + relation->source->searched;
    table->kind = relation->source->kind;
    table->span = amno_span_of_keys(relation);
    table->is_key = netfmt_arena_duplicate(&program->arena, is_key, table->span, sizeof *is_key);
    table->has_pattern = has_pattern;
    uint32_t known = 0;
    for (uint32_t i = 0; i < table->span; i++) known += is_key[i];
    table->key_width = known + has_pattern;
    table->groups = table->span - known;
    table->results = program->relations[table->searched].count - known;
    // A table of a Closure or Distance only lists the groups.
    const bool has_outputs = table->kind != NETFMT_CLOSURE && table->kind != NETFMT_DISTANCE;
    table->width = has_outputs ? relation->count - known : table->groups;
    table->other = amno_first_table(program, operation);
    atomic_flag_clear(&table->lock);
    atomic_init(&table->slots, new_slots(FIRST_SLOTS - 1, NULL));
    return table;
}

amno_memo_table *amno_table_for(amno_program *program, uint32_t operation, const bool *is_key, bool has_pattern) {
    amno_memo_table *table = find_table(program, operation, is_key, has_pattern);
    if (table) return table;
    amno_lock(program);
    table = find_table(program, operation, is_key, has_pattern);
    if (!table) {
        table = new_table(program, operation, is_key, has_pattern);
        atomic_store_explicit(&program->relations[operation].tables, table, memory_order_release);
    }
    amno_unlock(program);
    return table;
}

void amno_free_tables(amno_relation *relation) {
    for (amno_memo_table *table = relation->tables; table; table = table->other) {
        for (uint32_t i = 0; i < AMNO_CALL_CHUNKS; i++) free(table->chunks[i]);
        for (amno_call_slots *slots = table->slots, *older = NULL; slots; slots = older) {
            older = slots->older;
            free(slots);
        }
    }
}

static size_t bytes_of_call(const amno_memo_table *table) {
    return (1 + (size_t)table->key_width) * sizeof(amno_value);
}

uint64_t amno_bytes_of_table(const amno_memo_table *table) {
    return table->call_count * bytes_of_call(table) + bytes_of_slots(table->slots->mask) + table->answer_bytes;
}

static void place(amno_call_slots *slots, uint64_t hash, uint32_t number) {
    uint32_t at = (uint32_t)hash & slots->mask;
    while (atomic_load_explicit(&slots->slots[at], memory_order_relaxed)) at = (at + 1) & slots->mask;
    atomic_store_explicit(&slots->slots[at], amno_slot_tag(hash, slots->mask) | (number + 1), memory_order_release);
}

static amno_call_slots *grow_slots(amno_machine *machine, amno_memo_table *table, amno_call_slots *old,
                                   uint32_t count) {
    if (count >= MOST_CALLS) netfmt_out_of_memory();
    // A reader may still be in the old slots. It then sees them or zeros, and after zeros it asks again under the lock.
    netfmt_give_back(old + 1, (size_t)old->mask * sizeof(uint32_t));
    amno_call_slots *slots = new_slots(2 * old->mask + 1, old);
    uint64_t hashes[CALLS_AHEAD];
    for (uint32_t number = 0; number < count + CALLS_AHEAD; number++) {
        uint64_t *hash = &hashes[number % CALLS_AHEAD];
        if (number >= CALLS_AHEAD) place(slots, *hash, number - CALLS_AHEAD);
        if (number >= count) continue;
        *hash = amno_hash_words(amno_call_at(table, number)->key, table->key_width);
        __builtin_prefetch(&slots->slots[*hash & slots->mask]);
    }
    atomic_store_explicit(&table->slots, slots, memory_order_release);
    amno_charge_shared(machine, (int64_t)(bytes_of_slots(slots->mask) - bytes_of_slots(old->mask)));
    amno_note_steps(machine, count);
    return slots;
}

static amno_call *append(amno_machine *machine, amno_memo_table *table, const amno_value *key) {
    const uint32_t number = atomic_load_explicit(&table->call_count, memory_order_relaxed);
    amno_call_slots *slots = atomic_load_explicit(&table->slots, memory_order_relaxed);
    if (number >= slots->mask - slots->mask / 4) slots = grow_slots(machine, table, slots, number);
    const uint64_t room = (uint64_t)number + (1 << AMNO_FIRST_CALLS_BITS);
    if ((room & (room - 1)) == 0) {
        amno_value **chunk = &table->chunks[__builtin_ctzll(room) - AMNO_FIRST_CALLS_BITS];
        *chunk = netfmt_reallocate_unwatched(NULL, room, bytes_of_call(table));
        amno_advise_huge_pages(*chunk, room * bytes_of_call(table));
    }
    if ((number + 1) % CALLS_CHARGED_AT_ONCE == 0)
        amno_charge_shared(machine, (int64_t)(CALLS_CHARGED_AT_ONCE * bytes_of_call(table)));
    amno_call *call = amno_call_at(table, number);
    atomic_init(&call->state, AMNO_NOT_EVALUATED);
    for (uint32_t i = 0; i < table->key_width; i++) call->key[i] = key[i];
    place(slots, amno_hash_words(key, table->key_width), number);
    atomic_store_explicit(&table->call_count, number + 1, memory_order_release);
    return call;
}

amno_call *amno_add_call(amno_machine *machine, amno_memo_table *table, const amno_value *key) {
    amno_acquire(&table->lock);
    amno_call *call = amno_find_call(table, key);
    if (!call) call = append(machine, table, key);
    amno_release(&table->lock);
    return call;
}

static amno_value compact_copy(amno_machine *machine, const amno_rows *answers, size_t cells) {
    amno_memo *memo = machine->program->memo;
    amno_acquire(&memo->lock);
    amno_value *block = amno_lasting_cells(machine, 1 + cells);
    amno_release(&memo->lock);
    amno_row_list list = answers->list;
    list.is_compact = true;
    memcpy(block, &list, sizeof list);
    memcpy(block + 1, answers->cells, cells * sizeof *block);
    return amno_tagged(block, AMNO_POINT);
}

bool amno_complete_call(amno_machine *machine, amno_memo_table *table, amno_call *call, amno_rows *answers) {
    amno_value before = amno_state_of(call), state = AMNO_ABSENT;
    if (amno_is_complete(before)) return false;
    const amno_row_list list = answers->list;
    const size_t cells = (size_t)list.count * list.width;
    if (list.has_open_answer) atomic_store(&machine->program->relations[table->operation].has_open_answers, true);
    const bool is_taken = list.count > AMNO_FEW_ROWS || answers->undecided != AMNO_ABSENT || answers->remote;
    size_t bytes = 0;
    if (is_taken) {
        amno_seal_rows(machine, answers);
        state = amno_tagged(answers, AMNO_POINT);
        bytes = sizeof *answers + answers->charged;
    } else if (cells > 1 || list.has_open_answer) {
        state = compact_copy(machine, answers, cells);
        bytes = (1 + cells) * sizeof state;
    } else if (list.count) {
        state = cells ? answers->cells[0] : AMNO_NIL;
    }
    while (!atomic_compare_exchange_weak(&call->state, &before, state))
        if (amno_is_complete(before)) return false;
    atomic_fetch_add_explicit(&table->answer_count, list.count, memory_order_relaxed);
    if (bytes) atomic_fetch_add_explicit(&table->answer_bytes, bytes, memory_order_relaxed);
    if (!is_taken) return false;
    amno_keep_for_good(machine->program->memo, answers);
    return true;
}

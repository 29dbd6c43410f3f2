// Answers go by their hashes alone, since a wrong age costs only time.
#include "amno/memo/ages.h"

void amno_add_aged_row(amno_machine *machine, const amno_open_call *open) {
    const amno_memo_table *table = open->table;
    const uint32_t before = open->answers->list.count;
    const amno_value *row = amno_row_at(open->answers, amno_add_row(machine, open->answers)), *key = open->call->key;
    if (open->answers->list.count == before) return;
    uint64_t hash = amno_mix(0, table->searched);
    for (uint32_t i = 0; i < table->span; i++) hash = amno_mix(hash, table->is_key[i] ? *key++ : *row++);
    const size_t capacity = machine->ages->capacity;
    uint64_t *age = amno_hash_slot(machine->ages, hash | 1);
    if (!*age) *age = machine->ages->count;
    amno_charge(machine, (int64_t)((machine->ages->capacity - capacity) * sizeof *machine->ages->entries));
}

uint64_t amno_age_of(const amno_hash_map *ages, uint32_t operation, const amno_value *values, uint32_t count) {
    uint64_t hash = amno_mix(0, operation);
    for (uint32_t i = 0; i < count; i++) hash = amno_mix(hash, values[i]);
    return amno_hash_get(ages, hash | 1);
}

#include "amno/hash_map.h"

#include "netfmt/memory.h"

#include <stdlib.h>

static void grow(amno_hash_map *map) {
    const amno_hash_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = netfmt_allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value) *amno_hash_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

uint64_t *amno_hash_slot(amno_hash_map *map, uint64_t key) {
    if (2 * map->count >= map->capacity) grow(map);
    amno_hash_entry *entry = amno_hash_probe(map, key);
    if (!entry->value) {
        entry->key = key;
        map->count++;
    }
    return &entry->value;
}

void amno_hash_clear(amno_hash_map *map) {
    if (!map->entries) return;
    free(map->entries);
    *map = (amno_hash_map){0};
}

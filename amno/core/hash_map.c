#include "amno/core/hash_map.h"

#include "netfmt/memory.h"

#include <stdlib.h>

void amno_hash_reserve(amno_hash_map *map, size_t count) {
    const amno_hash_map old = *map;
    if (2 * count <= old.capacity) return;
    for (map->capacity = 16; map->capacity < 2 * count;) map->capacity *= 2;
    map->entries = netfmt_allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value) *amno_hash_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

uint64_t *amno_hash_slot(amno_hash_map *map, uint64_t key) {
    if (2 * map->count >= map->capacity) amno_hash_reserve(map, map->count + 1);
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

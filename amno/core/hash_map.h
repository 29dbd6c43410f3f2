// A hash table from any word to a word that is not zero. All zeros is the empty table.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key, value;
} amno_hash_entry;

typedef struct {
    amno_hash_entry *entries;
    size_t count, capacity;
} amno_hash_map;

static inline uint64_t amno_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

static inline amno_hash_entry *amno_hash_probe(const amno_hash_map *map, uint64_t key) {
    size_t at = amno_mix(0, key) & (map->capacity - 1);
    while (map->entries[at].value && map->entries[at].key != key) at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

// Zero if the key is absent.
static inline uint64_t amno_hash_get(const amno_hash_map *map, uint64_t key) {
    return map->count ? amno_hash_probe(map, key)->value : 0;
}

// The key's value. If that is zero the key is new, and the caller must store another before the next call.
uint64_t *amno_hash_slot(amno_hash_map *map, uint64_t key);
// Makes room for this many keys in all.
void amno_hash_reserve(amno_hash_map *map, size_t count);
// Empties the table and frees its memory.
void amno_hash_clear(amno_hash_map *map);

#include "netfmt/interner.h"

#include <stdlib.h>
#include <xxhash.h>

// Open addressing, at most half full. The hash is kept so that a miss, and growth, need not touch the keys.
typedef struct netfmt_interner_slot {
    uint32_t hash;
    uint32_t successor; // the key's number plus one; 0 in a free slot
} slot;

static uint32_t hash_of(const void *key, size_t length) {
    return (uint32_t)XXH3_64bits(key, length);
}

static slot *probe(const netfmt_interner *interner, uint32_t hash, const void *key, size_t length) {
    for (size_t at = hash;; at++) {
        slot *candidate = &interner->slots[at & (interner->slot_count - 1)];
        if (!candidate->successor) return candidate;
        if (candidate->hash != hash) continue;
        const netfmt_bytes held = interner->keys.items[candidate->successor - 1];
        if (held.length == length && (length == 0 || memcmp(held.data, key, length) == 0)) return candidate;
    }
}

static void grow(netfmt_interner *interner) {
    if (interner->keys.count >= NETFMT_NONE / 2) netfmt_out_of_memory();
    const size_t count = interner->slot_count ? 2 * interner->slot_count : 16;
    slot *slots = netfmt_allocate(count, sizeof *slots);
    for (size_t old = 0; old < interner->slot_count; old++) {
        if (!interner->slots[old].successor) continue;
        size_t at = interner->slots[old].hash & (count - 1);
        while (slots[at].successor) at = (at + 1) & (count - 1);
        slots[at] = interner->slots[old];
    }
    free(interner->slots);
    interner->slots = slots;
    interner->slot_count = count;
}

uint32_t netfmt_intern(netfmt_interner *interner, const void *key, size_t length) {
    if (2 * interner->keys.count >= interner->slot_count) grow(interner);
    const uint32_t hash = hash_of(key, length);
    slot *found = probe(interner, hash, key, length);
    if (!found->successor) {
        uint8_t *copy = netfmt_arena_allocate(&interner->arena, length + 1, 1);
        if (length) memcpy(copy, key, length);
        NETFMT_PUSH(interner->keys, (netfmt_bytes){copy, length});
        *found = (slot){hash, (uint32_t)interner->keys.count};
    }
    return found->successor - 1;
}

bool netfmt_intern_is_new(netfmt_interner *interner, const void *key, size_t length) {
    const size_t known = interner->keys.count;
    return netfmt_intern(interner, key, length) == known;
}

uint32_t netfmt_interned(const netfmt_interner *interner, const void *key, size_t length) {
    if (!interner->slot_count) return NETFMT_NONE;
    const slot *found = probe(interner, hash_of(key, length), key, length);
    return found->successor ? found->successor - 1 : NETFMT_NONE;
}

void netfmt_interner_free(netfmt_interner *interner) {
    free(interner->keys.items);
    free(interner->slots);
    netfmt_arena_free(&interner->arena);
    *interner = (netfmt_interner){0};
}

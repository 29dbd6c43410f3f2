// The set is cut into stripes, each with a lock, its answers end to end, and an open table of 8-byte slots.
// A slot is 0, or the top of a hash over the answer's offset plus one. The bits of a hash serve, from the lowest:
// the place in the table, the stripe, and the tag in a slot.
#include "engine/output/answer_set.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_STRIPES = 64, STRIPE_SHIFT = 38, OFFSET_BITS = 44, FIRST_CAPACITY = 64, LOOK_AHEAD = 16 };

static const uint64_t OFFSET_MASK = (UINT64_C(1) << OFFSET_BITS) - 1;

typedef struct {
    pthread_mutex_t lock;
    uint64_t *slots;
    size_t count, capacity;
    netfmt_buffer answers;
} stripe;

struct engine_answer_set {
    amno_budget *budget;
    size_t stripe_room; // in bytes, or 0 for no bound
    uint32_t stripe_count;
    stripe stripes[];
};

uint64_t engine_hash_of(netfmt_bytes answer) {
    return XXH3_64bits(answer.data, answer.length);
}

// Mixed again, so that the hashes of one rank's share stay evenly spread in every bit.
uint32_t engine_owner_of(uint64_t hash, uint32_t rank_count) {
    return (uint32_t)((hash * UINT64_C(0x9E3779B97F4A7C15) >> 32) * rank_count >> 32);
}

engine_answer_set *engine_answer_set_new(uint32_t threads, amno_budget *budget) {
    uint32_t count = 1;
    while (count < MOST_STRIPES && count < 4 * (threads - 1)) count *= 2;
    engine_answer_set *set = netfmt_allocate(1, sizeof *set + count * sizeof *set->stripes);
    set->budget = budget;
    set->stripe_count = count;
    for (uint32_t i = 0; i < count; i++) pthread_mutex_init(&set->stripes[i].lock, NULL);
    return set;
}

void engine_answer_set_bound(engine_answer_set *set, size_t bytes) {
    set->stripe_room = 1 + bytes / set->stripe_count;
}

void engine_answer_set_free(engine_answer_set *set) {
    for (uint32_t i = 0; set && i < set->stripe_count; i++) {
        pthread_mutex_destroy(&set->stripes[i].lock);
        free(set->stripes[i].slots);
        free(set->stripes[i].answers.items);
    }
    free(set);
}

static void place(stripe *part, uint64_t hash, uint64_t offset) {
    size_t at = hash & (part->capacity - 1);
    while (part->slots[at]) at = (at + 1) & (part->capacity - 1);
    part->slots[at] = (hash & ~OFFSET_MASK) | (offset + 1);
}

// The table is rebuilt from the answers, so the old one can go first.
static void grow(stripe *part, size_t capacity) {
    free(part->slots);
    part->slots = netfmt_reallocate(NULL, capacity, sizeof *part->slots);
    memset(part->slots, 0, capacity * sizeof *part->slots); // a page that is read first would fault twice
    part->capacity = capacity;
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&part->answers));
    while (netfmt_remaining(&reader)) {
        uint64_t hashes[LOOK_AHEAD], offsets[LOOK_AHEAD];
        uint32_t count = 0;
        for (; count < LOOK_AHEAD && netfmt_remaining(&reader); count++) {
            offsets[count] = (uint64_t)(reader.at - part->answers.items);
            hashes[count] = engine_hash_of(netfmt_get_bytes(&reader));
            __builtin_prefetch(&part->slots[hashes[count] & (capacity - 1)], 1);
        }
        for (uint32_t i = 0; i < count; i++) place(part, hashes[i], offsets[i]);
    }
}

static bool charge(amno_budget *budget, size_t bytes) {
    return !budget || bytes == 0 || atomic_fetch_sub(&budget->remaining, (int64_t)bytes) >= (int64_t)bytes;
}

// A table that the budget cannot pay for is put off while the old one can serve, which gives the job time to stop.
static bool make_room(stripe *part, size_t more, amno_budget *budget) {
    const size_t needed = part->count + more;
    size_t capacity = part->capacity ? part->capacity : FIRST_CAPACITY;
    while (needed > capacity / 4 * 3) capacity *= 2;
    if (capacity == part->capacity) return true;
    const size_t bytes = (capacity - part->capacity) * sizeof *part->slots;
    const bool is_affordable = !budget || atomic_load(&budget->remaining) >= (int64_t)bytes;
    if (!is_affordable && needed < part->capacity / 16 * 15) return false;
    grow(part, capacity);
    return charge(budget, bytes);
}

static bool holds_at(const stripe *part, uint64_t offset, netfmt_bytes answer) {
    netfmt_reader reader = {part->answers.items + offset, part->answers.items + part->answers.count, false};
    return netfmt_get_unsigned(&reader) == answer.length &&
           (answer.length == 0 || (reader.at && memcmp(reader.at, answer.data, answer.length) == 0));
}

static bool insert(stripe *part, const engine_candidate *candidate) {
    const uint64_t tag = candidate->hash & ~OFFSET_MASK;
    size_t at = candidate->hash & (part->capacity - 1);
    for (; part->slots[at]; at = (at + 1) & (part->capacity - 1)) {
        const uint64_t slot = part->slots[at];
        if ((slot & ~OFFSET_MASK) == tag && holds_at(part, (slot & OFFSET_MASK) - 1, candidate->answer)) return false;
    }
    part->slots[at] = tag | (part->answers.count + 1);
    part->count++;
    netfmt_put_bytes(&part->answers, candidate->answer);
    return true;
}

static void forget_if_full(const engine_answer_set *set, stripe *part) {
    const size_t bytes = part->answers.count + part->capacity * sizeof *part->slots;
    if (set->stripe_room == 0 || bytes < set->stripe_room) return;
    if (set->budget) atomic_fetch_add(&set->budget->remaining, (int64_t)bytes);
    free(part->slots);
    free(part->answers.items);
    part->slots = NULL;
    part->answers = (netfmt_buffer){0};
    part->count = part->capacity = 0;
}

static bool add_chain(const engine_answer_set *set, stripe *part, engine_candidate *candidates, uint32_t first,
                      uint32_t count) {
    amno_budget *budget = set->budget;
    pthread_mutex_lock(&part->lock);
    forget_if_full(set, part);
    const bool has_room = make_room(part, count, budget);
    const size_t before = part->answers.count;
    for (uint32_t at = first, ahead = first, lead = 0; at != NETFMT_NONE; at = candidates[at].next, lead--) {
        for (; lead < LOOK_AHEAD && ahead != NETFMT_NONE; lead++, ahead = candidates[ahead].next) {
            __builtin_prefetch(&part->slots[candidates[ahead].hash & (part->capacity - 1)], 1);
        }
        candidates[at].is_new = insert(part, &candidates[at]);
    }
    const size_t added = part->answers.count - before;
    pthread_mutex_unlock(&part->lock);
    return charge(budget, added) && has_room;
}

bool engine_answer_set_add(engine_answer_set *set, engine_candidate *candidates, uint32_t count) {
    if (count == 0) return true;
    const uint64_t mask = set->stripe_count - 1;
    uint32_t firsts[MOST_STRIPES], counts[MOST_STRIPES] = {0};
    memset(firsts, 0xFF, sizeof firsts);
    for (uint32_t i = count; i-- > 0;) {
        const uint64_t index = candidates[i].hash >> STRIPE_SHIFT & mask;
        candidates[i].next = firsts[index];
        firsts[index] = i;
        counts[index]++;
    }
    bool has_room = true;
    for (uint32_t i = 0; i < set->stripe_count; i++) {
        const uint64_t index = (candidates[0].hash + i) & mask; // threads start apart, and do not queue up
        if (counts[index]) has_room &= add_chain(set, &set->stripes[index], candidates, firsts[index], counts[index]);
    }
    return has_room;
}

// A rank's share of the distinct answers. They are compared whole, never by hash alone. Any thread may add to it.
#pragma once

#include "amno/amno.h"

typedef struct engine_answer_set engine_answer_set;

typedef struct {
    netfmt_bytes answer;
    uint64_t hash;
    uint32_t next; // the set's scratch
    bool is_new;
} engine_candidate;

uint64_t engine_hash_of(netfmt_bytes answer);
// The rank that keeps the answers with this hash.
uint32_t engine_owner_of(uint64_t hash, uint32_t rank_count);

// `budget` may be NULL. `threads` is how many will add at once.
engine_answer_set *engine_answer_set_new(uint32_t threads, amno_budget *budget);
// For answers that a sort will sift again: the set then forgets them in place of growing past about this size.
void engine_answer_set_bound(engine_answer_set *set, size_t bytes);
void engine_answer_set_free(engine_answer_set *set);

// Sets each `is_new`; of equal candidates the first is the new one. It takes each lock once for the whole batch.
// False if the budget has run out. The answers are added even so, since a checkpoint must lose none.
bool engine_answer_set_add(engine_answer_set *set, engine_candidate *candidates, uint32_t count);

// The part of a machine that holds bundles until their turn; share/turn.c keeps it.
#pragma once

#include "amno/core/value.h"

#include <stdlib.h>

typedef struct {
    uint64_t score, sequence;
    uint64_t patience; // fuel that it may use before others get a turn
    netfmt_buffer bundle;
} amno_pooled;

typedef struct {
    NETFMT_VECTOR(amno_pooled) bundles; // a binary heap
    uint64_t sequence;                  // bundles pooled so far
    uint64_t turns;                     // that the current net's derivation has taken
    uint64_t turn_ends_at, patience;
    uint64_t last_split_at, next_split_at;
} amno_pool;

static inline void amno_free_pool(amno_pool *pool) {
    for (size_t i = 0; i < pool->bundles.count; i++) free(pool->bundles.items[i].bundle.items);
    free(pool->bundles.items);
}

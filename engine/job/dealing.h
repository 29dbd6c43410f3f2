// Deals out the reading of a file. Hosts need not share a file system, so only the ranks that find the same file as
// rank 0 get any of it.
#pragma once

#include "engine/cluster/world.h"

typedef struct {
    const char *path;
    uint64_t length;    // the file is known by the checksum that ends here
    netfmt_bytes items; // each through netfmt_put_bytes
} engine_deck;

typedef struct {
    char *path;
    netfmt_buffer items; // this rank's
    bool are_any;        // in the whole deck
} engine_hand;

// All ranks together, of which only rank 0 has a deck. The caller frees `path` and `items`.
engine_hand engine_deal(const engine_world *world, engine_deck deck);

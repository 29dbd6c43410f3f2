// Bytes that rank 0 gives to all. The ranks of one host share their copy, in an MPI window.
#pragma once

#include "engine/cluster/world.h"

typedef struct {
    void *bytes;
    size_t size;
    bool is_shared;
    struct engine_window *window;
} engine_host_memory;

// All ranks together, with the same sizes. `fill` writes the first `used` bytes at rank 0. A shared copy is followed by
// `room` more, which take no memory until they are written.
engine_host_memory engine_spread_bytes(const engine_world *world, size_t used, size_t room,
                                       void (*fill)(void *context, void *bytes), void *context);
// All ranks together.
void engine_free_host_memory(engine_host_memory *memory);

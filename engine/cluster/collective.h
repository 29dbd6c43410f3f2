// What ranks do together: before and after the search, and in a save. Every rank must make each of these calls, in the
// same order, from its main thread. Ranks that wait for a slow one sleep.
#pragma once

#include "engine/cluster/world.h"

// Replaces every rank's buffer by that of rank 0, of any length.
void engine_broadcast(const engine_world *world, netfmt_buffer *buffer);
// Returns rank 0's status.
engine_status engine_agree(const engine_world *world, engine_status status);
uint64_t engine_add_up(const engine_world *world, uint64_t number);
// The sum over the ranks before this one. It spins, so use it just after engine_add_up.
uint64_t engine_add_up_before(const engine_world *world, uint64_t number);
// Replaces rank 0's buffer by those of all ranks, end to end. For short ones.
void engine_gather(const engine_world *world, netfmt_buffer *buffer);

// In these two, there is a short buffer for each rank, which is emptied. What came is appended to `received`.
// Only rank 0 has buffers.
void engine_scatter(const engine_world *world, netfmt_buffer *for_ranks, netfmt_buffer *received);
// All have. It spins.
void engine_exchange(const engine_world *world, netfmt_buffer *for_ranks, netfmt_buffer *received);

// Between two ranks, while no transport is in use. A message is not empty, and the sender waits until it is taken.
void engine_stream_send(uint32_t to, netfmt_bytes message);
// Appends it.
void engine_stream_receive(uint32_t from, netfmt_buffer *message);

#include "engine/cluster/collective.h"

#include "engine/base/clock.h"

#include <assert.h>
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>

enum {
    PIECE = 1 << 24,  // MPI's counts are ints
    STREAM_TAG = 100, // past the transport's
};

// A blocking call would spin on every rank for as long as one loads, packs or sorts.
static void await(MPI_Request *request) {
    const double start = engine_now();
    for (int is_done = 0;;) {
        MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
        if (is_done) return;
        engine_nap(engine_rest_after(engine_now() - start));
    }
}

static uint64_t broadcast_number(uint64_t number) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&number, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD, &request);
    await(&request);
    return number;
}

void engine_broadcast(const engine_world *world, netfmt_buffer *buffer) {
    if (world->size == 1) return;
    const size_t length = broadcast_number(buffer->count);
    buffer->count = 0;
    NETFMT_RESERVE(*buffer, length);
    while (buffer->count < length) {
        const size_t piece = length - buffer->count < PIECE ? length - buffer->count : PIECE;
        MPI_Bcast(buffer->items + buffer->count, (int)piece, MPI_BYTE, 0, MPI_COMM_WORLD);
        buffer->count += piece;
    }
}

engine_status engine_agree(const engine_world *world, engine_status status) {
    return world->size == 1 ? status : (engine_status)broadcast_number(status);
}

// SimGrid's MPI_Iallreduce has every rank write to every other.
uint64_t engine_add_up(const engine_world *world, uint64_t number) {
    if (world->size == 1) return number;
    uint64_t sum = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ireduce(&number, &sum, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD, &request);
    await(&request);
    return broadcast_number(sum);
}

uint64_t engine_add_up_before(const engine_world *world, uint64_t number) {
    uint64_t sum = 0;
    if (world->size > 1) MPI_Exscan(&number, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return world->rank == 0 ? 0 : sum;
}

// The pieces of several ranks, end to end.
typedef struct {
    int *lengths, *starts;
    netfmt_buffer bytes;
} pieces;

static pieces new_pieces(uint32_t count) {
    return (pieces){.lengths = netfmt_allocate(count, sizeof(int)), .starts = netfmt_allocate(count, sizeof(int))};
}

// Returns the sum of the lengths.
static size_t lay_out(pieces *all, uint32_t count) {
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        all->starts[i] = (int)total;
        total += (size_t)all->lengths[i];
    }
    assert(total <= INT_MAX);
    return total;
}

static pieces join(netfmt_buffer *buffers, uint32_t count) {
    pieces all = new_pieces(count);
    NETFMT_RESERVE(all.bytes, 1);
    for (uint32_t i = 0; i < count; i++) {
        all.lengths[i] = (int)buffers[i].count;
        netfmt_put(&all.bytes, buffers[i].items, buffers[i].count);
        free(buffers[i].items);
        buffers[i] = (netfmt_buffer){0};
    }
    assert(all.bytes.count <= INT_MAX);
    lay_out(&all, count);
    return all;
}

static void free_pieces(const pieces *all) {
    free(all->lengths);
    free(all->starts);
    free(all->bytes.items);
}

static uint8_t *extend(netfmt_buffer *buffer, size_t length) {
    NETFMT_RESERVE(*buffer, length + 1);
    buffer->count += length;
    return buffer->items + buffer->count - length;
}

void engine_gather(const engine_world *world, netfmt_buffer *buffer) {
    if (world->size == 1) return;
    assert(buffer->count <= INT_MAX);
    const int length = (int)buffer->count;
    const uint32_t count = world->rank == 0 ? world->size : 0;
    pieces all = new_pieces(count);
    MPI_Gather(&length, 1, MPI_INT, all.lengths, 1, MPI_INT, 0, MPI_COMM_WORLD);
    uint8_t *bytes = extend(&all.bytes, lay_out(&all, count));
    MPI_Gatherv(buffer->items, length, MPI_BYTE, bytes, all.lengths, all.starts, MPI_BYTE, 0, MPI_COMM_WORLD);
    const netfmt_buffer own = *buffer;
    *buffer = all.bytes;
    all.bytes = own;
    free_pieces(&all);
}

void engine_scatter(const engine_world *world, netfmt_buffer *for_ranks, netfmt_buffer *received) {
    const pieces all = join(for_ranks, world->rank == 0 ? world->size : 0);
    if (world->size == 1) {
        netfmt_put(received, all.bytes.items, all.bytes.count);
    } else {
        int length = 0;
        MPI_Scatter(all.lengths, 1, MPI_INT, &length, 1, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Scatterv(all.bytes.items, all.lengths, all.starts, MPI_BYTE, extend(received, (size_t)length), length,
                     MPI_BYTE, 0, MPI_COMM_WORLD);
    }
    free_pieces(&all);
}

void engine_exchange(const engine_world *world, netfmt_buffer *for_ranks, netfmt_buffer *received) {
    if (world->size == 1) {
        engine_scatter(world, for_ranks, received);
        return;
    }
    const pieces sent = join(for_ranks, world->size);
    pieces come = new_pieces(world->size);
    MPI_Alltoall(sent.lengths, 1, MPI_INT, come.lengths, 1, MPI_INT, MPI_COMM_WORLD);
    uint8_t *bytes = extend(received, lay_out(&come, world->size));
    MPI_Alltoallv(sent.bytes.items, sent.lengths, sent.starts, MPI_BYTE, bytes, come.lengths, come.starts, MPI_BYTE,
                  MPI_COMM_WORLD);
    free_pieces(&sent);
    free_pieces(&come);
}

// Only the last piece is short.
void engine_stream_send(uint32_t to, netfmt_bytes message) {
    for (size_t at = 0, length = PIECE; length == PIECE; at += length) {
        length = message.length - at < PIECE ? message.length - at : PIECE;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Issend(message.data + at, (int)length, MPI_BYTE, (int)to, STREAM_TAG, MPI_COMM_WORLD, &request);
        await(&request);
    }
}

static int await_piece(uint32_t from) {
    const double start = engine_now();
    MPI_Status status;
    for (int is_there = 0, look = 0; !is_there; look++) {
        if (look > 1) engine_nap(engine_rest_after(engine_now() - start));
        MPI_Iprobe((int)from, STREAM_TAG, MPI_COMM_WORLD, &is_there, &status);
    }
    int length = 0;
    MPI_Get_count(&status, MPI_BYTE, &length);
    return length;
}

void engine_stream_receive(uint32_t from, netfmt_buffer *message) {
    for (int length = PIECE; length == PIECE;) {
        length = await_piece(from);
        MPI_Recv(extend(message, (size_t)length), length, MPI_BYTE, (int)from, STREAM_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    }
}

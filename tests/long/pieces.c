// Sends a message and a broadcast of each given length between three ranks, and checks every byte. pieces.sh runs it.
#include "engine/cluster/collective.h"
#include "engine/cluster/transport.h"

#include <stdio.h>
#include <stdlib.h>

// The period is prime, so a piece in the wrong place shows.
static uint8_t byte_at(size_t place, uint32_t sender) {
    return (uint8_t)(place % 251 + sender);
}

static netfmt_buffer content_of(size_t length, uint32_t sender) {
    netfmt_buffer content = {netfmt_allocate(length, 1), length, length};
    for (size_t i = 0; i < length; i++) content.items[i] = byte_at(i, sender);
    return content;
}

static void check_and_free(netfmt_buffer *content, size_t length, uint32_t sender) {
    size_t right = 0;
    while (right < content->count && content->items[right] == byte_at(right, sender)) right++;
    if (right != length || content->count != length) {
        (void)fprintf(stderr, "of %zu bytes, %zu came and %zu were right\n", length, content->count, right);
        exit(EXIT_FAILURE);
    }
    free(content->items);
}

// The other ranks write to rank 0 at once, on one channel.
static void send_messages(const engine_world *world, size_t length) {
    engine_transport *transport = engine_transport_open(world);
    if (world->rank > 0) {
        netfmt_buffer content = content_of(length, world->rank);
        engine_transport_send(transport, 0, ENGINE_NETS, &content);
    }
    for (uint32_t awaited = world->rank == 0 ? world->size - 1 : 0; awaited > 0;) {
        engine_letter letter;
        if (!engine_transport_receive(transport, 1U << ENGINE_NETS, &letter)) continue;
        check_and_free(&letter.content, length, letter.from);
        awaited--;
    }
    engine_transport_drain(transport);
    engine_transport_close(transport);
}

static void broadcast(const engine_world *world, size_t length) {
    netfmt_buffer content = world->rank == 0 ? content_of(length, 0) : (netfmt_buffer){0};
    engine_broadcast(world, &content);
    check_and_free(&content, length, 0);
}

int main(int count, char **arguments) {
    engine_world world;
    if (engine_world_open(&world) != ENGINE_SUCCESS || world.size < 2) return EXIT_FAILURE;
    for (int i = 1; i < count; i++) {
        const size_t length = strtoull(arguments[i], NULL, 10);
        send_messages(&world, length);
        broadcast(&world, length);
        if (world.rank == 0) printf("%zu\n", length);
    }
    engine_world_close(&world);
    return EXIT_SUCCESS;
}

#include "engine/rank/router.h"

#include <math.h>
#include <stdlib.h>

enum { MESSAGE_BYTES = 1 << 16, ROOM = 1 << 22 };

static const double DELAY = 0.02;

static engine_router_stage new_stage(engine_channel channel, uint32_t count) {
    return (engine_router_stage){.channel = channel, count, netfmt_allocate(count, sizeof(netfmt_buffer))};
}

engine_router engine_router_new(engine_transport *transport, const engine_world *world, uint32_t radius) {
    const uint32_t side = (uint32_t)ceil(sqrt(world->size)), width = side > 2 * (uint64_t)radius ? side : world->size;
    return (engine_router){transport, *world, new_stage(ENGINE_FAR_CANDIDATES, (world->size - 1) / width + 1),
                           new_stage(ENGINE_CANDIDATES, width)};
}

static void free_stage(const engine_router_stage *stage) {
    for (uint32_t i = 0; i < stage->count; i++) free(stage->batches[i].items);
    free(stage->batches);
}

void engine_router_free(engine_router *router) {
    free_stage(&router->to_rows);
    free_stage(&router->in_row);
}

// The last row may be short.
static uint32_t receiver_of(const engine_router *router, const engine_router_stage *stage, uint32_t batch) {
    const uint32_t width = router->in_row.count, column = router->world.rank % width;
    if (stage == &router->in_row) return router->world.rank - column + batch;
    return batch * width + column % (router->world.size - batch * width);
}

static void send_batch(engine_router *router, engine_router_stage *stage, uint32_t batch) {
    stage->bytes -= stage->batches[batch].count;
    engine_transport_send(router->transport, receiver_of(router, stage, batch), stage->channel, &stage->batches[batch]);
}

void engine_router_take(engine_router *router, netfmt_buffer *candidates, double now) {
    const uint32_t width = router->in_row.count, row = router->world.rank / width;
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(candidates)); netfmt_remaining(&reader);) {
        const uint32_t owner = (uint32_t)netfmt_get_unsigned(&reader);
        engine_router_stage *stage = owner / width == row ? &router->in_row : &router->to_rows;
        const uint32_t batch = stage == &router->in_row ? owner % width : owner / width;
        const size_t before = stage->batches[batch].count;
        if (stage->bytes == 0) stage->due = now + DELAY;
        netfmt_put_bytes(&stage->batches[batch], netfmt_get_bytes(&reader));
        stage->bytes += stage->batches[batch].count - before;
        if (stage->batches[batch].count >= MESSAGE_BYTES) send_batch(router, stage, batch);
    }
    candidates->count = 0;
}

static void send_stage(engine_router *router, engine_router_stage *stage, double now, bool will_more_come) {
    if (will_more_come && now < stage->due && stage->bytes < ROOM / 2) return;
    for (uint32_t batch = 0; stage->bytes > 0; batch++)
        if (stage->batches[batch].count > 0) send_batch(router, stage, batch);
}

void engine_router_send(engine_router *router, double now, bool will_more_come) {
    send_stage(router, &router->to_rows, now, will_more_come);
    send_stage(router, &router->in_row, now, will_more_come);
}

static bool has_room_in(const engine_router *router, const engine_router_stage *stage) {
    return stage->bytes + engine_transport_traffic(router->transport, stage->channel)->pending_bytes < ROOM;
}

bool engine_router_has_room_in_row(const engine_router *router) {
    return has_room_in(router, &router->in_row);
}

bool engine_router_has_room(const engine_router *router) {
    return has_room_in(router, &router->in_row) && has_room_in(router, &router->to_rows);
}

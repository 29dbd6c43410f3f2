// Sends candidates to the ranks that own them, in batches. In a large job a batch for each rank would never fill, so
// the ranks form a square: a candidate goes along its column to the owner's row, and then along that.
#pragma once

#include "engine/cluster/transport.h"

// Batches for one step of the way.
typedef struct {
    engine_channel channel;
    uint32_t count;
    netfmt_buffer *batches;
    size_t bytes;
    double due;
} engine_router_stage;

typedef struct {
    engine_transport *transport;
    engine_world world;
    engine_router_stage to_rows, in_row;
} engine_router;

engine_router engine_router_new(engine_transport *transport, const engine_world *world, uint32_t radius);
void engine_router_free(engine_router *router);

// Takes a filter's candidates, and empties the buffer.
void engine_router_take(engine_router *router, netfmt_buffer *candidates, double now);
// Sends the batches that have waited long enough.
void engine_router_send(engine_router *router, double now, bool will_more_come);

// Whether it has room for more of this rank's own candidates; and for others' that are to go along its row. The second
// waits only for their owners, so ranks cannot wait for each other in a ring.
bool engine_router_has_room(const engine_router *router);
bool engine_router_has_room_in_row(const engine_router *router);

static inline bool engine_router_is_empty(const engine_router *router) {
    return router->to_rows.bytes + router->in_row.bytes == 0;
}

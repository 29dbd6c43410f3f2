// A message is a batch and then one byte: MORE, or in the last message the errno with which the merge ended.
#include "engine/rank/merge_tree.h"

#include "engine/cluster/collective.h"

#include <stdlib.h>

enum { BATCH_BYTES = 1 << 16, MORE = UINT8_MAX };

typedef struct {
    uint32_t rank;
    bool has_ended;
} child;

static int read_child(void *context, netfmt_buffer *batch) {
    child *self = context;
    if (self->has_ended) return 0;
    engine_stream_receive(self->rank, batch);
    const uint8_t sequel = batch->items[--batch->count];
    self->has_ended = sequel != MORE;
    return self->has_ended ? sequel : 0;
}

static void free_child(void *context) {
    netfmt_buffer batch = {0};
    for (; !((child *)context)->has_ended; batch.count = 0) read_child(context, &batch);
    free(batch.items);
    free(context);
}

void engine_merge_children(engine_merge *merge, const sched_position *position) {
    for (uint32_t i = 0; i < position->child_count; i++) {
        child *made = netfmt_duplicate(&(child){.rank = position->children[i]}, 1, sizeof *made);
        engine_merge_add(merge, (engine_sorted_run){read_child, free_child, made});
    }
}

void engine_merge_upward(engine_merge *merge, const sched_position *position) {
    netfmt_buffer batch = {0};
    for (engine_ranked item; engine_merge_next(merge, &item);) {
        engine_put_ranked(&batch, item);
        if (batch.count < BATCH_BYTES) continue;
        NETFMT_PUSH(batch, MORE);
        engine_stream_send(position->parent, netfmt_bytes_of(&batch));
        batch.count = 0;
    }
    const int error = engine_merge_close(merge);
    NETFMT_PUSH(batch, (uint8_t)error);
    engine_stream_send(position->parent, netfmt_bytes_of(&batch));
    free(batch.items);
}

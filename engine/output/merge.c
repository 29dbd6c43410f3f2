#include "engine/output/merge.h"

#include <stdlib.h>

typedef struct {
    engine_sorted_run run;
    netfmt_buffer batch;
    netfmt_reader rest;
    engine_ranked item;
} cursor;

struct engine_merge {
    uint64_t limit, given;
    bool is_distinct, has_begun;
    int error;
    NETFMT_VECTOR(cursor *) heap; // the least item first; past `live`, the runs that have ended
    size_t live;
    netfmt_buffer last; // the item that was given last, if they are to be distinct
};

engine_merge *engine_merge_new(uint64_t limit, bool is_distinct) {
    return netfmt_duplicate(&(engine_merge){.limit = limit, .is_distinct = is_distinct}, 1, sizeof(engine_merge));
}

void engine_merge_add(engine_merge *merge, engine_sorted_run run) {
    NETFMT_PUSH(merge->heap, netfmt_duplicate(&(cursor){.run = run}, 1, sizeof(cursor)));
}

static void exchange(engine_merge *merge, size_t one, size_t other) {
    cursor *kept = merge->heap.items[one];
    merge->heap.items[one] = merge->heap.items[other];
    merge->heap.items[other] = kept;
}

static void sift_down(engine_merge *merge, size_t at) {
    cursor *const *heap = merge->heap.items;
    for (size_t child = 2 * at + 1; child < merge->live; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->live && engine_compare_ranked(heap[child + 1]->item, heap[child]->item) < 0;
        if (engine_compare_ranked(heap[at]->item, heap[child]->item) <= 0) return;
        exchange(merge, at, child);
    }
}

static void advance(engine_merge *merge, size_t at) {
    cursor *self = merge->heap.items[at];
    if (!netfmt_remaining(&self->rest)) {
        self->batch.count = 0;
        if (!merge->error) merge->error = self->run.read(self->run.context, &self->batch);
        self->rest = netfmt_reader_of(merge->error ? (netfmt_bytes){0} : netfmt_bytes_of(&self->batch));
    }
    if (netfmt_remaining(&self->rest))
        self->item = engine_get_ranked(&self->rest);
    else
        exchange(merge, at, --merge->live);
}

static void find_least(engine_merge *merge) {
    if (merge->has_begun) {
        advance(merge, 0);
        sift_down(merge, 0);
        return;
    }
    merge->has_begun = true;
    merge->live = merge->heap.count;
    for (size_t at = merge->live; at-- > 0;) advance(merge, at);
    for (size_t at = merge->live; at-- > 0;) sift_down(merge, at);
}

static bool is_repeat(engine_merge *merge, engine_ranked item) {
    netfmt_reader last = netfmt_reader_of(netfmt_bytes_of(&merge->last));
    if (merge->given && engine_compare_ranked(engine_get_ranked(&last), item) == 0) return true;
    merge->last.count = 0;
    engine_put_ranked(&merge->last, item);
    return false;
}

bool engine_merge_next(engine_merge *merge, engine_ranked *item) {
    if ((merge->limit && merge->given == merge->limit) || (merge->has_begun && merge->live == 0)) return false;
    do {
        find_least(merge);
        if (merge->live == 0 || merge->error) return false;
        *item = merge->heap.items[0]->item;
    } while (merge->is_distinct && merge->heap.count > 1 && is_repeat(merge, *item));
    merge->given++;
    return true;
}

int engine_merge_close(engine_merge *merge) {
    const int error = merge->error;
    for (size_t i = 0; i < merge->heap.count; i++) {
        cursor *self = merge->heap.items[i];
        self->run.free(self->run.context);
        free(self->batch.items);
        free(self);
    }
    free((void *)merge->heap.items);
    free(merge->last.items);
    free(merge);
    return error;
}

#include "engine/job/part_reader.h"

#include "engine/cluster/collective.h"
#include "engine/job/backlog.h"
#include "engine/job/checkpoint.h"
#include "engine/job/dealing.h"

#include <stdlib.h>

static bool visit_parts(const engine_backlog *backlog, netfmt_bytes parts,
                        void (*visit)(void *context, netfmt_bytes records), void *context) {
    for (netfmt_reader reader = netfmt_reader_of(parts); netfmt_remaining(&reader);) {
        const netfmt_bytes file = engine_backlog_file(backlog);
        for (netfmt_reader list = netfmt_reader_of(netfmt_get_bytes(&reader)); netfmt_remaining(&list);) {
            const engine_extent extent = engine_get_extent(&list);
            if (list.failed || extent.place > file.length || extent.length > file.length - extent.place) return false;
            const netfmt_bytes records = {file.data + extent.place, extent.length};
            if (engine_backlog_checksum(backlog, &records, 1) != extent.checksum) return false;
            visit(context, records);
            engine_backlog_release(backlog, records);
        }
    }
    return true;
}

bool engine_visit_parts(const engine_job *job, void (*visit)(void *context, netfmt_bytes records), void *context) {
    return visit_parts(job->backlog, netfmt_bytes_of(&job->parts), visit, context);
}

typedef struct {
    engine_backlog *backlog;
    bool is_malformed;
} intake;

static void add_records(void *context, netfmt_bytes records) {
    intake *self = context;
    for (netfmt_reader reader = netfmt_reader_of(records); netfmt_remaining(&reader);) {
        const uint64_t tag = netfmt_get_unsigned(&reader);
        self->is_malformed |= !engine_backlog_add(self->backlog, tag, netfmt_get_bytes(&reader));
    }
}

static bool take_hand(engine_job *job, const engine_hand *hand) {
    if (hand->items.count == 0) return true;
    if (!job->backlog) job->backlog = engine_backlog_open(hand->path, engine_checkpoint_magic());
    intake self = {.backlog = job->backlog};
    return job->backlog && visit_parts(job->backlog, netfmt_bytes_of(&hand->items), add_records, &self) &&
           !self.is_malformed && engine_backlog_seal(job->backlog);
}

bool engine_take_parts(engine_job *job, const char *path, const engine_world *world, netfmt_buffer *error) {
    const uint64_t length = job->parts.count ? engine_backlog_file(job->backlog).length : 0;
    const engine_hand hand = engine_deal(world, (engine_deck){path, length, netfmt_bytes_of(&job->parts)});
    const bool is_taken = !hand.are_any || engine_add_up(world, !take_hand(job, &hand)) == 0;
    if (!is_taken && world->rank == 0)
        netfmt_put_format(error, "the checkpoint %s is damaged, or a rank cannot read its part of it", path);
    free(hand.path);
    free(hand.items.items);
    return is_taken;
}

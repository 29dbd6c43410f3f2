#include "engine/rank/recall.h"

#include "engine/cluster/collective.h"
#include "engine/job/dealing.h"

#include <stdlib.h>

enum { LEAST_SPAN = 1 << 18, SPANS_FOR_A_RANK = 4, ROUND_BYTES = 1 << 20 };

// An item is where a span starts, the checksum there, and where it ends.
static bool cut_into_spans(const engine_job *job, uint32_t ranks, netfmt_buffer *items) {
    FILE *file = fopen(job->dump_path, "rbe");
    if (!file) return false;
    (void)setvbuf(file, NULL, _IONBF, 0);
    netfmt_dump_reader *reader = netfmt_dump_reader_new(file, job->dump_path);
    netfmt_buffer item = {0}, ignored = {0};
    netfmt_dump_header header;
    bool is_sound = netfmt_dump_read_header(reader, &header, &ignored) == NETFMT_DUMP_OK;
    const uint64_t span = LEAST_SPAN + job->mark.length / ranks / SPANS_FOR_A_RANK;
    netfmt_dump_mark at = netfmt_dump_mark_of(reader);
    for (; is_sound && at.length < job->mark.length; item.count = 0) {
        netfmt_put_unsigned(&item, at.length);
        netfmt_put_unsigned(&item, at.checksum);
        is_sound =
            netfmt_dump_skip_to(reader, job->mark.length - at.length < span ? job->mark.length : at.length + span);
        at = netfmt_dump_mark_of(reader);
        netfmt_put_unsigned(&item, at.length);
        netfmt_put_bytes(items, netfmt_bytes_of(&item));
    }
    netfmt_dump_reader_free(reader);
    (void)fclose(file);
    free(item.items);
    free(ignored.items);
    return is_sound && at.run_id == job->mark.run_id && at.length == job->mark.length &&
           at.checksum == job->mark.checksum;
}

typedef struct {
    netfmt_dump_reader *reader;
    netfmt_reader spans;
    uint64_t end, given; // of the present span; `end` is zero between two
    uint64_t answers;
    netfmt_buffer problem;
    bool has_failed;
} reading;

static bool next_answer(reading *self, netfmt_bytes *answer) {
    if (self->has_failed || (self->end == 0 && !netfmt_remaining(&self->spans))) return false;
    if (self->end == 0) {
        netfmt_reader span = netfmt_reader_of(netfmt_get_bytes(&self->spans));
        netfmt_dump_mark start = {.length = netfmt_get_unsigned(&span)};
        start.checksum = netfmt_get_unsigned(&span);
        self->end = netfmt_get_unsigned(&span);
        self->given = 0;
        self->has_failed = !self->reader || !netfmt_dump_seek(self->reader, start);
    }
    self->has_failed =
        self->has_failed || netfmt_dump_read_answer(self->reader, answer, &self->problem) != NETFMT_DUMP_OK;
    if (self->has_failed) return false;
    self->answers++;
    const netfmt_dump_mark at = netfmt_dump_mark_of(self->reader);
    if (++self->given == at.answers && at.length >= self->end) self->end = 0;
    return true;
}

static void remember_all(reading *self, const engine_world *world, engine_answer_filter *filter) {
    netfmt_buffer *for_ranks = netfmt_allocate(world->size, sizeof *for_ranks), received = {0};
    for (;; received.count = 0) {
        size_t bytes = 0;
        for (netfmt_bytes answer; bytes < ROUND_BYTES && next_answer(self, &answer); bytes += 1 + answer.length)
            netfmt_put_bytes(&for_ranks[engine_owner_of(engine_hash_of(answer), world->size)], answer);
        if (engine_add_up(world, bytes) == 0) break;
        engine_exchange(world, for_ranks, &received);
        engine_answer_filter_recall(filter, netfmt_bytes_of(&received));
    }
    free(for_ranks);
    free(received.items);
}

bool engine_recall_dump(const engine_job *job, const engine_world *world, engine_answer_filter *filter) {
    netfmt_buffer spans = {0};
    const bool is_cut = world->rank == 0 && cut_into_spans(job, world->size, &spans);
    if (!is_cut) spans.count = 0;
    const engine_hand hand =
        engine_deal(world, (engine_deck){job->dump_path, job->mark.length, netfmt_bytes_of(&spans)});
    FILE *file = hand.items.count ? fopen(hand.path, "rbe") : NULL;
    reading self = {.reader = file ? netfmt_dump_reader_new(file, hand.path) : NULL,
                    .spans = netfmt_reader_of(netfmt_bytes_of(&hand.items))};
    if (hand.are_any && filter->set) remember_all(&self, world, filter);
    for (netfmt_bytes answer; next_answer(&self, &answer);) continue;
    const uint64_t failures = engine_add_up(world, self.has_failed), answers = engine_add_up(world, self.answers);
    netfmt_dump_reader_free(self.reader);
    if (file) (void)fclose(file);
    free(self.problem.items);
    free(hand.path);
    free(hand.items.items);
    free(spans.items);
    return is_cut && failures == 0 && answers == job->mark.answers;
}

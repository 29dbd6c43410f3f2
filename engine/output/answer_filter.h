// What becomes of answers where they are found: repeats are dropped, and the rest are put in the form that rank 0
// writes. A filter belongs to one thread, so the work of hashing and printing is spread over all workers.
//
// A batch is any number of items, each through netfmt_put_bytes, so batches may be joined end to end.
#pragma once

#include "engine/job/job.h"
#include "engine/output/answer_set.h"
#include "engine/output/ranking.h"

typedef struct {
    const engine_settings *settings;
    engine_world world;
    engine_answer_set *set;  // NULL with --all
    netfmt_printer *printer; // NULL unless lines are written or sorted here
    netfmt_orderer *orderer; // for --order-by
    // The owner may set these two, with engine_guarded, and then an answer that is too big to print is dropped.
    struct engine_guard *guard;
    bool (*guarded)(struct engine_guard *guard, const char *excuse, void (*step)(void *context), void *context);
    NETFMT_VECTOR(engine_candidate) own;
    netfmt_buffer text;
    engine_ranking leaders; // of the answers seen here, to hold back those that cannot be among the first
    bool keeps_leaders;

    // What has passed so far. The owner takes it.
    netfmt_buffer results;    // a batch of texts or answers; for sorted text, of keys and values in turn
    netfmt_buffer candidates; // for other ranks: the number of the rank, then the answer through netfmt_put_bytes
    uint64_t new_count;
    bool lacks_memory;
} engine_answer_filter;

void engine_answer_filter_init(engine_answer_filter *filter, const engine_job *job, const engine_world *world,
                               engine_answer_set *set);
void engine_answer_filter_free(engine_answer_filter *filter);

// Answers for the standings pass as they are.
void engine_answer_filter_pass(engine_answer_filter *filter, netfmt_bytes batch);
// Remembers this rank's share of answers that an earlier leg has delivered.
void engine_answer_filter_recall(engine_answer_filter *filter, netfmt_bytes batch);
// Puts an answer in `results`, with no test for a repeat.
void engine_answer_filter_deliver(engine_answer_filter *filter, netfmt_bytes answer);

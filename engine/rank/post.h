// Carries workers' letters between ranks, in order. All ranks may write to one, as to the home of a scope. So a rank
// that keeps sending short letters to the same one joins them, for a time that grows with the size of the job.
#pragma once

#include "engine/cluster/transport.h"
#include "engine/worker/worker_pool.h"

enum { ENGINE_POST_BAGS = 16 };

typedef struct {
    uint32_t rank, streak; // the second counts the messages that have followed each other closely
    double sent_at;
    netfmt_buffer letters;
} engine_post_bag;

// The caller sets the first two fields, and zeros the rest.
typedef struct {
    engine_transport *transport;
    uint32_t rank_count;

    uint32_t waiting; // bags that are not empty
    engine_post_bag bags[ENGINE_POST_BAGS];
    double worked_at;
} engine_post;

void engine_post_free(engine_post *post);
// In each step. It empties the outbox.
void engine_post_send(engine_post *post, engine_mail *outbox, double now, bool has_work);
// For a message on ENGINE_LETTERS. It may take the buffer.
void engine_post_deliver(engine_worker_pool *pool, netfmt_buffer *message);

// Moves answers, notes, letters and saved bundles on from a rank: candidates and letters to their owners, a better
// answer to all, and the rest up the tree of roots to the coordinator. It takes more only while it has room.
#pragma once

#include "engine/rank/coordinator.h"
#include "engine/rank/post.h"
#include "engine/rank/router.h"

typedef struct {
    engine_transport *transport;
    const sched_position *position;
    engine_worker_pool *pool;
    engine_coordinator *coordinator; // NULL but at rank 0
    engine_answer_filter filter;     // for other ranks' candidates
    engine_router router;
    bool sorts; // it keeps its results until the end, in the sorter
    engine_sorter sorter;

    size_t intake;                       // bytes received in this step
    netfmt_buffer results, saved, notes; // to go on
    netfmt_buffer candidates;            // as the pool gave them
    engine_mail outbox;
    engine_post post;

    engine_answer_set *noted;
    uint64_t best_version, heard_version; // the last that was sent on; the last that came from `heard_from`
    uint32_t heard_from;
} engine_relay;

// The caller sets the first eight fields, and zeros the rest.
void engine_relay_init(engine_relay *relay);
void engine_relay_free(engine_relay *relay);

// The channels on which it has room, for engine_transport_receive.
uint32_t engine_relay_open_channels(const engine_relay *relay);
// A letter on any channel from ENGINE_NOTES on.
void engine_relay_receive(engine_relay *relay, engine_letter *letter, double now);
// Ends a step: collects from the pool, and sends what it can. Returns the pool's state as of the collecting.
engine_worker_pool_state engine_relay_send(engine_relay *relay, double now);
// For a saver. It blocks until the record is on its way, which never waits for a rank below this one.
void engine_relay_save(void *context, netfmt_bytes record);
// Whether it has nothing left to send, and all that it sent has been taken.
bool engine_relay_is_empty(const engine_relay *relay);

#include "engine/rank/relay.h"

#include "engine/base/clock.h"

#include <stdlib.h>

enum { ROOM = 1 << 19, MOST_PENDING_UPWARD = 2 }; // bytes, and messages

void engine_relay_init(engine_relay *relay) {
    relay->post = (engine_post){.transport = relay->transport, relay->filter.world.size};
    relay->noted = engine_answer_set_new(1, NULL);
    relay->best_version = atomic_load(&relay->pool->best_version); // every rank starts with the same
}

void engine_relay_free(engine_relay *relay) {
    engine_post_free(&relay->post);
    engine_router_free(&relay->router);
    engine_sorter_free(&relay->sorter);
    free(relay->results.items);
    free(relay->saved.items);
    free(relay->notes.items);
    free(relay->candidates.items);
    free(relay->outbox.items);
    engine_answer_set_free(relay->noted);
    engine_answer_filter_free(&relay->filter);
}

// Whether candidates are taken depends on the results alone, so ranks cannot wait for each other in a ring.
uint32_t engine_relay_open_channels(const engine_relay *relay) {
    uint32_t open = 1U << ENGINE_CONTROL | 1U << ENGINE_NETS | 1U << ENGINE_NOTES | 1U << ENGINE_LETTERS;
    if (relay->intake >= ROOM) return open;
    if (relay->results.count < ROOM) open |= 1U << ENGINE_CANDIDATES | 1U << ENGINE_RESULTS;
    if (relay->results.count < ROOM && engine_router_has_room_in_row(&relay->router))
        open |= 1U << ENGINE_FAR_CANDIDATES;
    if (relay->saved.count < ROOM) open |= 1U << ENGINE_SAVED;
    return open;
}

static void hear_notes(engine_relay *relay, const engine_letter *letter) {
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&letter->content)); netfmt_remaining(&reader);) {
        const engine_note note = engine_get_note(&reader);
        if (note.kind != ENGINE_BOUND) {
            engine_put_note(&relay->notes, &note);
            continue;
        }
        const uint64_t version = engine_worker_pool_offer_best(relay->pool, note.content);
        if (version == 0) continue;
        relay->heard_version = version;
        relay->heard_from = letter->from;
    }
}

void engine_relay_receive(engine_relay *relay, engine_letter *letter, double now) {
    relay->intake += letter->content.count;
    if (letter->channel == ENGINE_NOTES) {
        hear_notes(relay, letter);
    } else if (letter->channel == ENGINE_LETTERS) {
        engine_post_deliver(relay->pool, &letter->content);
    } else if (letter->channel == ENGINE_CANDIDATES || letter->channel == ENGINE_FAR_CANDIDATES) {
        engine_answer_filter_pass(&relay->filter, netfmt_bytes_of(&letter->content));
        engine_router_take(&relay->router, &relay->filter.candidates, now);
        engine_worker_pool_deliver(relay->pool, &relay->filter);
    } else {
        engine_move(letter->channel == ENGINE_RESULTS ? &relay->results : &relay->saved, &letter->content);
    }
}

// A warning is given once for each position, and an error once.
static bool is_first_of_its_kind(engine_relay *relay, const engine_note *note) {
    const bool is_warning = note->kind == ENGINE_WARNING || note->kind == ENGINE_UNDECIDED;
    const netfmt_position position = is_warning ? note->position : (netfmt_position){0};
    const uint32_t key[] = {note->kind, position.source, position.line, position.column};
    engine_candidate candidate = {.answer = {(const uint8_t *)key, sizeof key}};
    candidate.hash = engine_hash_of(candidate.answer);
    engine_answer_set_add(relay->noted, &candidate, 1);
    return candidate.is_new;
}

static void send_notes(engine_relay *relay) {
    netfmt_buffer upward = {0};
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&relay->notes)); netfmt_remaining(&reader);) {
        const engine_note note = engine_get_note(&reader);
        if (!is_first_of_its_kind(relay, &note)) continue;
        if (relay->coordinator) {
            engine_coordinator_take_note(relay->coordinator, &note);
        } else {
            engine_put_note(&upward, &note);
        }
    }
    relay->notes.count = 0;
    if (upward.count > 0) engine_transport_send(relay->transport, relay->position->parent, ENGINE_NOTES, &upward);
}

static void spread_best(engine_relay *relay) {
    const sched_position *position = relay->position;
    netfmt_buffer best = {0};
    relay->best_version = engine_worker_pool_copy_best(relay->pool, &best);
    const uint32_t source = relay->best_version == relay->heard_version ? relay->heard_from : SCHED_NOBODY;
    for (uint32_t i = 0; i <= position->child_count; i++) {
        const uint32_t to = i == 0 ? position->parent : position->children[i - 1];
        if (to == SCHED_NOBODY || to == source) continue;
        netfmt_buffer message = {0};
        engine_put_note(&message, &(engine_note){.kind = ENGINE_BOUND, .content = netfmt_bytes_of(&best)});
        engine_transport_send(relay->transport, to, ENGINE_NOTES, &message);
    }
    free(best.items);
}

static void sort_results(engine_relay *relay) {
    if (!engine_sorter_add(&relay->sorter, netfmt_bytes_of(&relay->results))) {
        netfmt_buffer message = {0};
        engine_put_lack_of_room(&relay->sorter, &message);
        engine_worker_pool_lack_memory(relay->pool, &message);
    }
    relay->results.count = 0;
}

// What cannot go now is joined by what comes later, so a busy link carries larger messages.
static void send_upward(engine_relay *relay, engine_channel channel, netfmt_buffer *batch) {
    if (batch->count == 0) return;
    if (!relay->coordinator) {
        if (engine_transport_traffic(relay->transport, channel)->pending >= MOST_PENDING_UPWARD) return;
        engine_transport_send(relay->transport, relay->position->parent, channel, batch);
    } else if (channel == ENGINE_RESULTS) {
        engine_coordinator_take_results(relay->coordinator, netfmt_bytes_of(batch));
        batch->count = 0;
    } else {
        engine_checkpoint_add(engine_coordinator_checkpoint(relay->coordinator), netfmt_bytes_of(batch));
        batch->count = 0;
    }
}

void engine_relay_save(void *context, netfmt_bytes record) {
    engine_relay *relay = context;
    netfmt_put(&relay->saved, record.data, record.length);
    const double start = engine_now();
    for (send_upward(relay, ENGINE_SAVED, &relay->saved); relay->saved.count > 0;
         send_upward(relay, ENGINE_SAVED, &relay->saved)) {
        if (!engine_transport_advance(relay->transport)) engine_nap(engine_rest_after(engine_now() - start));
    }
}

engine_worker_pool_state engine_relay_send(engine_relay *relay, double now) {
    // What came in this step is left out, or busy members would keep their root's own answers waiting.
    const bool has_room = relay->results.count < ROOM + relay->intake;
    const engine_worker_pool_state pool =
        engine_worker_pool_collect(relay->pool, &relay->notes, &relay->outbox, has_room ? &relay->results : NULL,
                                   engine_router_has_room(&relay->router) ? &relay->candidates : NULL);
    relay->intake = 0;
    send_notes(relay);
    engine_post_send(&relay->post, &relay->outbox, now, pool.running > 0);
    if (pool.best_version != relay->best_version) spread_best(relay);
    engine_router_take(&relay->router, &relay->candidates, now);
    engine_router_send(&relay->router, now, pool.running > 0);
    if (relay->sorts && relay->results.count > 0) sort_results(relay);
    send_upward(relay, ENGINE_RESULTS, &relay->results);
    send_upward(relay, ENGINE_SAVED, &relay->saved);
    return pool;
}

bool engine_relay_is_empty(const engine_relay *relay) {
    for (engine_channel channel = ENGINE_CANDIDATES; channel < ENGINE_CHANNEL_COUNT; channel++) {
        if (engine_transport_traffic(relay->transport, channel)->pending > 0) return false;
    }
    return relay->results.count + relay->saved.count + relay->post.waiting == 0 &&
           engine_router_is_empty(&relay->router);
}

// A letter may be large, so its label goes at the end. The label BAG follows any number of others, each with a letter.
#include "engine/rank/post.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>

enum { SHORT_LETTER = 1 << 8, FULL_BAG = 1 << 14, FREE_STREAK = 4 };

static const uint32_t BAG = UINT32_MAX;
// In seconds. The second is several times what it takes to receive a message.
static const double GAP_FOR_A_MESSAGE = 40e-6, GAP_FOR_A_RANK = 4e-6, END_OF_A_STREAK = 0.1;
// A rank that has had work this lately will most likely have more to say, and nobody yet waits for it alone.
static const double LATELY = 150e-6, BUSY_FACTOR = 6;

void engine_post_free(engine_post *post) {
    for (uint32_t i = 0; i < ENGINE_POST_BAGS; i++) free(post->bags[i].letters.items);
}

static void send_labelled(const engine_post *post, uint32_t to, uint32_t label, netfmt_buffer *bytes) {
    if (bytes->capacity < bytes->count + sizeof label) {
        bytes->capacity = bytes->count + sizeof label;
        bytes->items = netfmt_reallocate(bytes->items, bytes->capacity, 1);
    }
    label = htole32(label);
    netfmt_put(bytes, &label, sizeof label);
    engine_transport_send(post->transport, to, ENGINE_LETTERS, bytes);
}

static double longest_gap(const engine_post *post) {
    return GAP_FOR_A_RANK * post->rank_count;
}

static void send_bag(engine_post *post, engine_post_bag *bag, double now) {
    if (bag->letters.count == 0) return;
    send_labelled(post, bag->rank, BAG, &bag->letters);
    post->waiting--;
    bag->streak = now - bag->sent_at < END_OF_A_STREAK + 2 * BUSY_FACTOR * longest_gap(post) ? bag->streak + 1 : 0;
    bag->sent_at = now;
}

static void take(engine_post *post, engine_mail_item *item, double now) {
    engine_post_bag *bag = &post->bags[item->to.rank % ENGINE_POST_BAGS];
    const uint32_t label = item->to.worker << 1 | item->is_about_fork;
    const bool can_wait = !item->is_about_fork && item->bytes.count <= SHORT_LETTER;
    if (bag->rank != item->to.rank || !can_wait || bag->letters.count >= FULL_BAG) send_bag(post, bag, now);
    if (!can_wait) {
        send_labelled(post, item->to.rank, label, &item->bytes);
        return;
    }
    if (bag->rank != item->to.rank) *bag = (engine_post_bag){.rank = item->to.rank};
    post->waiting += bag->letters.count == 0;
    netfmt_put_unsigned(&bag->letters, label);
    netfmt_put_bytes(&bag->letters, netfmt_bytes_of(&item->bytes));
    free(item->bytes.items);
}

void engine_post_send(engine_post *post, engine_mail *outbox, double now, bool has_work) {
    if (has_work) post->worked_at = now;
    const double factor = now - post->worked_at < LATELY ? BUSY_FACTOR : 1;
    for (size_t i = 0; i < outbox->count; i++) take(post, &outbox->items[i], now);
    outbox->count = 0;
    for (engine_post_bag *bag = post->bags; post->waiting > 0 && bag < post->bags + ENGINE_POST_BAGS; bag++) {
        const double gap = GAP_FOR_A_MESSAGE * ((double)bag->streak - FREE_STREAK);
        if (now >= bag->sent_at + factor * fmin(gap, longest_gap(post))) send_bag(post, bag, now);
    }
}

static void deliver(engine_worker_pool *pool, uint32_t label, netfmt_buffer letter) {
    engine_worker_pool_post(pool, (engine_mail_item){{pool->rank, label >> 1}, label & 1, letter});
}

void engine_post_deliver(engine_worker_pool *pool, netfmt_buffer *message) {
    uint32_t label = 0;
    message->count -= sizeof label;
    memcpy(&label, message->items + message->count, sizeof label);
    if (label != BAG) {
        deliver(pool, le32toh(label), *message);
        *message = (netfmt_buffer){0};
    }
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(message)); netfmt_remaining(&reader);) {
        label = (uint32_t)netfmt_get_unsigned(&reader);
        const netfmt_bytes letter = netfmt_get_bytes(&reader);
        deliver(pool, label,
                (netfmt_buffer){netfmt_duplicate(letter.data, letter.length, 1), letter.length, letter.length});
    }
}

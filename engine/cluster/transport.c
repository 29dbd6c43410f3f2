// A channel is an MPI tag. A message goes in pieces, of which the last alone is short, and may be empty. MPI keeps
// the order of one sender's pieces, so they need no header.
#include "engine/cluster/transport.h"

#include "engine/rank/driver.h"

#include <assert.h>
#include <mpi.h>
#include <stdlib.h>

enum { PIECE = 1 << 20, ALL_CHANNELS = (1 << ENGINE_CHANNEL_COUNT) - 1 };

typedef struct {
    engine_channel channel;
    netfmt_buffer content;
    size_t pieces; // still under way
} parcel;

typedef struct {
    MPI_Request request; // of the piece that is coming, or MPI_REQUEST_NULL
    int from;            // MPI_ANY_SOURCE between messages
    bool is_last_piece;
    netfmt_buffer content;
} arrival;

struct engine_post {
    engine_world world;
    NETFMT_VECTOR(MPI_Request) requests;
    NETFMT_VECTOR(parcel *) parcels; // one for each request
    NETFMT_VECTOR(int) ended;
    arrival arrivals[ENGINE_CHANNEL_COUNT];
    NETFMT_VECTOR(netfmt_buffer) to_itself;
    size_t next_to_itself;
    engine_traffic traffic[ENGINE_CHANNEL_COUNT];
    bool has_moved;
    uint32_t peer_count;
    bool is_peer[];
};

engine_post *engine_post_open(const engine_world *world) {
    engine_post *post = netfmt_allocate(1, sizeof *post + world->size * sizeof *post->is_peer);
    post->world = *world;
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        post->arrivals[channel] = (arrival){.request = MPI_REQUEST_NULL, .from = MPI_ANY_SOURCE};
    }
    return post;
}

static void note_peer(engine_post *post, engine_channel channel, uint32_t peer) {
    if (channel != ENGINE_CONTROL || post->is_peer[peer]) return;
    post->is_peer[peer] = true;
    post->peer_count++;
}

static void send_piece(engine_post *post, uint32_t to, parcel *sent, size_t start, size_t length) {
    NETFMT_PUSH(post->parcels, sent);
    NETFMT_PUSH(post->requests, MPI_REQUEST_NULL);
    MPI_Request *request = &post->requests.items[post->requests.count - 1];
    const uint8_t *data = sent->content.items + start;
    if (sent->channel >= ENGINE_CANDIDATES) {
        MPI_Issend(data, (int)length, MPI_BYTE, (int)to, (int)sent->channel, MPI_COMM_WORLD, request);
    } else {
        MPI_Isend(data, (int)length, MPI_BYTE, (int)to, (int)sent->channel, MPI_COMM_WORLD, request);
    }
}

void engine_post_send(engine_post *post, uint32_t to, engine_channel channel, netfmt_buffer *content) {
    assert(content->count > 0 && (to != post->world.rank || channel == ENGINE_CONTROL));
    const netfmt_buffer taken = *content;
    *content = (netfmt_buffer){0};
    if (to == post->world.rank) {
        NETFMT_PUSH(post->to_itself, taken);
        return;
    }
    engine_traffic *traffic = &post->traffic[channel];
    traffic->sent++;
    traffic->pending++;
    traffic->bytes_sent += taken.count;
    traffic->pending_bytes += taken.count;
    note_peer(post, channel, to);
    post->has_moved |= channel != ENGINE_CONTROL;
    parcel *sent = netfmt_allocate(1, sizeof *sent);
    *sent = (parcel){channel, taken, taken.count / PIECE + 1};
    size_t start = 0;
    for (; taken.count - start >= PIECE; start += PIECE) send_piece(post, to, sent, start, PIECE);
    send_piece(post, to, sent, start, taken.count - start);
}

static void end_piece(engine_post *post, parcel *sent) {
    post->has_moved |= sent->channel != ENGINE_CONTROL;
    if (--sent->pieces > 0) return;
    post->traffic[sent->channel].pending--;
    post->traffic[sent->channel].pending_bytes -= sent->content.count;
    free(sent->content.items);
    free(sent);
}

bool engine_post_advance(engine_post *post) {
    if (post->requests.count > 0) {
        int ended_count = 0;
        NETFMT_RESERVE(post->ended, post->requests.count);
        MPI_Testsome((int)post->requests.count, post->requests.items, &ended_count, post->ended.items,
                     MPI_STATUSES_IGNORE);
        size_t kept = 0;
        for (size_t i = 0; i < post->requests.count; i++) {
            if (post->requests.items[i] == MPI_REQUEST_NULL) {
                end_piece(post, post->parcels.items[i]);
                continue;
            }
            post->requests.items[kept] = post->requests.items[i];
            post->parcels.items[kept++] = post->parcels.items[i];
        }
        post->requests.count = post->parcels.count = kept;
    }
    const bool has_moved = post->has_moved;
    post->has_moved = false;
    return has_moved;
}

static bool probe(int from, int tag, MPI_Status *status) {
    int is_there = 0;
    MPI_Iprobe(from, tag, MPI_COMM_WORLD, &is_there, status);
    return is_there;
}

static void begin_piece(arrival *coming, MPI_Status *status) {
    int length = 0;
    MPI_Get_count(status, MPI_BYTE, &length);
    NETFMT_RESERVE(coming->content, (size_t)length);
    MPI_Irecv(coming->content.items + coming->content.count, length, MPI_BYTE, status->MPI_SOURCE, status->MPI_TAG,
              MPI_COMM_WORLD, &coming->request);
    coming->content.count += (size_t)length;
    coming->from = status->MPI_SOURCE;
    coming->is_last_piece = length < PIECE;
}

// Goes on with a message that has begun to arrive.
static bool finish_arrival(engine_post *post, engine_channel channel, engine_letter *letter) {
    arrival *coming = &post->arrivals[channel];
    for (MPI_Status status;; begin_piece(coming, &status)) {
        int is_done = 1;
        if (coming->request != MPI_REQUEST_NULL) MPI_Test(&coming->request, &is_done, MPI_STATUS_IGNORE);
        if (!is_done) return false;
        if (coming->is_last_piece) break;
        if (!probe(coming->from, (int)channel, &status)) return false;
    }
    *letter = (engine_letter){channel, (uint32_t)coming->from, coming->content};
    *coming = (arrival){.request = MPI_REQUEST_NULL, .from = MPI_ANY_SOURCE};
    post->traffic[channel].received++;
    post->has_moved |= channel != ENGINE_CONTROL;
    note_peer(post, channel, letter->from);
    return true;
}

// One probe for any tag serves the usual case. Open MPI may show a message only at the second look.
static bool find_new(uint32_t wanted, MPI_Status *status) {
    bool is_any = false;
    for (int look = 0; look < 2 && !is_any; look++) is_any = probe(MPI_ANY_SOURCE, MPI_ANY_TAG, status);
    if (!is_any) return false;
    if (wanted >> status->MPI_TAG & 1) return true;
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        if (wanted >> channel & 1 && probe(MPI_ANY_SOURCE, channel, status)) return true;
    }
    return false;
}

bool engine_post_receive(engine_post *post, uint32_t open, engine_letter *letter) {
    if (post->next_to_itself < post->to_itself.count) {
        *letter = (engine_letter){ENGINE_CONTROL, post->world.rank, post->to_itself.items[post->next_to_itself++]};
        if (post->next_to_itself == post->to_itself.count) post->next_to_itself = post->to_itself.count = 0;
        return true;
    }
    if (post->world.size == 1) return false;
    for (engine_channel channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        if (post->arrivals[channel].from == MPI_ANY_SOURCE) continue;
        if (finish_arrival(post, channel, letter)) return true;
        open &= ~(1U << channel);
    }
    for (MPI_Status status; find_new(open, &status);) {
        const engine_channel channel = (engine_channel)status.MPI_TAG;
        begin_piece(&post->arrivals[channel], &status);
        if (finish_arrival(post, channel, letter)) return true;
        open &= ~(1U << channel);
    }
    return false;
}

bool engine_post_is_arriving(const engine_post *post) {
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        if (post->arrivals[channel].from != MPI_ANY_SOURCE) return true;
    }
    return false;
}

bool engine_post_has_own_mail(const engine_post *post) {
    return post->to_itself.count > 0;
}

const engine_traffic *engine_post_traffic(const engine_post *post, engine_channel channel) {
    return &post->traffic[channel];
}

uint32_t engine_post_control_peers(const engine_post *post) {
    return post->peer_count;
}

static void discard_arrivals(engine_post *post) {
    for (engine_letter letter; engine_post_receive(post, ALL_CHANNELS, &letter);) free(letter.content.items);
    engine_post_advance(post);
}

static void await_discarding(engine_post *post, MPI_Request *request) {
    const double start = engine_now();
    for (int is_done = 0;;) {
        discard_arrivals(post);
        MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
        if (is_done) return;
        engine_nap(engine_rest_after(engine_now() - start));
    }
}

// No rank sends any more, so the sum can only fall. SimGrid's MPI_Iallreduce has every rank write to every other.
static bool is_anything_in_flight(engine_post *post) {
    int64_t own = 0, sum = 0;
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        own += (int64_t)post->traffic[channel].sent - (int64_t)post->traffic[channel].received;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ireduce(&own, &sum, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD, &request);
    await_discarding(post, &request);
    MPI_Ibcast(&sum, 1, MPI_INT64_T, 0, MPI_COMM_WORLD, &request);
    await_discarding(post, &request);
    return sum != 0;
}

void engine_post_drain(engine_post *post) {
    do discard_arrivals(post);
    while (post->world.size > 1 && is_anything_in_flight(post));
    while (post->requests.count > 0) {
        engine_nap(engine_rest_after(0));
        engine_post_advance(post);
    }
}

void engine_post_close(engine_post *post) {
    free(post->requests.items);
    free(post->parcels.items);
    free(post->ended.items);
    free(post->to_itself.items);
    free(post);
}

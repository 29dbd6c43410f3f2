// A channel is an MPI tag. A message goes in pieces, of which the last alone is short, and may be empty. MPI keeps
// the order of one sender's pieces, so they need no header.
#include "engine/cluster/transport.h"

#include "engine/base/clock.h"

#include <assert.h>
#include <mpi.h>
#include <stdlib.h>

enum { PIECE = 1 << 20, ALL_CHANNELS = (1 << ENGINE_CHANNEL_COUNT) - 1 };

typedef struct {
    engine_channel channel;
    netfmt_buffer content;
    size_t pieces; // still under way
} outgoing;

typedef struct {
    MPI_Request request; // of the piece that is coming, or MPI_REQUEST_NULL
    int from;            // MPI_ANY_SOURCE between messages
    bool is_last_piece;
    netfmt_buffer content;
} arrival;

struct engine_transport {
    engine_world world;
    NETFMT_VECTOR(MPI_Request) requests;
    NETFMT_VECTOR(outgoing *) outgoings; // one for each request
    NETFMT_VECTOR(int) ended;
    arrival arrivals[ENGINE_CHANNEL_COUNT];
    NETFMT_VECTOR(netfmt_buffer) to_itself;
    size_t next_to_itself;
    engine_traffic traffic[ENGINE_CHANNEL_COUNT];
    bool has_moved;
    uint32_t peer_count;
    bool is_peer[];
};

engine_transport *engine_transport_open(const engine_world *world) {
    engine_transport *transport = netfmt_allocate(1, sizeof *transport + world->size * sizeof *transport->is_peer);
    transport->world = *world;
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        transport->arrivals[channel] = (arrival){.request = MPI_REQUEST_NULL, .from = MPI_ANY_SOURCE};
    }
    return transport;
}

static void note_peer(engine_transport *transport, engine_channel channel, uint32_t peer) {
    if (channel != ENGINE_CONTROL || transport->is_peer[peer]) return;
    transport->is_peer[peer] = true;
    transport->peer_count++;
}

static void send_piece(engine_transport *transport, uint32_t to, outgoing *sent, size_t start, size_t length) {
    NETFMT_PUSH(transport->outgoings, sent);
    NETFMT_PUSH(transport->requests, MPI_REQUEST_NULL);
    MPI_Request *request = &transport->requests.items[transport->requests.count - 1];
    const uint8_t *data = sent->content.items + start;
    if (sent->channel >= ENGINE_CANDIDATES) {
        MPI_Issend(data, (int)length, MPI_BYTE, (int)to, (int)sent->channel, MPI_COMM_WORLD, request);
    } else {
        MPI_Isend(data, (int)length, MPI_BYTE, (int)to, (int)sent->channel, MPI_COMM_WORLD, request);
    }
}

void engine_transport_send(engine_transport *transport, uint32_t to, engine_channel channel, netfmt_buffer *content) {
    assert(content->count > 0 && (to != transport->world.rank || channel == ENGINE_CONTROL));
    const netfmt_buffer taken = *content;
    *content = (netfmt_buffer){0};
    if (to == transport->world.rank) {
        NETFMT_PUSH(transport->to_itself, taken);
        return;
    }
    engine_traffic *traffic = &transport->traffic[channel];
    traffic->sent++;
    traffic->pending++;
    traffic->bytes_sent += taken.count;
    traffic->pending_bytes += taken.count;
    note_peer(transport, channel, to);
    transport->has_moved |= channel != ENGINE_CONTROL;
    outgoing *sent = netfmt_allocate(1, sizeof *sent);
    *sent = (outgoing){channel, taken, taken.count / PIECE + 1};
    size_t start = 0;
    for (; taken.count - start >= PIECE; start += PIECE) send_piece(transport, to, sent, start, PIECE);
    send_piece(transport, to, sent, start, taken.count - start);
}

static void end_piece(engine_transport *transport, outgoing *sent) {
    transport->has_moved |= sent->channel != ENGINE_CONTROL;
    if (--sent->pieces > 0) return;
    transport->traffic[sent->channel].pending--;
    transport->traffic[sent->channel].pending_bytes -= sent->content.count;
    free(sent->content.items);
    free(sent);
}

bool engine_transport_advance(engine_transport *transport) {
    if (transport->requests.count > 0) {
        int ended_count = 0;
        NETFMT_RESERVE(transport->ended, transport->requests.count);
        MPI_Testsome((int)transport->requests.count, transport->requests.items, &ended_count, transport->ended.items,
                     MPI_STATUSES_IGNORE);
        size_t kept = 0;
        for (size_t i = 0; i < transport->requests.count; i++) {
            if (transport->requests.items[i] == MPI_REQUEST_NULL) {
                end_piece(transport, transport->outgoings.items[i]);
                continue;
            }
            transport->requests.items[kept] = transport->requests.items[i];
            transport->outgoings.items[kept++] = transport->outgoings.items[i];
        }
        transport->requests.count = transport->outgoings.count = kept;
    }
    const bool has_moved = transport->has_moved;
    transport->has_moved = false;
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
static bool finish_arrival(engine_transport *transport, engine_channel channel, engine_letter *letter) {
    arrival *coming = &transport->arrivals[channel];
    for (MPI_Status status;; begin_piece(coming, &status)) {
        int is_done = 1;
        if (coming->request != MPI_REQUEST_NULL) MPI_Test(&coming->request, &is_done, MPI_STATUS_IGNORE);
        if (!is_done) return false;
        if (coming->is_last_piece) break;
        if (!probe(coming->from, (int)channel, &status)) return false;
    }
    *letter = (engine_letter){channel, (uint32_t)coming->from, coming->content};
    *coming = (arrival){.request = MPI_REQUEST_NULL, .from = MPI_ANY_SOURCE};
    transport->traffic[channel].received++;
    transport->has_moved |= channel != ENGINE_CONTROL;
    note_peer(transport, channel, letter->from);
    return true;
}

// One probe for any tag serves the usual case. Open MPI may show a message only at the second look.
static bool find_new(uint32_t wanted, MPI_Status *status) {
    bool is_any = false;
    for (int look = 0; look < 2 && !is_any; look++) is_any = probe(MPI_ANY_SOURCE, MPI_ANY_TAG, status);
    if (!is_any) return false;
    if (status->MPI_TAG < ENGINE_CHANNEL_COUNT && wanted >> status->MPI_TAG & 1) return true;
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        if (wanted >> channel & 1 && probe(MPI_ANY_SOURCE, channel, status)) return true;
    }
    return false;
}

bool engine_transport_receive(engine_transport *transport, uint32_t open, engine_letter *letter) {
    if (transport->next_to_itself < transport->to_itself.count) {
        *letter = (engine_letter){ENGINE_CONTROL, transport->world.rank,
                                  transport->to_itself.items[transport->next_to_itself++]};
        if (transport->next_to_itself == transport->to_itself.count)
            transport->next_to_itself = transport->to_itself.count = 0;
        return true;
    }
    if (transport->world.size == 1) return false;
    for (engine_channel channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        if (transport->arrivals[channel].from == MPI_ANY_SOURCE) continue;
        if (finish_arrival(transport, channel, letter)) return true;
        open &= ~(1U << channel);
    }
    for (MPI_Status status; find_new(open, &status);) {
        const engine_channel channel = (engine_channel)status.MPI_TAG;
        begin_piece(&transport->arrivals[channel], &status);
        if (finish_arrival(transport, channel, letter)) return true;
        open &= ~(1U << channel);
    }
    return false;
}

bool engine_transport_is_arriving(const engine_transport *transport) {
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        if (transport->arrivals[channel].from != MPI_ANY_SOURCE) return true;
    }
    return false;
}

bool engine_transport_has_own_mail(const engine_transport *transport) {
    return transport->to_itself.count > 0;
}

const engine_traffic *engine_transport_traffic(const engine_transport *transport, engine_channel channel) {
    return &transport->traffic[channel];
}

uint32_t engine_transport_control_peers(const engine_transport *transport) {
    return transport->peer_count;
}

static void discard_arrivals(engine_transport *transport) {
    for (engine_letter letter; engine_transport_receive(transport, ALL_CHANNELS, &letter);) free(letter.content.items);
    engine_transport_advance(transport);
}

static void await_discarding(engine_transport *transport, MPI_Request *request) {
    const double start = engine_now();
    for (int is_done = 0;;) {
        discard_arrivals(transport);
        MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
        if (is_done) return;
        engine_nap(engine_rest_after(engine_now() - start));
    }
}

// No rank sends any more, so the sum can only fall. SimGrid's MPI_Iallreduce has every rank write to every other.
static bool is_anything_in_flight(engine_transport *transport) {
    int64_t own = 0, sum = 0;
    for (int channel = 0; channel < ENGINE_CHANNEL_COUNT; channel++) {
        own += (int64_t)transport->traffic[channel].sent - (int64_t)transport->traffic[channel].received;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ireduce(&own, &sum, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD, &request);
    await_discarding(transport, &request);
    MPI_Ibcast(&sum, 1, MPI_INT64_T, 0, MPI_COMM_WORLD, &request);
    await_discarding(transport, &request);
    return sum != 0;
}

void engine_transport_drain(engine_transport *transport) {
    do discard_arrivals(transport);
    while (transport->world.size > 1 && is_anything_in_flight(transport));
    while (transport->requests.count > 0) {
        engine_nap(engine_rest_after(0));
        engine_transport_advance(transport);
    }
}

void engine_transport_close(engine_transport *transport) {
    free(transport->requests.items);
    free(transport->outgoings.items);
    free(transport->ended.items);
    free(transport->to_itself.items);
    free(transport);
}

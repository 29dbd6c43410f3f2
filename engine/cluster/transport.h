// Messages between ranks during the search, of any length. Nothing here blocks. For the main thread alone.
#pragma once

#include "engine/cluster/world.h"

typedef enum {
    ENGINE_CONTROL, // the scheduler's; termination detection counts the messages of all other channels
    ENGINE_NETS,
    ENGINE_NOTES,
    ENGINE_LETTERS, // between workers
    // A message on these stays pending until its receiver takes it, which is how a slow reader slows the search.
    ENGINE_CANDIDATES,     // answers, to the rank that knows whether they are new
    ENGINE_FAR_CANDIDATES, // the same, to a rank that is nearer to that one
    ENGINE_RESULTS,        // new answers, up the tree of roots
    ENGINE_SAVED,          // bundles for a checkpoint, likewise
    ENGINE_CHANNEL_COUNT
} engine_channel;

typedef struct {
    engine_channel channel;
    uint32_t from;
    netfmt_buffer content; // the receiver frees it
} engine_letter;

typedef struct {
    uint64_t sent, received; // messages
    uint64_t bytes_sent;
    uint64_t pending, pending_bytes;
} engine_traffic;

typedef struct engine_transport engine_transport;

engine_transport *engine_transport_open(const engine_world *world);
// All ranks together, after their last send: discards what is still on its way, as MPI requires.
void engine_transport_drain(engine_transport *transport);
void engine_transport_close(engine_transport *transport);

// Takes the content, and leaves the buffer empty. A rank may send control messages to itself.
void engine_transport_send(engine_transport *transport, uint32_t to, engine_channel channel, netfmt_buffer *content);
// `open` has the bit of each channel on which the caller has room. False if no whole message has come.
bool engine_transport_receive(engine_transport *transport, uint32_t open, engine_letter *letter);
// Notes the sends that have ended. True if anything but control moved since the last call.
bool engine_transport_advance(engine_transport *transport);

// Whether a message to itself waits; whether one from another rank has partly arrived.
bool engine_transport_has_own_mail(const engine_transport *transport);
bool engine_transport_is_arriving(const engine_transport *transport);
const engine_traffic *engine_transport_traffic(const engine_transport *transport, engine_channel channel);
// The other ranks with which it has exchanged control messages.
uint32_t engine_transport_control_peers(const engine_transport *transport);

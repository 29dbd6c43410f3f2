// Messages between ranks during the search, of any length. Nothing here blocks. For the main thread alone.
#pragma once

#include "engine/cluster/world.h"

typedef enum {
    ENGINE_CONTROL, // the scheduler's; the census counts the messages of all other channels
    ENGINE_NETS,
    ENGINE_NOTES,
    ENGINE_FORKS, // letters between workers
    // A message on these stays pending until its receiver takes it, which is how a slow reader slows the search.
    ENGINE_CANDIDATES, // answers, to the rank that knows whether they are new
    ENGINE_RESULTS,    // new answers, up the tree of roots
    ENGINE_SAVED,      // bundles for a checkpoint, likewise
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

typedef struct engine_post engine_post;

engine_post *engine_post_open(const engine_world *world);
// All ranks together, after their last send: discards what is still on its way, as MPI requires.
void engine_post_drain(engine_post *post);
void engine_post_close(engine_post *post);

// Takes the content, and leaves the buffer empty. A rank may send control messages to itself.
void engine_post_send(engine_post *post, uint32_t to, engine_channel channel, netfmt_buffer *content);
// `open` has the bit of each channel on which the caller has room. False if no whole message has come.
bool engine_post_receive(engine_post *post, uint32_t open, engine_letter *letter);
// Notes the sends that have ended. True if anything but control moved since the last call.
bool engine_post_advance(engine_post *post);

// Whether a message to itself waits; whether one from another rank has partly arrived.
bool engine_post_has_own_mail(const engine_post *post);
bool engine_post_is_arriving(const engine_post *post);
const engine_traffic *engine_post_traffic(const engine_post *post, engine_channel channel);
// The other ranks with which it has exchanged control messages.
uint32_t engine_post_control_peers(const engine_post *post);

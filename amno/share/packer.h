// What the parts of the packer share: pack.c for frames and bindings, pack_waiting.c, and pack_large.c.
#pragma once

#include "amno/share/pack.h"

typedef struct {
    const amno_value *received; // the points that stand for what the group before it returns
    uint64_t size;              // its elements, and those of the groups after it
    uint32_t received_count;
    bool is_frame; // it has a template, and no such points: the values are yielded to it
} amno_group;

typedef struct amno_large_packer amno_large_packer;

typedef struct {
    amno_machine *machine;
    amno_large_packer *large; // or NULL
    amno_encoder encoder;
    amno_hash_map boxes;
    netfmt_buffer records;
    size_t drain_at;             // this many bytes of a large bundle go to its sink
    netfmt_arena scratch;        // instances of maps
    amno_hash_map frames;        // to the number of the group
    amno_hash_map fork_messages; // from a goal whose fork is back, to its entry
    uint64_t template_count;
    NETFMT_VECTOR(amno_group) groups;
    amno_values chain, goals;
    // The waiters written so far, in the order of their cells: each one's place in its page of the heap, and for each
    // page how many lie before it.
    NETFMT_VECTOR(uint16_t) waiters;
    NETFMT_VECTOR(size_t) waiter_pages;
    amno_value last_waiter;
    uint64_t waiting;                  // how many of them still wait
    uint64_t cells;                    // about what unpacking the elements will take
    uint64_t other_bytes;              // the same, off the heap
    amno_value long_agenda;            // the last that was written as a long group
    uint64_t long_size;                // of its elements
    const amno_search_state *searches; // the next to write; NULL if they begin again
    uint32_t first_call;
    bool too_long;
} amno_packer;

void amno_begin_packing(amno_packer *pack, amno_machine *machine, size_t most_bytes);
void amno_end_packing(amno_packer *pack);

static inline void amno_pack_value(amno_packer *pack, amno_value value) {
    if (!pack->too_long)
        pack->too_long = amno_encode(pack->machine, &pack->encoder, value, &pack->records) != AMNO_ENCODED;
}

void amno_pack_element(amno_packer *pack, amno_value goal);
// These return the number of the group that stands for the frame.
uint64_t amno_pack_frame(amno_packer *pack, amno_value frame, uint64_t parent);
uint64_t amno_pack_by_template(amno_packer *pack, const amno_net *map, const amno_value *slots, uint64_t parent);

// The same for a frame and all that follow it, in a small bundle.
uint64_t amno_pack_chain(amno_packer *pack, amno_value frame);
uint64_t amno_pack_memo_frame(amno_packer *pack, amno_value frame, uint64_t parent);

static inline void amno_pack_parent(amno_packer *pack, uint64_t parent) {
    netfmt_put_unsigned(&pack->records, pack->large ? 0 : parent);
}

uint64_t amno_pack_root(amno_packer *pack);
uint64_t amno_pack_search_frame(amno_packer *pack, amno_value frame, uint64_t parent);
void amno_pack_search(amno_packer *pack, const amno_search_state *search);

// The AMNO_RECORD_MEMO that a machine with an evaluation saves.
netfmt_buffer amno_pack_memo(amno_machine *machine);

// Writes as many nets as fit, appends the bundle, and ends the packing. Returns their number.
size_t amno_finish_small_bundle(amno_packer *pack, amno_net_list nets, netfmt_buffer *out);

// Takes the heap back to the time of a net. amno_pack_nets brings it to the present again.
void amno_rewind(amno_machine *machine, size_t trail);
// Writes as many as fit, and leaves only whole nets in `records`.
amno_bundle_summary amno_pack_nets(amno_packer *pack, amno_net_list nets);
void amno_put_summary(netfmt_buffer *out, amno_bundle_summary summary);

// Notes a change to the heap between two nets, which may be that of a waiter that woke.
void amno_pack_retirement(amno_packer *pack, const amno_value *cell);
// Writes the waiters that are new since the last net.
void amno_pack_waiters(amno_packer *pack);
// For the last net: the waiters whose turn has come, although Normalize has not yet done them.
void amno_pack_woken(amno_packer *pack);

// Whether the heap is so large that tables of its terms and frames would matter beside it.
bool amno_is_large(const amno_machine *machine);
void amno_pack_large(amno_machine *machine, amno_net_list nets, amno_sink sink);
// Returns the net's size.
uint64_t amno_pack_large_net(amno_packer *pack, amno_value frame);
void amno_drain(amno_packer *pack);

static inline void amno_drain_if_full(amno_packer *pack) {
    if (AMNO_UNLIKELY(pack->records.count >= pack->drain_at)) amno_drain(pack);
}

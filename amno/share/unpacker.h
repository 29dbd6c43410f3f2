// What the parts of the unpacker share: unpack.c for frames and bindings, and unpack_memo.c.
#pragma once

#include "amno/share/pack.h"

typedef struct {
    amno_machine *machine;
    amno_decoder decoder;
    amno_values groups;
    NETFMT_VECTOR(const amno_instruction *) templates;
    amno_values bound;   // what points were bound to, if that may close a cycle
    amno_value joined;   // the goal whose fork this is, or zero
    amno_value unforked; // the goals of the last group, from `place` on
    uint64_t place;
    amno_values waiters;
    amno_value woken;      // goals for the next net
    amno_value long_goals; // of the last long group

    bool is_large, has_bound_cells; // the second only if that may close a cycle
    amno_value current;             // the frame of a large bundle's current group
    const uint8_t *released;        // its memory has been given back up to here; NULL if that is not allowed

    bool has_memo;
    size_t generators; // whose barriers have come
    bool owes_search;  // the last net is a barrier
    // Of the innermost search, unless that is a generator: the operation that it searches, the frame under its barrier,
    // and the newest waiting element then.
    uint32_t searched;
    amno_value again, newest_blocked;
} amno_unpacker;

amno_unpacker amno_new_unpacker(amno_machine *machine, netfmt_bytes bundle, amno_value joined);
void amno_free_unpacker(amno_unpacker *unpack);

void amno_unpack_record(amno_unpacker *unpack, amno_record record);
amno_value amno_unpack_goal(amno_unpacker *unpack);
// Reads the number of a group.
amno_value amno_unpack_parent(amno_unpacker *unpack);
// How many results it takes.
uint32_t amno_received_by(amno_value frame);

// These return the frame of a new group.
amno_value amno_unpack_scan(amno_unpacker *unpack);
amno_value amno_unpack_keep(amno_unpacker *unpack);
amno_value amno_unpack_generator(amno_unpacker *unpack);
amno_value amno_unpack_search_frame(amno_unpacker *unpack, amno_record record);

void amno_unpack_search(amno_unpacker *unpack);
void amno_unpack_memo(amno_unpacker *unpack);
// For a malformed bundle that had that record, once its searches have been abandoned.
void amno_forget_unpacked_calls(amno_unpacker *unpack);
// Of a bundle that is consumed. `context` is the unpacker.
void amno_release_read_bytes(void *context);

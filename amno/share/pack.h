// Bundles of packed nets. Checkpoints store them, so the format can only gain new records and kinds of element.
//
// A bundle is its summary and then records, each led by an amno_record. Its nets go from the oldest to the newest, and
// each says only how it differs from the one before, so a deep stack of alternatives packs in linear space. Values are
// the tokens of netfmt/token.h; points, compounds and templates are numbered through the whole bundle, and groups
// from 1. A group returns as many values as the one that follows it receives.
//
// A waiting element is in every net from its AMNO_RECORD_WAIT to its AMNO_RECORD_RETIRE, and is named by how many have
// been given since. It sleeps through the bindings between these two.
//
// A large bundle begins with AMNO_RECORD_BLOCK. Its groups have no numbers, and 0 names the current one: the last that
// was given, or that AMNO_RECORD_BACK went back to.
#pragma once

#include "amno/codec/coder.h"
#include "amno/codec/element.h"

typedef enum {
    AMNO_RECORD_QUERY, // a group: the query's points, which make an answer when all else is done
    AMNO_RECORD_GROUP, // the group that follows this one, a count, and the elements that remain of one rule, in order
    AMNO_RECORD_BIND,  // a point's number, and the value that it has in the nets from here on
    AMNO_RECORD_NET,   // the group that it starts with
    AMNO_RECORD_FORK,  // a group, in place of the query's: a count, and the outputs of a forked element
    AMNO_RECORD_FORK_MESSAGE, // the place of an element in the last group, and as bytes how far its fork got; see
                              // fork.h
    AMNO_RECORD_TEMPLATE,     // as bytes; see frame_template.h
    AMNO_RECORD_FRAME,        // a group: the one that follows it, a template, and that template's values
    AMNO_RECORD_YIELD,        // a group: the frame that follows it, and the values that that receives
    AMNO_RECORD_WAIT,         // an element, a count, and the terms that it waits for, as in amno_restore_waiter
    AMNO_RECORD_RETIRE,       // a waiting element
    AMNO_RECORD_WAKE,         // the same, but the next net has to normalize it
    AMNO_RECORD_BLOCK,        // about the cells, trail entries and other bytes that it unpacks to; see term_block.h
    AMNO_RECORD_BIND_CELL,    // a point of the block, and its value from here on
    AMNO_RECORD_BACK,         // how many groups to go back, each time to the one that follows
    AMNO_RECORD_FORGET,       // points and compounds are numbered from 0 again
    // As AMNO_RECORD_GROUP, and then 0; or 1 plus a place in the last of these, whose elements from there on it has
    // too.
    AMNO_RECORD_LONG_GROUP,
    AMNO_RECORD_SCAN,         // a group: the one that follows it, a width, targets, and the rows that remain
    AMNO_RECORD_MEMO,         // as bytes: tables and the calls under way; see pack_memo.c
    AMNO_RECORD_KEEP,         // a group, in place of the query's: the place of the open call that gets the answer
    AMNO_RECORD_GENERATOR,    // a group: the one that follows it. Its net is the next generator's barrier
    AMNO_RECORD_CONSUMER,     // an open call, a group, targets, and waiting elements, each after a 1, up to a 0
    AMNO_RECORD_ROOT,         // a group, in place of the query's, under the barrier of a share or the goal of a part
    AMNO_RECORD_INNER_END,    // a group: the one that would begin the search. Its net is that search's barrier
    AMNO_RECORD_INNER_ANSWER, // a group: the same one, and the element that is searched
    AMNO_RECORD_SEARCH,       // see pack_search.c
    AMNO_RECORD_COUNT,
} amno_record;

// How many nets the machine has outside inner searches: choices[1] and those after it, and last `*newest`.
// An inner search counts as the net that would begin it again.
size_t amno_outer_nets(const amno_machine *machine, amno_choice *newest);

// Whether the machine may give an inner search to others, and park until that is done.
bool amno_may_wait_for_others(const amno_machine *machine);

// Oldest first. The last is apart, since the current net is no choice.
typedef struct {
    const amno_choice *older;
    amno_choice last;
    size_t count;
    const netfmt_buffer *memo;         // for an AMNO_RECORD_MEMO, whose generators are among the nets; or NULL
    const amno_search_state *searches; // one for each barrier among the nets; or NULL, if those are to begin again
    uint32_t first_call;               // the open call that is the first of the bundle
} amno_net_list;

static inline amno_choice amno_net_at(amno_net_list nets, size_t place) {
    return place + 1 < nets.count ? nets.older[place] : nets.last;
}

// Appends a bundle of as many of the nets, oldest first, as fit in about `most_bytes`, and returns their number.
size_t amno_pack(amno_machine *machine, const amno_choice *nets, size_t count, size_t most_bytes, netfmt_buffer *out);

// The same for nets of one inner search, of which the first is its barrier. They leave behind what is under that.
size_t amno_pack_apart(amno_machine *machine, amno_net_list nets, size_t most_bytes, netfmt_buffer *out);
// The AMNO_RECORD_MEMO for that, if the search is a generator: its call, as a partial one; or for a part, all from its
// own on with their consumers. None has answers. It is empty if it does not fit.
netfmt_buffer amno_pack_calls_apart(amno_machine *machine, size_t generator, size_t most_bytes, bool is_part);
// Appends a bundle of one net, which has this goal alone.
void amno_pack_goal_apart(amno_machine *machine, amno_value goal, netfmt_buffer *out);

// As amno_pack for all the machine's outer nets, or else for none. False if they do not fit.
bool amno_pack_all(amno_machine *machine, size_t most_bytes, netfmt_buffer *out);
// Writes all nets and inner searches, whatever their size, in little memory.
void amno_stream_all(amno_machine *machine, amno_sink sink);
// Appends the bundle that begins a fork of the goal, unless the result says otherwise.
amno_encoding amno_pack_fork(amno_machine *machine, amno_value goal, size_t most_bytes, netfmt_buffer *out);

// Makes the bundle's nets the choices of a machine that has none. One that is malformed is reported as an error.
void amno_unpack(amno_machine *machine, netfmt_bytes bundle);
// The same, but it gives a large bundle's memory back as it reads, and frees it.
void amno_consume(amno_machine *machine, netfmt_buffer bundle);
// Likewise adds the nets of a fork of the goal to the choices. Each gives the goal its outputs, and goes on with the
// machine's frame.
void amno_unpack_result(amno_machine *machine, netfmt_bytes bundle, amno_value goal);
// A record of what all those nets have as outputs, or AMNO_NIL.
amno_value amno_unpack_outputs(amno_machine *machine, netfmt_bytes bundle, amno_value goal);

// The room that these two need. An output takes most: beside its value, an equality in a list.
static inline size_t amno_cells_for_result(netfmt_bytes bundle) {
    return (AMNO_CELLS_FOR_A_BYTE + AMNO_GOAL_POINTS + 4) * bundle.length;
}

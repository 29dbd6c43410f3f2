// One part of a partitioned fixpoint: the rows whose hash falls to it, in a machine of its own. Part n lives at
// station n.
//
// The machine that began the fixpoint leads it in rounds; see search/rounds.h. In each, a part merges the batches of
// the round before, derives what follows from its new rows, sends that on in batches, and reports. The letters hold,
// after the name and the part's number:
//
//   PART           its state, and a bundle
//   ORDER          the round, the station to report to, how many batches to merge, and an amno_order
//   BATCH          the round, how many of the bytes are of rows that have been dealt with already, and the rows
//   END            nothing, to drop the part; or how many answers each call has in all parts
//   FINISHED_PART  in a checkpoint; see partition/finished.h, as for FETCH
#pragma once

#include "amno/core/station.h"

enum { AMNO_MOST_PARTS = 1 << 10, AMNO_MOST_PARTITIONED_CALLS = 64 };

// What the leader asks of one round.
typedef struct {
    double bound; // Least and Greatest: the worst rank that may be passed on
    // Closure and Distance: the steps to the rows that are being expanded, and to those that are merged in this round.
    uint64_t tier, steps;
    bool expands; // the part may take the steps of all the rows that it has now
    bool recalls; // it is to send all its rows
} amno_round_order;

// Where the answers of a Memo, a Least or a Greatest lie.
typedef struct {
    uint64_t name;
    uint32_t part_count;
    uint32_t column; // that decides on a row's part; NETFMT_NONE if all that tell rows apart do
    uint64_t heavy;  // a bit for each 64th of that column's hashes, whose rows go by all columns after all
} amno_layout;

// Checkpoints store these.
typedef enum { AMNO_WAITING, AMNO_MERGING, AMNO_WORKING, AMNO_PHASE_COUNT } amno_phase;

typedef struct amno_part {
    amno_layout layout;
    uint32_t number;
    uint32_t calls; // the first of its machine's open calls; zero for a Closure or a Distance

    // These may come before the part itself does.
    netfmt_buffer order, ending; // the newest of each
    amno_mail batches, requests;

    amno_machine *machine;
    netfmt_buffer letter; // the one that brought it, until it is unpacked
    struct amno_visited_set *visited;
    struct amno_finished_part *finished;
    bool is_over;

    amno_phase phase;
    uint64_t round, owed; // the second in batches
    amno_round_order orders;
    netfmt_buffer *outboxes; // of rows, for each part
    bool is_due, is_idle;    // the round should end; and there is no more to do in it
    bool is_spoiled;         // it has met what only one machine can do, and has dropped its nets
    // Of this round.
    uint64_t began, bytes_out; // the first in substitutions
    double least_sent;         // rank
} amno_part;

static inline uint32_t amno_part_for(uint32_t part_count, uint64_t hash) {
    return (uint32_t)((hash >> 32) * part_count >> 32);
}

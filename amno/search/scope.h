// A scope is an inner search that has given work away. Each piece is a *share*, which runs under a copy of the search,
// may be split again, and returns its partial result to the scope's home at some station.
//
// The owner and each share hold a weight, 2 to the power of minus a number, which a split halves. So the search is
// whole when the weights that have returned, and the owner's, make 1. The letters hold, after the name
// and, but for the last, the number of the home's station:
//
//   JOIN    the station of the owner or a share, which wants to hear a verdict
//   AWAIT   the station and the weight of the owner, which has no more to do
//   RETURN  0, or 1 plus the station that joined; a count and weights; a verdict; and partial results, each as bytes
//   REPLY   a verdict, and partial results
#pragma once

#include "amno/core/station.h"

// Checkpoints store these.
typedef enum {
    AMNO_NO_VERDICT,
    AMNO_WHOLE,     // all shares have returned
    AMNO_ANSWERED,  // a share of a Not or an Any has an answer, which is the only result
    AMNO_SPOILED,   // a share was given up, so the owner must begin again alone
    AMNO_CANCELLED, // the owner wants no more
    AMNO_VERDICT_COUNT,
} amno_verdict;

typedef struct amno_scope {
    amno_listener listener;
    uint64_t home, weight;
    uint64_t joins_at; // in substitutions; zero once it has joined
    bool is_share;
    bool is_speculative; // a share that one worker might never have reached
    bool has_asked;      // with an AWAIT
} amno_scope;

// Joins the home, now or once it has lasted. Of the listener, `fields` has only the name.
amno_scope *amno_join_scope(amno_machine *machine, amno_scope fields);
// After each slice.
void amno_join_if_due(amno_machine *machine, bool is_parked);
// Returns its weight, and frees it. `result` may be NULL.
void amno_leave_scope(amno_scope *scope, amno_verdict verdict, const netfmt_buffer *result);

// Leaves `results` at the first of them.
amno_verdict amno_verdict_on(const amno_scope *scope, netfmt_reader *results);
void amno_await_scope(amno_scope *scope);

// Without the listener's mail. The second joins the home, and gives NULL if the scope is malformed.
void amno_put_scope(const amno_scope *scope, netfmt_buffer *out);
amno_scope *amno_get_scope(amno_machine *machine, netfmt_reader *reader);

// At the home. `reader` is just after the name.
void amno_receive_at_home(amno_station *station, amno_letter_kind kind, uint64_t name, netfmt_reader *reader);
void amno_stream_homes(const amno_station *station, amno_sink sink);
void amno_free_homes(amno_station *station);

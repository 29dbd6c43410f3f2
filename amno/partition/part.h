// Running a part of a fixpoint, round by round; see core/part.h. What differs between the kinds of fixpoint is in
// memo_parts.c and closure_parts.c.
//
// A report holds the part's number; whether it is idle, and spoiled; its work, its bytes sent and its memory; a count
// and the parts that it has sent a batch; and unless it is spoiled, what its kind adds.
#pragma once

#include "amno/search/rounds.h"

typedef struct {
    // Finds its rows in a machine that has just been unpacked. False if they are not there.
    bool (*adopt)(amno_machine *machine, amno_part *part);
    // The first `old_bytes` are of rows that need no more work. It may collect.
    void (*merge)(amno_machine *machine, amno_part *part, netfmt_reader *rows, size_t old_bytes);
    void (*begin_round)(amno_machine *machine, amno_part *part);
    // Brings `is_idle` and `is_spoiled` up to date, and returns the part's memory.
    uint64_t (*end_round)(amno_machine *machine, amno_part *part, netfmt_buffer *report);
} amno_part_kind;

extern const amno_part_kind amno_memo_part, amno_closure_part;

// At the start of each slice.
void amno_look_after_part(amno_machine *machine);
// Where it could merge a batch. True if it is to work; otherwise it is parked, or has more to merge.
bool amno_tend_part(amno_machine *machine);

// It takes the letter, of which `reader` has read the kind and the name. False if that is malformed.
bool amno_receive_at_part(amno_station *station, amno_letter_kind kind, uint64_t name, netfmt_reader *reader,
                          netfmt_buffer letter);

// The rows that a leader gives each part, those that need no more work first.
typedef struct {
    netfmt_buffer rows;
    size_t old_bytes;
} amno_hand;

// Sends each part the bundle and its hand, and frees the hands. `calls` is zero for a Closure or a Distance.
amno_rounds *amno_deal(amno_machine *machine, amno_layout layout, uint32_t calls, netfmt_bytes bundle,
                       amno_hand *hands);

typedef struct {
    bool is_idle, has_sent, is_spoiled;
    bool is_in_vain; // one machine would have been much faster, and has room for it all
} amno_round_outcome;

// Sets what each part owes in the next round, and leaves a reader for each report at what its kind has added.
amno_round_outcome amno_read_reports(amno_rounds *rounds, netfmt_reader *reports);

// These write what amno_stream and amno_stream_station have of parts.
void amno_stream_part(amno_machine *machine, amno_sink sink);
void amno_stream_part_letters(amno_station *station, amno_sink sink);
void amno_free_parts(amno_station *station);

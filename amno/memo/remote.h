// Calls whose answers lie in parts: sending a row to its part, and asking for those of a complete call.
//
// An AMNO_FETCH gives its second point, a list of targets, each row of one part from some place on. Its first is a list
// of the numbers below.
#pragma once

#include "amno/core/part.h"
#include "amno/memo/evaluation.h"
#include "amno/memo/intern.h"

enum {
    AMNO_FETCH_NAME,
    AMNO_FETCH_CALL,
    AMNO_FETCH_PART,
    AMNO_FETCH_FROM,   // 0 at first, and then as the part says
    AMNO_FETCH_SUMMED, // 0; or 1 plus a column, if one row with the sum of that may stand for many
    AMNO_FETCH_NUMBERS,
};

// Where a complete call's answers are. The amno_rows that holds it has no rows.
typedef struct amno_remote {
    amno_layout layout;
    uint32_t call; // among those of the parts
    uint64_t count;
    _Atomic uint64_t spent; // on fetches from this process, in rows
    _Atomic bool is_gathering;
    amno_rows *_Atomic gathered; // a copy of them all, once that has become cheaper
} amno_remote;

enum { AMNO_HEAVY_CLASSES = 64 };

static inline uint64_t amno_hash_for_layout(amno_value interned) {
    return amno_mix(1, amno_lasting_hash(interned));
}

uint32_t amno_part_of_row(const amno_layout *layout, const amno_value *row, uint32_t key_width);

// For an open call of the machine's part. True if the row belongs elsewhere, and has gone into a batch. Its key is
// interned, and the rest is known.
bool amno_route_row(amno_machine *machine, uint32_t place, const amno_value *row);
// Drops the part's nets, and lets the leader know. For a routine.
const amno_instruction *amno_spoil_part(amno_machine *machine);

// Makes these the answers of a call, unless it is complete.
void amno_complete_remotely(amno_machine *machine, amno_memo_table *table, amno_call *call, amno_layout layout,
                            uint32_t number, uint64_t count);

// As amno_give_rows.
const amno_instruction *amno_give_remote_rows(amno_machine *machine, const amno_rows *rows, amno_value targets);

// Leaves a choice of an AMNO_FETCH, in a few cells.
void amno_push_fetch(amno_machine *machine, const int64_t *numbers, amno_value targets);
// The caller adds the columns that must have some value; see partition/finished.h.
netfmt_buffer amno_begin_fetch(const amno_station *station, const int64_t *numbers, uint64_t reply_name);

// A copy of all the parts' rows that is being made for this process.
typedef struct amno_gathering {
    uint64_t name; // of its replies
    amno_remote *remote;
    amno_rows *rows;
    uint32_t part;
} amno_gathering;

// Begins one, unless that has been done. False if there is no room for it.
bool amno_gather_rows(amno_machine *machine, const amno_rows *rows);
void amno_ask_for_next_piece(amno_station *station, const amno_gathering *gathering, uint64_t from);
// A probe cannot fetch. If the one for the mistyped goal needed to, the rows are gathered and the goal is tried again.
bool amno_waits_for_missed_rows(amno_machine *machine);

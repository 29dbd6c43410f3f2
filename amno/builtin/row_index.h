// FindRule for tables: rows are data, found through a hash index on whichever columns a call knows.
#pragma once

#include "amno/core/machine.h"

// The registers hold the direction's parameters, the span of rows that remain, and, unless this is the `first` row
// sought, the place in the index. Takes the next row that fits, leaves a choice headed by `retry` if there is another,
// and puts the results in registers. False if there is none. It takes a frame of the slack.
bool amno_take_row(amno_machine *machine, const amno_direction *direction, const amno_instruction *retry, bool first);

// How many rows unify with these values, counting no further than `enough`. AMNO_ABSENT fits any cell.
uint64_t amno_count_rows(amno_machine *machine, uint32_t operation, const amno_value *values, uint64_t enough);

// Whether no two rows agree in the columns that the direction knows. A large table is not searched for the answer.
bool amno_picks_one_row(const amno_program *program, const amno_direction *direction);

// For a caller that knows its next calls, to have their rows in the cache by then.
enum { AMNO_STEPS_AHEAD = 9 };

typedef struct {
    uint32_t table;   // an operation
    uint64_t columns; // zero if there is nothing to fetch
    uint32_t hashes[AMNO_STEPS_AHEAD];
} amno_lookahead;

// The table, if any, in which a call of this relation looks its inputs up.
amno_lookahead amno_lookahead_for(const amno_program *program, uint32_t operation);
// Before each call, with the inputs of the call AMNO_STEPS_AHEAD later.
void amno_look_ahead(amno_program *program, amno_lookahead *ahead, const amno_value *key);

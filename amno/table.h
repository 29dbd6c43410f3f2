// FindRule for tables: rows are data, found through a hash index on whichever columns a call knows.
#pragma once

#include "amno/machine.h"

// The registers hold the direction's parameters, the span of rows that remain, and, unless this is the `first` row
// sought, the index in use. Takes the next row that fits, leaves a choice headed by `retry` if there is another, and
// puts the results in registers. False if there is none. It takes a frame of the slack.
bool amno_take_row(amno_machine *machine, const amno_direction *direction, const amno_instruction *retry, bool first);

// How many rows unify with these values, counting no further than `enough`. AMNO_ABSENT fits any cell.
uint64_t amno_count_rows(amno_machine *machine, uint32_t operation, const amno_value *values, uint64_t enough);

// Whether no two rows agree in the columns that the direction knows. A large table is not searched for the answer.
bool amno_picks_one_row(const amno_program *program, const amno_direction *direction);

void amno_free_indexes(amno_relation *relation);

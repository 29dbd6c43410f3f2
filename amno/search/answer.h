// What becomes of a net that has nothing left to begin.
#pragma once

#include "amno/core/machine.h"

// The machine's frame is the query's. Reports an answer, or an undecided net, and fails.
void amno_take_answer(amno_machine *machine);

// Fails the current net, and reports that it is undecided because of the element at this position: to the inner search
// that it is part of, or else to the machine's owner.
void amno_report_undecided(amno_machine *machine, amno_value position);

// Writes the values of a record, with their difference edges, to `events.answer`. False if they are too long.
bool amno_encode_values(amno_machine *machine, amno_value record);

// A difference edge takes most: a goal and two lists for three bytes.
enum { AMNO_CELLS_FOR_AN_OPEN_BYTE = 8 };

// Reads that, and adds its edges to the list `goals`. False if it is malformed.
bool amno_decode_values(amno_machine *machine, netfmt_bytes bytes, amno_value *values, uint32_t count,
                        amno_value *goals);

// The parts of a complete fixpoint stay at their stations, which answer for them.
//
//   FETCH          the station and the name to reply to; the call; AMNO_FETCH_FROM; AMNO_FETCH_SUMMED; and each column
//                  that must have some value, with that value
//   its REPLY      where to go on from, or 0; and rows
//   FINISHED_PART  the layout, a count of calls, and for each its table, key and number of answers in all parts, and a
//                  count and rows
#pragma once

#include "amno/core/part.h"

// Takes the part's answers from its machine. `counts` has those of all parts.
void amno_finish_part(amno_machine *machine, amno_part *part, netfmt_reader *counts);
void amno_answer_fetch(amno_station *station, const amno_part *part, const netfmt_buffer *letter);
// True if the reply was to one of the station's gatherings. `reader` is just after the name.
bool amno_gather_piece(amno_station *station, uint64_t name, netfmt_reader *reader);

void amno_stream_finished_part(amno_station *station, const amno_part *part, amno_sink sink);
// False if it is malformed.
bool amno_restore_finished_part(amno_station *station, amno_part *part, netfmt_reader *reader);
void amno_free_finished_part(struct amno_finished_part *finished);
void amno_free_gatherings(amno_station *station);

// Subsumption: the calls that are more general than a given one.
#pragma once

#include "amno/memo/evaluation.h"

// A call that covers another, and where its answers are.
typedef struct {
    amno_memo_table *table; // NULL if there is none
    amno_value state;       // if it is complete
    uint32_t place;         // among the open calls, or NETFMT_NONE if it is complete
} amno_cover;

// For a call of `table` with these points, of which the known are interned. It prefers a complete call, and gives no
// undecided one, nor an open one before the place `floor`.
amno_cover amno_find_cover(amno_machine *machine, const amno_memo_table *table, const amno_value *points,
                           uint32_t floor);

// The targets (see scan.h) that give a call with these points, AMNO_ABSENT for a result, the rows of the table.
amno_value amno_targets_for(amno_machine *machine, const amno_memo_table *table, const amno_value *points);

// Fills in the first `span` points of a call, with new unbound ones. The heap has amno_cells_for_call of room.
void amno_points_of_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call,
                         amno_value *points);
size_t amno_cells_for_call(const amno_memo_table *table, const amno_call *call);

// As in `Path(1)=x1`. The heap has the same room.
void amno_put_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call, const amno_value *group,
                   netfmt_buffer *out);

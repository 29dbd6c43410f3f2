// What becomes of a net that has reached the end of its generator: an answer of the open call.
#pragma once

#include "amno/memo/evaluation.h"

// The slots of an AMNO_FRAME_KEEP: the place of an open call, and how many results the frame receives. It has no
// parent.
enum { AMNO_KEEP_CALL, AMNO_KEEP_RESULTS, AMNO_KEEP_SLOTS };

amno_value amno_new_keep_frame(amno_machine *machine, uint32_t place, uint32_t results);

// Makes the next row an answer with unbound points.
void amno_fill_open_answer(amno_machine *machine, amno_rows *answers, netfmt_bytes bytes);
// For a Count or a Total: the registers hold an interned group, and what to add. False if that is no such number.
bool amno_add_to_group(amno_machine *machine, const amno_open_call *open);

// The call, if the machine's frame would only count such rows, or add up the column that this sets. Otherwise NULL.
const amno_open_call *amno_folding_call(const amno_machine *machine, const amno_row_list *list, amno_value targets,
                                        uint32_t *column);
void amno_count_more(amno_machine *machine, const amno_open_call *open, uint64_t count);
// If the machine's frame would only count or add up these complete rows, does so at once, and returns true.
bool amno_fold_rows(amno_machine *machine, const amno_row_list *list, amno_value targets);

// Turns what an open call has gathered into its answers.
void amno_finish_answers(amno_machine *machine, amno_open_call *open);

// What a call of this table gives if its relation has no answer; AMNO_ABSENT for nothing.
static inline amno_value amno_default_of(const amno_memo_table *table) {
    if (table->kind == NETFMT_COUNT || table->kind == NETFMT_TOTAL) return amno_small(0);
    return table->kind == NETFMT_SET || table->kind == NETFMT_BAG ? AMNO_NIL : AMNO_ABSENT;
}

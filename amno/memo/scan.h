// Giving rows to a net.
//
// `targets` says what becomes of each column. It is a record with AMNO_ABSENT for a result, which goes to the next
// register, and otherwise with a value that the cell must unify with; or AMNO_NIL if all are results. A known value
// among the columns that tell rows apart is interned.
#pragma once

#include "amno/memo/evaluation.h"

// The slots of an AMNO_FRAME_SCAN, which is a choice of the rows that remain.
enum {
    AMNO_SCAN_LIST,
    AMNO_SCAN_CHAINS, // or zero, for all rows in their order
    AMNO_SCAN_AT,
    AMNO_SCAN_END,
    AMNO_SCAN_TARGETS,
    AMNO_SCAN_OWNER, // the box that holds the rows, unless a table does
    AMNO_SCAN_SLOTS,
};

static inline amno_value amno_target_at(amno_value targets, uint32_t column) {
    return targets == AMNO_NIL ? AMNO_ABSENT : amno_children(targets)[column];
}

// Lists in `columns` those of the first `key_width` whose target is known.
void amno_find_sought_columns(amno_value targets, uint32_t key_width, amno_numbers *columns);

// These are for routines, and return what those do. The machine's frame is to follow.

// It may collect. `goals` are begun after the row has been given.
const amno_instruction *amno_give_row(amno_machine *machine, const amno_row_list *list, uint32_t row,
                                      amno_value targets, amno_value goals);
// Gives the first `count` rows in turn. The list must last for as long as the choice may.
const amno_instruction *amno_give_rows(amno_machine *machine, const amno_row_list *list, uint32_t count,
                                       amno_value targets);

// A frame that gives rows in their order. It takes a few cells of the slack.
amno_value amno_new_scan(amno_machine *machine, amno_value parent, const amno_row_list *list, uint32_t count,
                         amno_value targets);
// An empty set in a box that the collector owns, and a scan of it.
amno_rows *amno_new_boxed_rows(amno_machine *machine, uint32_t width, amno_value *box);
amno_value amno_new_boxed_scan(amno_machine *machine, amno_value parent, amno_value box, amno_value targets);

// For the packer: the next row of a scan from `*at` on, or NULL.
const amno_value *amno_next_scanned(amno_value frame, uint32_t *at);

// A frame that returns the first `count` registers to the machine's frame.
void amno_save_results(amno_machine *machine, uint32_t count);

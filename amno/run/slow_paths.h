// What instructions do in their rarer cases. Those that return an instruction give the next one, or NULL to backtrack.
#pragma once

#include "amno/operations/normalize.h"

// SAME, DIFFERENT and DIFFERENT_WORD, on any values. An edge that is open, and has no escape, is left to wait.
const amno_instruction *amno_decide_slowly(amno_machine *machine, const amno_instruction *code, amno_value left,
                                           amno_value right);
// LESS and its kin, on any bound values. This and the next leave errors and warnings to the stepper.
const amno_instruction *amno_compare_slowly(amno_machine *machine, const amno_instruction *code, amno_value left,
                                            amno_value right);
// The site's system relation, on any bound values.
const amno_instruction *amno_compute_slowly(amno_machine *machine, const amno_instruction *code, amno_value left,
                                            amno_value right);
// The same for BUILTIN, which may take cells of the heap.
const amno_instruction *amno_call_builtin(amno_machine *machine, const amno_instruction *code);

// RANGE, for any integers and any mode of its output.
bool amno_take_member(amno_machine *machine, const amno_instruction *code);
bool amno_has_row(amno_machine *machine, const amno_instruction *code);
bool amno_is_as_expected(amno_machine *machine, const amno_instruction *code);

// Drops the choices that were made since the point was, unless an element has been left waiting since.
void amno_cut_choices(amno_machine *machine, amno_value point);
// RECALL and KEEP.
bool amno_recall_outputs(amno_machine *machine, const amno_instruction *code);
void amno_offer_outputs(amno_machine *machine, const amno_instruction *code);

// Whether an answer needs nothing but to be counted.
static inline bool amno_only_counts(const amno_machine *machine) {
    const amno_options *options = &machine->program->options;
    return options->count_only && options->goal == AMNO_EVERY_ANSWER &&
           amno_newest_blocked(machine) == machine->roots[AMNO_ROOT_BLOCKED];
}

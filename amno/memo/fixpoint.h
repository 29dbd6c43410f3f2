// Generators: starting one, and what happens each time that it runs out of choices.
#pragma once

#include "amno/memo/evaluation.h"
#include "amno/search/inner.h"

extern const amno_search_kind amno_generator_search;

static inline bool amno_is_in_generator(const amno_machine *machine) {
    return machine->searches.stack.count && amno_innermost(&machine->searches)->kind == &amno_generator_search;
}

// The current net may be a consumer of the open calls from this place on.
static inline uint32_t amno_floor_of(const amno_machine *machine) {
    const amno_evaluation *evaluation = machine->searches.evaluation;
    return amno_is_in_generator(machine) ? amno_newest_generator(evaluation)->floor : (uint32_t)evaluation->calls.count;
}

// Opens the call and begins its relation, for a routine. When there is no more to do for now, the machine goes on with
// its present frame, which is to make the call again.
const amno_instruction *amno_generate(amno_machine *machine, amno_memo_table *table, amno_call *call);

// The AMNO_FRAME_FIXPOINT that lies under a generator.
amno_value amno_new_fixpoint_frame(amno_machine *machine, amno_value parent);

// Tells the user of a call that has no meaning, and leaves the current net undecided. It may collect.
void amno_report_call(amno_machine *machine, const amno_memo_table *table, const amno_call *call,
                      const amno_value *group, const char *fault);

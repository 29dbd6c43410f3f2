// When a fixpoint is partitioned, and what the loop calls for one that is.
#pragma once

#include "amno/core/part.h"

// At the end of a slice: notes whether the machine has a large fixpoint, and begins to partition that if someone is
// idle, or if it might not fit this process.
void amno_consider_partitioning(amno_machine *machine);

// The machine's frame is a generator's barrier, or this goal is an AMNO_RESUME_VISITED_SET. True if that is to wait,
// or has been dealt with.
bool amno_attend_generator(amno_machine *machine);
bool amno_attend_closure(amno_machine *machine, amno_value goal);

// Does an AMNO_FETCH.
void amno_fetch_rows(amno_machine *machine, amno_value goal);

// For the kinds. The memory of the innermost search, if that is large and could be partitioned; otherwise zero.
size_t amno_size_of_large_generator(const amno_machine *machine);
size_t amno_size_of_large_closure(const amno_machine *machine);
void amno_begin_trial_run(amno_machine *machine);

// With this many bytes, it would not long go on growing here.
bool amno_is_too_large(const amno_machine *machine, size_t bytes);
// A layout with a new name, for all workers.
amno_layout amno_new_layout(amno_machine *machine, uint32_t column);
// The innermost search stays whole for as long again as it has lasted.
void amno_put_off_partitioning(amno_machine *machine, uint64_t lasted);

// The order in which remembered answers were first found. An answer follows from older ones, so an explanation that
// keeps to those cannot go round in a circle.
#pragma once

#include "amno/memo/evaluation.h"

// For a machine that has `ages`, in place of offering the next row, which is known, to the call of a Memo.
void amno_add_aged_row(amno_machine *machine, const amno_open_call *open);
// From 1, or 0 if it has none. The operation is the one that a Memo runs, and the values are interned.
uint64_t amno_age_of(const amno_hash_map *ages, uint32_t operation, const amno_value *values, uint32_t count);

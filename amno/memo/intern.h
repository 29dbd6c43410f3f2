// Hash-consing. A known value has one interned form, off the heap, so two are equal exactly when their words are.
// Immediates and the program's own boxes are their own.
#pragma once

#include "amno/memo/memo.h"

// AMNO_ABSENT if the value is not known. It takes no heap.
amno_value amno_intern_slowly(amno_machine *machine, amno_value value);

static inline amno_value amno_intern(amno_machine *machine, amno_value value) {
    return AMNO_LIKELY(amno_is_immediate(value)) ? value : amno_intern_slowly(machine, value);
}

// The children are interned.
amno_value amno_intern_compound(amno_machine *machine, amno_value header, const amno_value *children);
amno_value amno_intern_bytes(amno_machine *machine, netfmt_bytes bytes);

// Of an interned value. It depends on no address, so every rank gives a value the same.
uint64_t amno_lasting_hash_slowly(amno_value value);

static inline uint64_t amno_lasting_hash(amno_value value) {
    return AMNO_LIKELY(amno_is_immediate(value)) ? value : amno_lasting_hash_slowly(value);
}

// How many constructors and literals an interned value has when written out, or UINT64_MAX.
uint64_t amno_size_of(amno_value value);

static inline uint64_t amno_add_sizes(uint64_t left, uint64_t right) {
    return left + right < left ? UINT64_MAX : left + right;
}

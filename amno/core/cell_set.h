// A set of cells of the heap, by their numbers, at a bit for each.
#pragma once

#include "netfmt/memory.h"

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t *amno_new_cell_set(size_t cells) {
    return netfmt_allocate(cells / 64 + 1, sizeof(uint64_t));
}

static inline bool amno_has_cell(const uint64_t *set, size_t cell) {
    return set[cell / 64] >> (cell % 64) & 1;
}

static inline void amno_add_cell(uint64_t *set, size_t cell) {
    set[cell / 64] |= UINT64_C(1) << (cell % 64);
}

static inline void amno_remove_cell(uint64_t *set, size_t cell) {
    set[cell / 64] &= ~(UINT64_C(1) << (cell % 64));
}

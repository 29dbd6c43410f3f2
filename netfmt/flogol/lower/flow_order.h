// Flow order: the written order, except that an element comes after those that feed it. In a cycle, the written
// order decides.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Elements are numbered in the written order.
typedef struct {
    uint32_t from, to;
} flogol_arc;

// The elements, in flow order; the caller frees them. Takes O(arcs + count log count).
uint32_t *flogol_flow_order(uint32_t count, const flogol_arc *arcs, size_t arc_count);

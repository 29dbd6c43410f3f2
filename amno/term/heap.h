// The heap's size, and when to collect it.
#pragma once

#include "amno/core/machine.h"

// Forgets every net, and leaves room for `cells` more than the slack.
void amno_reset_heap(amno_machine *machine, size_t cells);
// The same, and gives back a block that has grown large.
void amno_shrink_heap(amno_machine *machine);
void amno_free_heap(amno_machine *machine);

// Collects or grows, so that there is room for `cells` more than the slack. Values that are not roots die.
void amno_make_room(amno_machine *machine, size_t cells);

// Makes all cells old, unseen. Until a major collection they stay where they are, and no frame among them is popped.
void amno_promote_nursery(amno_machine *machine);

// Whether the budget has this many bytes, if need be after a collection that gives back all that it can.
bool amno_make_affordable(amno_machine *machine, size_t bytes);

enum { AMNO_BOX_BYTES_BETWEEN_COLLECTIONS = 1 << 20 };

static inline void amno_reserve(amno_machine *machine, size_t cells) {
    if ((uintptr_t)machine->top + cells * sizeof(amno_value) > (uintptr_t)machine->heap.nursery_end ||
        machine->heap.young_box_bytes > AMNO_BOX_BYTES_BETWEEN_COLLECTIONS || machine->program->options.collect_always)
        amno_make_room(machine, cells);
}

static inline void amno_count_box_bytes(amno_machine *machine, size_t bytes) {
    machine->heap.young_box_bytes += bytes;
    if (machine->heap.young_box_bytes > AMNO_BOX_BYTES_BETWEEN_COLLECTIONS) amno_interrupt(machine);
}

// After backtracking to a choice that is older than the last collection.
void amno_retreat_heap(amno_machine *machine);

static inline size_t amno_cell_number(const amno_machine *machine, const amno_value *cell) {
    return (size_t)(cell - machine->heap.base);
}
static inline bool amno_is_marked(const uint64_t *marks, size_t cell) {
    return marks[cell / 64] >> (cell % 64) & 1;
}
static inline void amno_mark(uint64_t *marks, size_t cell) {
    marks[cell / 64] |= UINT64_C(1) << (cell % 64);
}

// For a stack of the scratch, which no budget pays for: one deep walk must not keep it for good.
void amno_free_if_large(amno_values *stack);

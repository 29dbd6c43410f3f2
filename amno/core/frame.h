// Frames: [descriptor, parent frame, slots...]. The descriptor is the instruction that resumes the frame. It gives
// the address to go on at, the frame's kind and its number of slots, and for a compiled frame the map of what remains.
#pragma once

#include "amno/core/instructions.h"

typedef enum {
    AMNO_FRAME_RULE,         // compiled: what remains of a rule, or the rules not yet tried
    AMNO_FRAME_RANGE,        // compiled: the two bounds, and then the member unless that is a result
    AMNO_FRAME_ROWS,         // compiled: a table's parameters, the span that remains and a place in an index
    AMNO_FRAME_YIELD,        // a record of the results to return
    AMNO_FRAME_RECEIVE,      // a record of the unbound points that get the results of a call
    AMNO_FRAME_FORK_END,     // a record of a fork's outputs
    AMNO_FRAME_AGENDA,       // the goals of one rule; how many of them may turn out to be tests, or AMNO_NOT_NORMALIZED
    AMNO_FRAME_ANSWER,       // a record of the query's points
    AMNO_FRAME_INNER_ANSWER, // the goal of an inner search, and the newest waiting element when it began
    AMNO_FRAME_INNER_END,    // no slots. It lies under an inner search, and its parent would begin that search again
    AMNO_FRAME_ROOT,         // no slots and no parent. It stands for the net that a share or a part works for
    AMNO_FRAME_BLOCKED,      // no slots. Its parent would keep an answer of a remembered call, but an element waits
    AMNO_FRAME_KEEP,         // this and the rest are headed by routines; see memo/keep.h
    AMNO_FRAME_SCAN,         // see memo/scan.h
    AMNO_FRAME_FIXPOINT,     // see memo/fixpoint.h
} amno_frame_kind;

// Those of the stepper's kinds.
extern const amno_instruction amno_descriptors[AMNO_FRAME_KEEP];

enum { AMNO_FRAME_PARENT = 1, AMNO_FRAME_SLOTS };
enum { AMNO_NOT_NORMALIZED = -1 };

static inline amno_value *amno_frame_cells(amno_value frame) {
    return amno_address(frame, AMNO_NODE);
}
static inline const amno_instruction *amno_frame_code(amno_value frame) {
    return amno_address(*amno_frame_cells(frame), 0);
}
static inline amno_frame_kind amno_kind_of_frame(amno_value frame) {
    return (amno_frame_kind)amno_frame_code(frame)->frame_kind;
}
static inline amno_value amno_frame_parent(amno_value frame) {
    return amno_frame_cells(frame)[AMNO_FRAME_PARENT];
}
static inline amno_value *amno_frame_slots(amno_value frame) {
    return amno_frame_cells(frame) + AMNO_FRAME_SLOTS;
}

static inline bool amno_is_barrier(amno_value frame) {
    return amno_kind_of_frame(frame) == AMNO_FRAME_INNER_END || amno_kind_of_frame(frame) == AMNO_FRAME_FIXPOINT;
}

// The caller fills the slots.
static inline amno_value amno_new_frame(amno_value **top, const amno_instruction *code, amno_value parent) {
    amno_value *cells = *top;
    cells[0] = amno_tagged(code, 0);
    cells[AMNO_FRAME_PARENT] = parent;
    *top += AMNO_FRAME_SLOTS + code->count;
    return amno_tagged(cells, AMNO_NODE);
}

static inline amno_value amno_new_agenda(amno_value **top, amno_value parent, amno_value goals, int64_t tests) {
    const amno_value frame = amno_new_frame(top, &amno_descriptors[AMNO_FRAME_AGENDA], parent);
    amno_frame_slots(frame)[0] = goals;
    amno_frame_slots(frame)[1] = amno_small(tests);
    return frame;
}

// The first goal of an agenda; AMNO_ABSENT for an empty one, or for another frame.
static inline amno_value amno_first_goal_of(amno_value frame) {
    if (amno_kind_of_frame(frame) != AMNO_FRAME_AGENDA || amno_frame_slots(frame)[0] == AMNO_NIL) return AMNO_ABSENT;
    return amno_head(amno_frame_slots(frame)[0]);
}

#include "amno/core/frame.h"

#define DESCRIPTOR(kind, slots) \
    [AMNO_FRAME_##kind] = {.opcode = AMNO_OP_##kind, .count = (slots), .frame_kind = AMNO_FRAME_##kind}

const amno_instruction amno_descriptors[AMNO_FRAME_KEEP] = {
    DESCRIPTOR(YIELD, 1),     DESCRIPTOR(RECEIVE, 1), DESCRIPTOR(FORK_END, 1),
    DESCRIPTOR(AGENDA, 2),    DESCRIPTOR(ANSWER, 1),  DESCRIPTOR(INNER_ANSWER, 2),
    DESCRIPTOR(INNER_END, 0), DESCRIPTOR(BLOCKED, 0), DESCRIPTOR(ROOT, 0),
};

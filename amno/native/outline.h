// What the translator must know of a direction before it begins: what is live where, and where paths meet.
#pragma once

#include "amno/core/program.h"

// The translator follows this many of the machine's registers, and leaves an instruction with others to the
// interpreter.
enum { AMNO_FOLLOWED = 48 };

typedef uint64_t amno_name_set;

typedef struct {
    amno_name_set live; // before the instruction
    amno_name_set sets;
    bool is_translated; // or else the interpreter does it
    bool is_meeting;    // of several paths
    bool returns_soon;  // some path from here leaves the direction with no call or choice
    bool is_queued;     // as an entry from outside
    struct amno_version *versions;
} amno_node;

typedef struct {
    const amno_direction *direction;
    amno_node *nodes; // one for each instruction
} amno_outline;

amno_outline amno_outline_of(netfmt_arena *arena, const amno_direction *direction);

// The first member of an instruction's family, or its own opcode.
amno_opcode amno_family_of(const amno_instruction *code);

static inline const uint16_t *amno_operands_of(const amno_instruction *code) {
    return code->site && code->site->registers ? code->site->registers : code->registers;
}

static inline const amno_instruction *amno_escape_of(const amno_instruction *code) {
    return code->site ? code->site->escape : NULL;
}

static inline amno_name_set amno_name_bit(uint32_t name) {
    return UINT64_C(1) << name;
}

typedef struct {
    amno_value key;
    const amno_instruction *target;
} amno_case;

typedef NETFMT_VECTOR(amno_case) amno_cases;

// Those of a switch that do not lead to its own target. A constructor's key has its number and no size.
amno_cases amno_cases_of(const amno_instruction *code);

// False for a direction that is too long.
bool amno_suits_native(const amno_direction *direction);
// Whether entering native code at this instruction would pay for leaving it again.
bool amno_is_worth_entering(const amno_instruction *code);

// Whether the interpreter has met operands here that were not small, or not immediate.
static inline bool amno_was_slow(const amno_instruction *code) {
    return atomic_load_explicit(&code->site->was_slow, memory_order_relaxed);
}

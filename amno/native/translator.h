// The translator walks a direction's instructions with a state that says where each value is and what is known of it,
// and writes code for that state alone. So a move costs nothing, and a tag is tested once. Where paths meet, it keeps
// a few versions of the code that follows, and each path takes one whose state it fits.
//
// Native code may stop before any instruction. It then puts all where the interpreter would have it, and lets that do
// the instruction. This is how it deals with safe points, rare cases, and instructions that it does not know.
//
// Frames are the interpreter's, but they are written late. The newest frame or choice is *pending* while it exists
// only in the state; a small callee, or a rule that fails at once, never needs more. A call of a determinate direction
// keeps its frame on the processor's stack, from which it goes to the heap when native code stops.
#pragma once

#include "amno/core/machine.h"
#include "amno/native/assembler.h"
#include "amno/native/outline.h"

// Names are the followed registers, and then the slots of the pending frame.
enum { AMNO_FIRST_SLOT = AMNO_FOLLOWED, AMNO_NAMES = 64, AMNO_PENDING_SLOTS = AMNO_NAMES - AMNO_FIRST_SLOT };
#define AMNO_SLOT_NAMES (~UINT64_C(0) << AMNO_FIRST_SLOT)

// Native code borrows the machine's registers that rules do not use.
enum {
    AMNO_SPILLED = AMNO_RULE_REGISTERS,
    AMNO_SAVED = AMNO_SPILLED + 2 * AMNO_NAMES, // the processor's registers, during a call of C
    AMNO_STACK_BASE = AMNO_SAVED + 32,
    AMNO_STACK_LIMIT,
    AMNO_HELPER_RESULT,
};

// Facts about a value. Each of the first four includes those before it.
enum {
    AMNO_IS_BOUND = 1 << 0,
    AMNO_IS_PROMISED = 1 << 1 | AMNO_IS_BOUND,
    AMNO_IS_IMMEDIATE = 1 << 2 | AMNO_IS_PROMISED,
    AMNO_IS_SMALL = 1 << 3 | AMNO_IS_IMMEDIATE,
    AMNO_IS_NATURAL = 1 << 4 | AMNO_IS_SMALL,
    AMNO_IS_YOUNG = 1 << 5, // a point whose binding needs no trail
    AMNO_IS_OLD = 1 << 6,   // it was made before the newest choice
};

typedef struct {
    amno_operand at;
    amno_value header; // of a compound, or zero
    uint32_t facts;
} amno_place;

typedef struct {
    amno_place places[AMNO_NAMES];
    amno_name_set live;
    const amno_instruction *code; // the next to translate, or NULL when the path has ended
    amno_outline *outline;
    const amno_instruction *pending; // the descriptor
    amno_outline *pending_outline;
    bool is_choice;   // what is pending
    bool is_on_stack; // the frame to return to
    bool must_poll;   // the heap has grown, or a stop may have been asked for, since the last safe point
    bool seeks_version;
    uint32_t cells;    // taken, but not yet added to AMNO_R_TOP
    uint32_t distance; // the jumps or instructions that the pending frame or choice has outlived
    uint32_t hops;     // jumps since the last version
} amno_state;

typedef struct amno_version {
    amno_state state;
    amno_label label;
    struct amno_version *next;
} amno_version;

// A path still to translate.
typedef struct {
    amno_state state;
    amno_label label;
    bool is_version;
    // Unless `if_point` is zero, the path first goes there if the register holds a point.
    amno_register subject;
    amno_label if_point;
} amno_path;

typedef struct {
    amno_outline *outline;
    const amno_instruction *code;
    amno_label label;
} amno_native_entry;

// Where the usual paths of a direction begin.
typedef struct {
    const amno_direction *direction;
    uint32_t offset;
} amno_code_mark;

// Code that all of a region shares; see routines.h.
typedef struct {
    amno_label stop, miss, grow_trail, grow_choices;
} amno_routines;

// Each direction has its own, so that the processor predicts its jump apart.
typedef struct {
    amno_label from_stack, from_heap;
} amno_backtracker;

// It makes one region: the code of a hot instruction, and of what that reaches.
typedef struct {
    const amno_program *program;
    amno_assembler as;
    amno_state state;
    uint32_t locked;      // registers that the instruction in hand needs
    uint32_t used_at[32]; // for each register
    uint32_t translated;  // instructions so far
    amno_routines routines;
    NETFMT_VECTOR(amno_path *) paths;
    NETFMT_VECTOR(amno_native_entry) entries;
    NETFMT_VECTOR(amno_code_mark) marks;
    NETFMT_VECTOR(amno_backtracker) backtrackers;
    amno_hash_map outlines, backtracker_numbers; // by direction
    netfmt_arena arena;
} amno_translator;

// In instructions. A region begins no more directions or entries once it is this long.
enum { AMNO_LONGEST_REGION = 4000 };

// Code that has not run has no record of its slow cases, and may never be needed.
static inline bool amno_has_run(const amno_translator *t, const amno_site *site) {
    return t->program->options.hot_after == 1 || atomic_load_explicit(&site->heat, memory_order_relaxed);
}

#define AMNO_FIELD(name) amno_at(AMNO_R_MACHINE, offsetof(amno_machine, name))

static inline amno_operand amno_home_of(uint32_t name) {
    return amno_at(AMNO_R_MACHINE, (int64_t)(offsetof(amno_machine, registers) + name * sizeof(amno_value)));
}

// The cell at this place of what a tagged register points to.
static inline amno_operand amno_cell_at(amno_register base, amno_value tag, int64_t place) {
    return amno_at(base, place * (int64_t)sizeof(amno_value) - (int64_t)tag);
}

static inline amno_node *amno_node_at(const amno_outline *outline, const amno_instruction *code) {
    return &outline->nodes[code - outline->direction->code];
}

static inline bool amno_has(const amno_place *place, uint32_t facts) {
    return (place->facts & facts) == facts;
}

// Takes the lowest name out of the set.
static inline uint32_t amno_take_name(amno_name_set *names) {
    const uint32_t name = (uint32_t)__builtin_ctzll(*names);
    *names &= *names - 1;
    return name;
}

// The instructions of compiled rules, listed once.
//
// Values live in registers. Nothing survives a call there: PUSH saves what is still needed in a frame on the heap, and
// the RESUME that the frame names loads it again. A frame is [instruction, parent frame, slots...] and never changes,
// so an untried rule is just another frame, and every slot of every frame is live.
//
// A test goes on when it holds and to `target` when it does not; a null target backtracks. An instruction goes to
// `escape` when it meets an unbound point that it was not compiled for, or values for which it has no result.
#pragma once

#include "amno/core/hash_map.h"
#include "amno/core/net.h"

#include <stdatomic.h>

// A family has one instruction for each count up to AMNO_UNROLLED, and one for any count.
enum { AMNO_UNROLLED = 6 };
#define AMNO_FAMILY(X, name, operands) \
    X(name##_0, operands) \
    X(name##_1, operands) \
    X(name##_2, operands) \
    X(name##_3, operands) \
    X(name##_4, operands) \
    X(name##_5, operands) \
    X(name##_6, operands) \
    X(name##_MANY, operands)

// Operands: r a register, * `count` registers, m `count` moves, w `word`, h `word` as a header, t `target`,
// c the direction called, o the site's operation.
#define AMNO_INSTRUCTIONS(X) \
    X(LOAD, "rw") \
    X(NEW_POINT, "r") \
    X(RESOLVE, "rr") \
    X(BUILD_LIST, "rrr") \
    AMNO_FAMILY(X, BUILD, "*h") /* the node, then its children */ \
    X(BUILD_OPEN, "*h")         /* the same, where some children are new points */ \
    X(FILL, "rr")               /* a hole, its value */ \
    X(FILL_WORD, "rw") \
    X(EXTEND_LIST, "rrr") /* fills a hole with a list of this head, and gives the hole for its tail */ \
    X(EXTEND_UNARY, "rrh") \
    X(EXTEND_NODE, "*h") /* the same for a node: the two holes, then the other children */ \
    X(MATCH_LIST, "rrrt") \
    AMNO_FAMILY(X, MATCH, "*ht") \
    X(OPEN_LIST, "rrr") /* as MATCH, but an unbound point is bound to the constructor */ \
    X(OPEN_NODE, "*h") \
    X(UNIFY, "rr") \
    X(SWITCH, "rt") \
    X(SWITCH_CONSTRUCTOR, "rt") /* the same, through an array of `count` cases from the one numbered `tag` */ \
    X(SAME, "rrt") \
    X(DIFFERENT, "rrt") \
    X(SAME_WORD, "rwt") \
    X(DIFFERENT_WORD, "rwt") \
    X(LESS, "rrt") \
    X(NOT_LESS, "rrt") \
    X(LESS_WORD, "rwt") \
    X(NOT_LESS_WORD, "rwt") \
    X(ADD, "rrr") \
    X(ADD_WORD, "rrw") \
    X(SUBTRACT, "rrr") \
    X(MULTIPLY, "rrr") \
    X(MULTIPLY_WORD, "rrw") \
    X(DIVIDE, "rrr") \
    X(MODULO, "rrr") \
    X(DIVIDE_WORD, "rrw") \
    X(MODULO_WORD, "rrw") \
    X(MIN, "rrr") \
    X(MAX, "rrr") \
    X(BIT_AND, "rrr") \
    X(BIT_OR, "rrr") \
    X(BIT_XOR, "rrr") \
    X(SYSTEM, "orrrt")   /* any system relation on any bound values */ \
    X(BUILTIN, "orrrrt") /* the same for one that has three inputs or takes heap */ \
    X(NO_ROW, "*t")      /* Not of a table */ \
    X(EXPECT_BOUND, "r") /* these escape if the compiler's order of elements does not hold */ \
    X(EXPECT, "*") \
    AMNO_FAMILY(X, PUSH, "*t") \
    AMNO_FAMILY(X, TRY, "*t") /* PUSH, onto the active list */ \
    AMNO_FAMILY(X, RESUME, "*") \
    AMNO_FAMILY(X, JUMP, "mc") \
    AMNO_FAMILY(X, RETURN, "m") \
    X(CUT, "r")     /* drops the choices that are newer than this point */ \
    X(RECALL, "*t") /* the outputs that were kept of the site's relation */ \
    X(KEEP, "*")    /* keeps them, if the site's callee is determinate */ \
    X(GOTO, "t") \
    X(FAIL, "") \
    X(TALLY, "")  /* counts substitutions in a direction that knows nothing */ \
    X(STEP, "*")  /* hands the site's map to the stepper */ \
    X(ENTER, "*") /* the same for a template, unless it has code; see entry.h */ \
    X(RANGE, "") \
    X(TABLE, "") \
    X(NEXT_ROW, "") \
    X(ROUTINE, "") /* an amno_routine */ \
    X(YIELD, "")   /* this and the rest head frames that the stepper makes */ \
    X(RECEIVE, "") \
    X(FORK_END, "") \
    X(AGENDA, "") \
    X(ANSWER, "") \
    X(INNER_ANSWER, "") \
    X(INNER_END, "") \
    X(ROOT, "") \
    X(BLOCKED, "")

typedef enum {
#define X(name, operands) AMNO_OP_##name,
    AMNO_INSTRUCTIONS(X)
#undef X
        AMNO_OPCODE_COUNT
} amno_opcode;

typedef enum {
    AMNO_EXPECT_KNOWN,        // the one operand is known
    AMNO_EXPECT_SOME_BOUND,   // so an element does not guess
    AMNO_EXPECT_UNBOUND,      // so a system element waits
    AMNO_EXPECT_SOME_UNKNOWN, // so an element is no test
    AMNO_EXPECT_NO_NUMBER,    // so it may be looked up in a column of codes
    AMNO_EXPECT_NO_CODE,      // and in a column of numbers
    AMNO_EXPECT_NO_RESPELT,   // and in a column of dates
    AMNO_EXPECT_NO_WAITER,    // so it has no domain
    AMNO_EXPECT_NO_OPEN_LIST, // so a test that goes down it cannot wait for its items
} amno_expectation;

typedef struct amno_instruction amno_instruction;
typedef struct amno_direction amno_direction;

// Returns the instruction to go on at, NULL to backtrack, or AMNO_TO_LOOP.
struct amno_machine;
typedef const amno_instruction *amno_routine(struct amno_machine *machine, const amno_instruction *code);

// What an instruction needs only now and then.
typedef struct {
    const uint16_t *registers;    // all of them, where the instruction holds only the first
    const bool *opens;            // BUILD_OPEN: which operands are new points
    uint32_t operation;           // for RESUME, the relation that it is part of; for EXPECT, an amno_expectation
    amno_value position;          // for RESUME, that of the call that it follows, or zero
    const amno_net *map;          // STEP, RESUME: the net that remains, over the slots
    amno_value span;              // STEP, RESUME: for the map's one element, if that is begun
    const amno_direction *callee; // JUMP, RANGE, TABLE, and a RESUME that goes on with one of these
    const amno_instruction *escape;
    amno_hash_map cases; // SWITCH: key to instruction
    // For native code. A direction's reentry counts the arrivals at its entry, and any other RESUME its own.
    const amno_direction *owner;
    _Atomic uint32_t heat;
    _Atomic bool was_slow;
} amno_site;

// Rules use only the first registers; the rest are for a call of the widest table.
enum {
    AMNO_INLINE_REGISTERS = 2 * AMNO_UNROLLED,
    AMNO_RULE_REGISTERS = 2048,
    AMNO_REGISTERS = 2 * NETFMT_ARITY_LIMIT + 2,
};

struct amno_instruction {
    const void *handler;
    uint16_t opcode;
    uint16_t count;        // of slots, moves, children, or else registers
    uint16_t result_count; // of an instruction that returns
    union {
        // Of the term built; a shift for division; a place for EXTEND_NODE; a mode for RANGE; see emit.c for LESS_WORD.
        uint16_t tag;
        uint16_t frame_kind; // of an instruction that heads frames; see frame.h
    };
    uint16_t registers[AMNO_INLINE_REGISTERS];
    union {
        amno_value word;
        // Substitutions made since the last instruction that had a cost. It is as wide as the fuel, so that a safe
        // point subtracts it straight from memory.
        int64_t cost;
    };
    union {
        const amno_instruction *target;
        uint64_t reciprocal;
        amno_routine *routine;
    };
    const amno_site *site;
    const void *_Atomic native; // where native code may be entered here, or NULL
};

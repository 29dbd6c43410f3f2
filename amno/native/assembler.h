// What the translator asks of a processor. x86_64.c answers; another processor needs only its own such file.
//
// Operations take three addresses and leave no flags, so that they suit a load-store machine too. Any of them may use
// AMNO_R_SCRATCH for an operand that does not fit an instruction, or to test a tag.
#pragma once

#include "amno/core/value.h"

typedef enum {
    AMNO_R_MACHINE,
    AMNO_R_TOP,
    AMNO_R_FRAME,
    AMNO_R_FUEL, // one less than the machine's, so that the sign alone says when to stop
    AMNO_R_STACK,
    AMNO_R_TEMPORARY,
    AMNO_R_SCRATCH,
    AMNO_R_VALUE, // the first of those that hold values
} amno_register_role;

typedef uint8_t amno_register;

typedef struct {
    uint32_t register_count;    // at most 32
    uint32_t passed;            // how many of a direction's parameters and results travel in registers
    uint32_t preserved;         // a bit for each register that C functions leave alone
    amno_register arguments[4]; // of a C function
} amno_target;

extern const amno_target amno_native_target;
// Whether this process can run what the assembler writes.
bool amno_target_runs_here(void);

typedef enum { AMNO_IN_REGISTER, AMNO_IN_MEMORY, AMNO_IN_CODE } amno_operand_kind;

typedef struct {
    amno_operand_kind kind;
    amno_register base;
    int64_t number; // an offset from `base`, or the constant
} amno_operand;

static inline amno_operand amno_in(amno_register base) {
    return (amno_operand){AMNO_IN_REGISTER, base, 0};
}
static inline amno_operand amno_at(amno_register base, int64_t offset) {
    return (amno_operand){AMNO_IN_MEMORY, base, offset};
}
static inline amno_operand amno_word(uint64_t word) {
    return (amno_operand){AMNO_IN_CODE, 0, (int64_t)word};
}
static inline bool amno_same_operand(amno_operand a, amno_operand b) {
    return a.kind == b.kind && a.base == b.base && a.number == b.number;
}

// Labels count from 1.
typedef uint32_t amno_label;

// The usual paths go in the first section. A rare path of any section goes in the next.
enum { AMNO_SECTIONS = 4 };

typedef struct {
    uint32_t section, offset;
} amno_code_place;

typedef struct {
    amno_code_place place;
    amno_label label;
} amno_reference;

// All zeros is an empty one.
typedef struct {
    netfmt_buffer sections[AMNO_SECTIONS];
    uint32_t section;
    NETFMT_VECTOR(amno_code_place) labels;
    NETFMT_VECTOR(amno_reference) references;
} amno_assembler;

amno_label amno_asm_label(amno_assembler *as);
void amno_asm_place(amno_assembler *as, amno_label label);
// Goes on in the next section, at a new label, until amno_asm_end_rare.
amno_label amno_asm_begin_rare(amno_assembler *as);
void amno_asm_end_rare(amno_assembler *as);
// Joins the sections into the first. The code may then be copied to any address that is a multiple of 64.
void amno_asm_link(amno_assembler *as);
// After linking.
uint32_t amno_asm_offset(const amno_assembler *as, amno_label label);
void amno_asm_free(amno_assembler *as);

// The rest is the processor's own.

typedef enum {
    AMNO_PLUS,
    AMNO_MINUS,
    AMNO_TIMES,
    AMNO_AND,
    AMNO_OR,
    AMNO_XOR,
    AMNO_LEAST,
    AMNO_GREATEST,
    AMNO_SHIFT_UP, // the count is below 64
    AMNO_SHIFT_DOWN,
    AMNO_SHIFT_DOWN_SIGNED,
} amno_operation;

// Each is next to its opposite. Comparisons are signed.
typedef enum {
    AMNO_IF_EQUAL,
    AMNO_IF_UNEQUAL,
    AMNO_IF_LESS,
    AMNO_IF_NOT_LESS,
    AMNO_IF_GREATER,
    AMNO_IF_NOT_GREATER,
} amno_condition;

void amno_asm_move(amno_assembler *as, amno_operand to, amno_operand from);
void amno_asm_operate(amno_assembler *as, amno_operation operation, amno_register to, amno_register left,
                      amno_operand right);
// Plus, minus or times. `to` is not `right`'s register, and after an overflow it holds the low bits.
void amno_asm_checked(amno_assembler *as, amno_operation operation, amno_register to, amno_register left,
                      amno_operand right, amno_label overflow);
// The high word of the unsigned product goes to AMNO_R_SCRATCH. It uses AMNO_R_TEMPORARY.
void amno_asm_multiply_high(amno_assembler *as, amno_register left, uint64_t right);
// Unsigned, of two value registers. The quotient goes to AMNO_R_TEMPORARY, and the remainder to AMNO_R_SCRATCH.
void amno_asm_divide(amno_assembler *as, amno_register left, amno_register right);
void amno_asm_increase(amno_assembler *as, amno_operand memory, int32_t amount);
// Subtracts from the fuel, and branches if that leaves it negative.
void amno_asm_spend(amno_assembler *as, int32_t amount, amno_label spent);

// `left` is not a constant, and at most one operand is in memory.
void amno_asm_branch(amno_assembler *as, amno_operand left, amno_condition condition, amno_operand right,
                     amno_label label);
// Compares the bits under `mask`, which is a run from the lowest unless `tag` is zero.
void amno_asm_branch_on_tag(amno_assembler *as, amno_register value, uint8_t mask, amno_condition condition,
                            uint8_t tag, amno_label label);
void amno_asm_jump(amno_assembler *as, amno_label label);
void amno_asm_jump_to(amno_assembler *as, amno_register address);
// A call pushes one word, and a return pops it.
void amno_asm_call(amno_assembler *as, amno_label label);
void amno_asm_return(amno_assembler *as);
// The stack must hold an even number of words more than after amno_asm_enter. The result goes to AMNO_R_TEMPORARY.
void amno_asm_call_c(amno_assembler *as, uintptr_t function);
// Begins a C function of two arguments, which go to AMNO_R_MACHINE and AMNO_R_TEMPORARY; and returns the latter.
void amno_asm_enter(amno_assembler *as);
void amno_asm_leave(amno_assembler *as);
// Pads with instructions that do nothing.
void amno_asm_align(amno_assembler *as, uint32_t bytes);
// Makes the reference that was noted at this offset of the code lead to that one.
void amno_asm_resolve(uint8_t *code, uint32_t from, uint32_t to);

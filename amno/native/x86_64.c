// The assembler for x86-64, under the System V calling convention. It uses no extension of the instruction set.
#include "amno/native/assembler.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

// Division and long multiplication fix the temporary and the scratch register.
static const uint8_t hardware[] = {RBX, RBP, R14, R15, RSP, RAX, RDX, RSI, RDI, R8, R9, R10, R11, RCX, R12, R13};
enum { R_RSI = AMNO_R_VALUE, R_RDI, R_RCX = AMNO_R_VALUE + 6, R_R12, R_R13 };
static const uint8_t callee_saved[] = {RBX, RBP, R12, R13, R14, R15};

const amno_target amno_native_target = {
    .register_count = sizeof hardware,
    .passed = 6,
    .preserved = ((1U << AMNO_R_TEMPORARY) - 1) | 1U << R_R12 | 1U << R_R13,
    .arguments = {R_RDI, R_RSI, AMNO_R_SCRATCH, R_RCX},
};

bool amno_target_runs_here(void) {
#if defined(__x86_64__) && !defined(_WIN64)
    // Native code leaves calls without returning, which a shadow stack forbids. Without one, this does nothing.
    uint64_t shadow_stack = 0;
    __asm__ volatile("rdsspq %0" : "+r"(shadow_stack));
    return shadow_stack == 0;
#else
    return false;
#endif
}

// Opcodes of the form `register, register or memory`. Those of two bytes begin with 0F.
enum {
    XOR = 0x33,
    CMP = 0x3B,
    IMUL_32 = 0x69,
    IMUL_8 = 0x6B,
    GROUP_32 = 0x81,
    GROUP_8 = 0x83,
    TEST = 0x85,
    STORE = 0x89,
    LOAD = 0x8B,
    LEA = 0x8D,
    SHIFT_BY_8 = 0xC1,
    STORE_32 = 0xC7,
    SHIFT_BY_CL = 0xD3,
    UNARY_BYTE = 0xF6,
    UNARY = 0xF7,
    INDIRECT = 0xFF,
    CMOV = 0x0F40,
    IMUL = 0x0FAF,
};
// In place of a register, in the groups.
enum { DO_ADD = 0, DO_OR = 1, DO_AND = 4, DO_SUB = 5, DO_XOR = 6, DO_CMP = 7 };
enum { DO_TEST = 0, DO_NEG = 3, DO_MUL = 4, DO_DIV = 6, DO_CALL = 2, DO_JMP = 4, DO_SHL = 4, DO_SHR = 5, DO_SAR = 7 };
enum { CC_O = 0, CC_E = 4, CC_NE = 5, CC_L = 12, CC_GE = 13, CC_LE = 14, CC_G = 15 };
enum { REX = 0x40, WIDE = REX | 8, NARROW = 0 };

static const uint8_t condition_codes[] = {CC_E, CC_NE, CC_L, CC_GE, CC_G, CC_LE};
static const uint8_t digits[] = {
    [AMNO_PLUS] = DO_ADD, [AMNO_MINUS] = DO_SUB,    [AMNO_AND] = DO_AND,        [AMNO_OR] = DO_OR,
    [AMNO_XOR] = DO_XOR,  [AMNO_SHIFT_UP] = DO_SHL, [AMNO_SHIFT_DOWN] = DO_SHR, [AMNO_SHIFT_DOWN_SIGNED] = DO_SAR};

static bool fits_8(int64_t number) {
    return number >= INT8_MIN && number <= INT8_MAX;
}

static bool fits_32(int64_t number) {
    return number >= INT32_MIN && number <= INT32_MAX;
}

// Little-endian.
static void put(amno_assembler *as, int64_t bits, uint32_t count) {
    netfmt_buffer *code = &as->sections[as->section];
    NETFMT_RESERVE(*code, count);
    for (uint32_t i = 0; i < count; i++) code->items[code->count++] = (uint8_t)((uint64_t)bits >> 8 * i);
}

// `field` is a hardware register or a digit.
static void put_modrm(amno_assembler *as, uint32_t prefix, uint32_t opcode, uint32_t field, amno_operand operand) {
    const uint32_t base = hardware[operand.base];
    prefix |= (field >> 3) << 2 | base >> 3;
    if (prefix) put(as, REX | prefix, 1);
    if (opcode > UINT8_MAX) put(as, opcode >> 8, 1);
    put(as, opcode, 1);
    const uint32_t mode = operand.kind == AMNO_IN_REGISTER           ? 3
                          : operand.number == 0 && (base & 7) != RBP ? 0
                          : fits_8(operand.number)                   ? 1
                                                                     : 2;
    put(as, mode << 6 | (field & 7) << 3 | (base & 7), 1);
    if (mode != 3 && (base & 7) == RSP) put(as, 0x24, 1);
    put(as, operand.number, mode == 1 ? 1 : mode == 2 ? 4 : 0);
}

static void put_with_register(amno_assembler *as, uint32_t prefix, uint32_t opcode, uint32_t number) {
    if (prefix || number >= R8) put(as, REX | prefix | number >> 3, 1);
    put(as, opcode + (number & 7), 1);
}

static void refer_to(amno_assembler *as, amno_label label) {
    NETFMT_PUSH(as->references, (amno_reference){{as->section, (uint32_t)as->sections[as->section].count}, label});
    put(as, 0, 4);
}

void amno_asm_resolve(uint8_t *code, uint32_t from, uint32_t to) {
    const uint32_t distance = to - (from + 4);
    for (uint32_t i = 0; i < 4; i++) code[from + i] = (uint8_t)(distance >> 8 * i);
}

static void jump_if(amno_assembler *as, uint32_t code, amno_label label) {
    put(as, (0x80 + code) << 8 | 0x0F, 2);
    refer_to(as, label);
}

static void load_constant(amno_assembler *as, amno_register to, int64_t number) {
    if (number == 0) {
        put_modrm(as, NARROW, XOR, hardware[to], amno_in(to));
    } else if (number < 0 && fits_32(number)) {
        put_modrm(as, WIDE, STORE_32, 0, amno_in(to));
        put(as, number, 4);
    } else {
        const bool is_narrow = number > 0 && number <= UINT32_MAX;
        put_with_register(as, is_narrow ? NARROW : WIDE, 0xB8, hardware[to]);
        put(as, number, is_narrow ? 4 : 8);
    }
}

static void load(amno_assembler *as, amno_register to, amno_operand from) {
    if (from.kind == AMNO_IN_CODE)
        load_constant(as, to, from.number);
    else if (!amno_same_operand(amno_in(to), from))
        put_modrm(as, WIDE, LOAD, hardware[to], from);
}

static amno_operand in_scratch(amno_assembler *as, amno_operand operand) {
    load(as, AMNO_R_SCRATCH, operand);
    return amno_in(AMNO_R_SCRATCH);
}

static amno_operand fitting(amno_assembler *as, amno_operand operand) {
    return operand.kind == AMNO_IN_CODE && !fits_32(operand.number) ? in_scratch(as, operand) : operand;
}

void amno_asm_move(amno_assembler *as, amno_operand to, amno_operand from) {
    if (to.kind == AMNO_IN_REGISTER) {
        load(as, to.base, from);
        return;
    }
    from = from.kind == AMNO_IN_MEMORY ? in_scratch(as, from) : fitting(as, from);
    put_modrm(as, WIDE, from.kind == AMNO_IN_CODE ? STORE_32 : STORE,
              from.kind == AMNO_IN_CODE ? 0 : hardware[from.base], to);
    if (from.kind == AMNO_IN_CODE) put(as, from.number, 4);
}

// One of the eight operations that share their encodings.
static void put_group(amno_assembler *as, uint32_t digit, amno_operand to, amno_operand from) {
    from = fitting(as, from);
    if (from.kind == AMNO_IN_CODE) {
        put_modrm(as, WIDE, fits_8(from.number) ? GROUP_8 : GROUP_32, digit, to);
        put(as, from.number, fits_8(from.number) ? 1 : 4);
    } else if (to.kind == AMNO_IN_REGISTER) {
        put_modrm(as, WIDE, 8 * digit + 3, hardware[to.base], from);
    } else {
        put_modrm(as, WIDE, 8 * digit + 1, hardware[from.base], to);
    }
}

static void shift(amno_assembler *as, uint32_t digit, amno_register to, amno_register left, amno_operand count) {
    if (count.kind == AMNO_IN_CODE) {
        load(as, to, amno_in(left));
        put_modrm(as, WIDE, SHIFT_BY_8, digit, amno_in(to));
        put(as, count.number, 1);
        return;
    }
    // The count must be in CL. Exchanging twice leaves every other register as it was.
    enum { XCHG = 0x87 };
    load(as, AMNO_R_SCRATCH, count);
    load(as, to, amno_in(left));
    put_modrm(as, WIDE, XCHG, RCX, amno_in(AMNO_R_SCRATCH));
    put_modrm(as, WIDE, SHIFT_BY_CL, digit, amno_in(to == R_RCX ? AMNO_R_SCRATCH : to));
    put_modrm(as, WIDE, XCHG, RCX, amno_in(AMNO_R_SCRATCH));
}

// It leaves the flags of a sum, a difference or a product.
static void operate(amno_assembler *as, amno_operation operation, amno_register to, amno_register left,
                    amno_operand right) {
    const bool selects = operation == AMNO_LEAST || operation == AMNO_GREATEST;
    right = selects && right.kind == AMNO_IN_CODE ? in_scratch(as, right) : fitting(as, right);
    if (operation == AMNO_TIMES && right.kind == AMNO_IN_CODE) {
        put_modrm(as, WIDE, fits_8(right.number) ? IMUL_8 : IMUL_32, hardware[to], amno_in(left));
        put(as, right.number, fits_8(right.number) ? 1 : 4);
        return;
    }
    if (to != left && amno_same_operand(right, amno_in(to))) {
        if (operation == AMNO_MINUS) {
            put_modrm(as, WIDE, UNARY, DO_NEG, right);
            operation = AMNO_PLUS;
        }
        right = amno_in(left);
    } else {
        load(as, to, amno_in(left));
    }
    if (selects) {
        put_modrm(as, WIDE, CMP, hardware[to], right);
        put_modrm(as, WIDE, CMOV + (operation == AMNO_LEAST ? CC_G : CC_L), hardware[to], right);
    } else if (operation == AMNO_TIMES) {
        put_modrm(as, WIDE, IMUL, hardware[to], right);
    } else {
        put_group(as, digits[operation], amno_in(to), right);
    }
}

void amno_asm_operate(amno_assembler *as, amno_operation operation, amno_register to, amno_register left,
                      amno_operand right) {
    if (operation >= AMNO_SHIFT_UP)
        shift(as, digits[operation], to, left, right);
    else if (operation == AMNO_PLUS && right.kind == AMNO_IN_CODE && right.number == 0)
        load(as, to, amno_in(left));
    else if (operation == AMNO_PLUS && right.kind == AMNO_IN_CODE && fits_32(right.number) && to != left)
        put_modrm(as, WIDE, LEA, hardware[to], amno_at(left, right.number));
    else
        operate(as, operation, to, left, right);
}

void amno_asm_checked(amno_assembler *as, amno_operation operation, amno_register to, amno_register left,
                      amno_operand right, amno_label overflow) {
    operate(as, operation, to, left, right);
    jump_if(as, CC_O, overflow);
}

void amno_asm_multiply_high(amno_assembler *as, amno_register left, uint64_t right) {
    load_constant(as, AMNO_R_TEMPORARY, (int64_t)right);
    put_modrm(as, WIDE, UNARY, DO_MUL, amno_in(left));
}

// Many processors divide 32 bits several times as fast as 64.
void amno_asm_divide(amno_assembler *as, amno_register left, amno_register right) {
    const amno_label done = amno_asm_label(as), wide = amno_asm_begin_rare(as);
    load_constant(as, AMNO_R_SCRATCH, 0);
    put_modrm(as, WIDE, UNARY, DO_DIV, amno_in(right));
    amno_asm_jump(as, done);
    amno_asm_end_rare(as);
    load(as, AMNO_R_TEMPORARY, amno_in(left));
    operate(as, AMNO_OR, AMNO_R_SCRATCH, left, amno_in(right));
    shift(as, DO_SHR, AMNO_R_SCRATCH, AMNO_R_SCRATCH, amno_word(32));
    jump_if(as, CC_NE, wide);
    put_modrm(as, NARROW, UNARY, DO_DIV, amno_in(right));
    amno_asm_place(as, done);
}

void amno_asm_increase(amno_assembler *as, amno_operand memory, int32_t amount) {
    put_group(as, DO_ADD, memory, amno_word((uint64_t)amount));
}

void amno_asm_spend(amno_assembler *as, int32_t amount, amno_label spent) {
    put_group(as, DO_SUB, amno_in(AMNO_R_FUEL), amno_word((uint64_t)amount));
    jump_if(as, CC_L, spent);
}

void amno_asm_branch(amno_assembler *as, amno_operand left, amno_condition condition, amno_operand right,
                     amno_label label) {
    if (left.kind == AMNO_IN_REGISTER && amno_same_operand(right, amno_word(0)))
        put_modrm(as, WIDE, TEST, hardware[left.base], left);
    else
        put_group(as, DO_CMP, left, right);
    jump_if(as, condition_codes[condition], label);
}

void amno_asm_branch_on_tag(amno_assembler *as, amno_register value, uint8_t mask, amno_condition condition,
                            uint8_t tag, amno_label label) {
    if (tag) put_modrm(as, NARROW, LEA, RDX, amno_at(value, -(int64_t)tag));
    const amno_register tested = tag ? AMNO_R_SCRATCH : value;
    put_modrm(as, hardware[tested] >= RSP ? REX : NARROW, UNARY_BYTE, DO_TEST, amno_in(tested));
    put(as, mask, 1);
    jump_if(as, condition_codes[condition], label);
}

void amno_asm_jump(amno_assembler *as, amno_label label) {
    put(as, 0xE9, 1);
    refer_to(as, label);
}

void amno_asm_jump_to(amno_assembler *as, amno_register address) {
    put_modrm(as, NARROW, INDIRECT, DO_JMP, amno_in(address));
}

void amno_asm_call(amno_assembler *as, amno_label label) {
    put(as, 0xE8, 1);
    refer_to(as, label);
}

void amno_asm_return(amno_assembler *as) {
    put(as, 0xC3, 1);
}

void amno_asm_call_c(amno_assembler *as, uintptr_t function) {
    load_constant(as, AMNO_R_TEMPORARY, (int64_t)function);
    put_modrm(as, NARROW, INDIRECT, DO_CALL, amno_in(AMNO_R_TEMPORARY));
}

void amno_asm_enter(amno_assembler *as) {
    for (size_t i = 0; i < sizeof callee_saved; i++) put_with_register(as, NARROW, 0x50, callee_saved[i]);
    put_group(as, DO_SUB, amno_in(AMNO_R_STACK), amno_word(8));
    load(as, AMNO_R_MACHINE, amno_in(R_RDI));
    load(as, AMNO_R_TEMPORARY, amno_in(R_RSI));
}

void amno_asm_leave(amno_assembler *as) {
    put_group(as, DO_ADD, amno_in(AMNO_R_STACK), amno_word(8));
    for (size_t i = sizeof callee_saved; i-- > 0;) put_with_register(as, NARROW, 0x58, callee_saved[i]);
    amno_asm_return(as);
}

void amno_asm_align(amno_assembler *as, uint32_t bytes) {
    // The forms of NOP that Intel and AMD recommend, by length.
    static const int64_t nops[] = {0, 0x90, 0x9066, 0x1F0F, 0x401F0F, 0x441F0F, 0x441F0F66, 0x801F0F, 0x841F0F};
    for (uint32_t left = (uint32_t)-as->sections[as->section].count & (bytes - 1), length; left; left -= length) {
        length = left < 8 ? left : 8;
        put(as, nops[length], length);
    }
}

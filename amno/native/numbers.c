#include "amno/native/numbers.h"

#include "amno/native/frames.h"
#include "amno/native/paths.h"
#include "amno/native/places.h"
#include "amno/run/slow_paths.h"

typedef enum { GOES_ON, BRANCHES, ESCAPES } slow_outcome;

typedef struct {
    uint32_t names[2]; // the second is AMNO_NAMES for the instruction's word
    amno_operand values[2];
    uint32_t facts[2];
    bool is_wary;    // of values that are not small
    amno_label slow; // for those, and for overflows
} operands;

static uint64_t outcome_of(const amno_instruction *code, const amno_instruction *next) {
    return next == code + 1 ? GOES_ON : next == code->target ? BRANCHES : ESCAPES;
}

static uint64_t compare(amno_machine *machine, const amno_instruction *code, amno_value left, amno_value right) {
    return outcome_of(code, amno_compare_slowly(machine, code, left, right));
}

// The home of the result may hold another value.
static uint64_t compute(amno_machine *machine, const amno_instruction *code, amno_value left, amno_value right) {
    amno_value *home = &machine->registers[code->registers[0]];
    const amno_value other = *home;
    const amno_instruction *next = amno_compute_slowly(machine, code, left, right);
    machine->registers[AMNO_HELPER_RESULT] = *home;
    *home = other;
    return outcome_of(code, next);
}

static bool has(const operands *both, uint32_t side, uint32_t facts) {
    return (both->facts[side] & facts) == facts;
}

// The left one goes in a register.
static operands load_operands(amno_translator *t, const uint16_t *names, bool has_word) {
    const amno_instruction *code = t->state.code;
    operands both = {.names = {names[0], has_word ? AMNO_NAMES : names[1]}, .is_wary = amno_was_slow(code)};
    const amno_place right = has_word ? amno_constant_place(code->word) : t->state.places[names[1]];
    both.facts[0] = t->state.places[names[0]].facts;
    both.facts[1] = right.facts;
    both.values[0] = amno_in(amno_load(t, names[0]));
    both.values[1] =
        right.at.kind == AMNO_IN_CODE && has(&both, 1, AMNO_IS_SMALL) ? right.at : amno_in(amno_load(t, names[1]));
    return both;
}

// Calls a slow path, and goes on only if that does. `fails` is zero if it cannot branch.
static void call_slowly(amno_translator *t, const operands *both, uintptr_t helper, amno_label fails) {
    const amno_instruction *code = t->state.code;
    const amno_operand outcome = amno_in(AMNO_R_TEMPORARY);
    amno_call_helper(t, helper, (amno_operand[]){amno_word((uintptr_t)code), both->values[0], both->values[1]}, 3);
    if (fails) amno_asm_branch(&t->as, outcome, AMNO_IF_EQUAL, amno_word(BRANCHES), fails);
    amno_asm_branch(&t->as, outcome, AMNO_IF_UNEQUAL, amno_word(GOES_ON), amno_label_of(t, code->site->escape));
}

static void require_small(amno_translator *t, operands *both) {
    for (uint32_t side = 0; side < 2; side++) {
        if (has(both, side, AMNO_IS_SMALL)) continue;
        amno_asm_branch_on_tag(&t->as, both->values[side].base, AMNO_TAG_MASK, AMNO_IF_UNEQUAL, AMNO_SMALL, both->slow);
        if (!both->is_wary) amno_learn(t, both->names[side], AMNO_IS_SMALL);
        if (amno_same_operand(both->values[0], both->values[1])) break;
    }
}

static void require_natural(amno_translator *t, const operands *both, uint32_t side) {
    if (has(both, side, AMNO_IS_NATURAL)) return;
    amno_asm_branch(&t->as, both->values[side], AMNO_IF_LESS, amno_word(0), both->slow);
    if (!both->is_wary) amno_learn(t, both->names[side], AMNO_IS_NATURAL);
}

void amno_translate_comparison(amno_translator *t) {
    amno_assembler *as = &t->as;
    const amno_instruction *code = t->state.code;
    const bool wants_less = code->opcode == AMNO_OP_LESS || code->opcode == AMNO_OP_LESS_WORD;
    operands both =
        load_operands(t, code->registers, code->opcode == AMNO_OP_LESS_WORD || code->opcode == AMNO_OP_NOT_LESS_WORD);
    const amno_label holds = amno_asm_label(as);
    const bool are_small = has(&both, 0, AMNO_IS_SMALL) && has(&both, 1, AMNO_IS_SMALL);
    amno_label fails = 0;
    if (!are_small && both.is_wary) {
        t->state.must_poll = true;
        fails = amno_label_of(t, code->target);
        both.slow = amno_asm_begin_rare(as);
        call_slowly(t, &both, (uintptr_t)compare, fails);
        amno_asm_jump(as, holds);
        amno_asm_end_rare(as);
    } else if (!are_small) {
        both.slow = amno_stop_label(t);
    }
    require_small(t, &both);
    amno_asm_branch(as, both.values[0], wants_less ? AMNO_IF_NOT_LESS : AMNO_IF_LESS, both.values[1],
                    fails ? fails : amno_label_of(t, code->target));
    amno_asm_place(as, holds);
    t->state.code++;
}

// The functions below leave the result in AMNO_R_TEMPORARY, and return what is known of it.

static uint32_t natural_if(bool condition) {
    return condition ? AMNO_IS_NATURAL : AMNO_IS_SMALL;
}

static uint32_t multiply(amno_translator *t, const operands *both) {
    const amno_register left = both->values[0].base, result = AMNO_R_TEMPORARY;
    if (both->values[1].kind == AMNO_IN_CODE) {
        const amno_operand factor = amno_word((uint64_t)amno_number((amno_value)both->values[1].number));
        amno_asm_checked(&t->as, AMNO_TIMES, result, left, factor, both->slow);
    } else {
        amno_asm_operate(&t->as, AMNO_SHIFT_DOWN_SIGNED, result, left, amno_word(3));
        amno_asm_checked(&t->as, AMNO_TIMES, result, result, both->values[1], both->slow);
    }
    return natural_if((has(both, 0, AMNO_IS_NATURAL) && has(both, 1, AMNO_IS_NATURAL)) ||
                      amno_same_operand(both->values[0], both->values[1]));
}

// This rounds down, so it is right for negative numbers too.
static uint32_t shift_down(amno_translator *t, const operands *both, amno_operand count) {
    amno_asm_operate(&t->as, AMNO_SHIFT_DOWN_SIGNED, AMNO_R_TEMPORARY, both->values[0].base, count);
    amno_asm_operate(&t->as, AMNO_AND, AMNO_R_TEMPORARY, AMNO_R_TEMPORARY, amno_word(~(uint64_t)AMNO_TAG_MASK));
    return natural_if(has(both, 0, AMNO_IS_NATURAL));
}

// Granlund and Montgomery's division by multiplication, exact for dividends below 2^63.
static uint32_t divide_by_constant(amno_translator *t, const operands *both, bool wants_quotient) {
    amno_assembler *as = &t->as;
    const amno_register left = both->values[0].base, result = AMNO_R_TEMPORARY, quotient = AMNO_R_SCRATCH;
    const uint64_t divisor = (uint64_t)both->values[1].number;
    const uint64_t shift = 63U - (uint32_t)__builtin_clzll(divisor);
    if (divisor == UINT64_C(1) << shift) {
        if (wants_quotient) return shift_down(t, both, amno_word(shift - 3));
        amno_asm_operate(as, AMNO_AND, result, left, amno_word(divisor - 1));
        return AMNO_IS_NATURAL;
    }
    require_natural(t, both, 0);
    amno_asm_multiply_high(as, left, (uint64_t)(((__uint128_t)1 << (64 + shift)) / divisor) + 1);
    amno_asm_operate(as, AMNO_SHIFT_DOWN, quotient, quotient, amno_word(shift));
    if (wants_quotient) {
        amno_asm_operate(as, AMNO_SHIFT_UP, result, quotient, amno_word(3));
    } else {
        amno_asm_move(as, amno_in(result), amno_word(-divisor));
        amno_asm_operate(as, AMNO_TIMES, result, result, amno_in(quotient));
        amno_asm_operate(as, AMNO_PLUS, result, result, amno_in(left));
    }
    return AMNO_IS_NATURAL;
}

static uint32_t divide(amno_translator *t, const operands *both, bool wants_quotient) {
    const amno_operand divisor = both->values[1];
    if (divisor.kind == AMNO_IN_CODE) return divide_by_constant(t, both, wants_quotient);
    require_natural(t, both, 0);
    amno_asm_branch(&t->as, divisor, AMNO_IF_NOT_GREATER, amno_word(0), both->slow);
    amno_asm_divide(&t->as, both->values[0].base, divisor.base);
    if (wants_quotient)
        amno_asm_operate(&t->as, AMNO_SHIFT_UP, AMNO_R_TEMPORARY, AMNO_R_TEMPORARY, amno_word(3));
    else
        amno_asm_move(&t->as, amno_in(AMNO_R_TEMPORARY), amno_in(AMNO_R_SCRATCH));
    return AMNO_IS_NATURAL;
}

enum { LONGEST_SHIFT = 62 };

static uint32_t shift(amno_translator *t, const operands *both, bool is_left) {
    amno_assembler *as = &t->as;
    const amno_register result = AMNO_R_TEMPORARY;
    amno_operand count = amno_word((uint64_t)amno_number((amno_value)both->values[1].number));
    if (both->values[1].kind != AMNO_IN_CODE) {
        require_natural(t, both, 1);
        amno_asm_branch(as, both->values[1], AMNO_IF_GREATER, amno_word(amno_small(LONGEST_SHIFT)), both->slow);
        amno_asm_operate(as, AMNO_SHIFT_DOWN, AMNO_R_SCRATCH, both->values[1].base, amno_word(3));
        count = amno_in(AMNO_R_SCRATCH);
    }
    if (!is_left) return shift_down(t, both, count);
    amno_asm_move(as, amno_in(result), amno_word(1));
    amno_asm_operate(as, AMNO_SHIFT_UP, result, result, count);
    amno_asm_checked(as, AMNO_TIMES, result, result, both->values[0], both->slow);
    return natural_if(has(both, 0, AMNO_IS_NATURAL));
}

static uint32_t negate(amno_translator *t, const operands *both, bool is_absolute) {
    amno_asm_move(&t->as, amno_in(AMNO_R_TEMPORARY), amno_word(0));
    amno_asm_checked(&t->as, AMNO_MINUS, AMNO_R_TEMPORARY, AMNO_R_TEMPORARY, both->values[0], both->slow);
    if (is_absolute) amno_asm_operate(&t->as, AMNO_GREATEST, AMNO_R_TEMPORARY, AMNO_R_TEMPORARY, both->values[0]);
    return natural_if(is_absolute);
}

static uint32_t combine(amno_translator *t, const operands *both, amno_operation operation) {
    const bool naturals[] = {has(both, 0, AMNO_IS_NATURAL), has(both, 1, AMNO_IS_NATURAL)};
    if (operation == AMNO_PLUS || operation == AMNO_MINUS)
        amno_asm_checked(&t->as, operation, AMNO_R_TEMPORARY, both->values[0].base, both->values[1], both->slow);
    else
        amno_asm_operate(&t->as, operation, AMNO_R_TEMPORARY, both->values[0].base, both->values[1]);
    if (operation == AMNO_AND || operation == AMNO_GREATEST) return natural_if(naturals[0] || naturals[1]);
    return natural_if(operation != AMNO_MINUS && naturals[0] && naturals[1]);
}

static uint32_t compute_small(amno_translator *t, const operands *both, netfmt_system relation) {
    switch (relation) {
    case NETFMT_ADD: return combine(t, both, AMNO_PLUS);
    case NETFMT_SUBTRACT: return combine(t, both, AMNO_MINUS);
    case NETFMT_MULTIPLY: return multiply(t, both);
    case NETFMT_DIVIDE:
    case NETFMT_MODULO: return divide(t, both, relation == NETFMT_DIVIDE);
    case NETFMT_MIN: return combine(t, both, AMNO_LEAST);
    case NETFMT_MAX: return combine(t, both, AMNO_GREATEST);
    case NETFMT_BIT_AND: return combine(t, both, AMNO_AND);
    case NETFMT_BIT_OR: return combine(t, both, AMNO_OR);
    case NETFMT_BIT_XOR: return combine(t, both, AMNO_XOR);
    case NETFMT_SHIFT_LEFT:
    case NETFMT_SHIFT_RIGHT: return shift(t, both, relation == NETFMT_SHIFT_LEFT);
    default: return negate(t, both, relation == NETFMT_ABS);
    }
}

static bool has_code_for_small(const amno_instruction *code, const operands *both) {
    const amno_operand right = both->values[1];
    switch (code->site->operation) {
    case NETFMT_DIVIDE:
    case NETFMT_MODULO: return right.kind != AMNO_IN_CODE || right.number > 0;
    case NETFMT_SHIFT_LEFT:
    case NETFMT_SHIFT_RIGHT: return right.kind != AMNO_IN_CODE || (uint64_t)right.number <= amno_small(LONGEST_SHIFT);
    case NETFMT_NEGATE:
    case NETFMT_ABS: return true;
    default: return code->opcode != AMNO_OP_SYSTEM;
    }
}

// A sum goes straight to its register, which is the left operand's if that has no other use.
static void add_in_place(amno_translator *t, operands *both, amno_operation operation) {
    amno_assembler *as = &t->as;
    const uint32_t name = t->state.code->registers[0];
    const amno_register left = both->values[0].base;
    const bool overwrites = !amno_outlives_instruction(t, left) && !amno_same_operand(both->values[0], both->values[1]);
    const amno_register result = overwrites ? left : amno_take_register(t, name);
    const amno_label overflow = amno_asm_begin_rare(as);
    if (overwrites) amno_asm_operate(as, operation == AMNO_PLUS ? AMNO_MINUS : AMNO_PLUS, left, left, both->values[1]);
    amno_asm_end_rare(as);
    both->slow = amno_stop_label(t); // it follows the undoing
    require_small(t, both);
    amno_asm_checked(as, operation, result, left, both->values[1], overflow);
    amno_retire(t);
    const bool is_natural = operation == AMNO_PLUS && has(both, 0, AMNO_IS_NATURAL) && has(both, 1, AMNO_IS_NATURAL);
    amno_set_place(t, name, (amno_place){amno_in(result), 0, natural_if(is_natural)});
}

static void compute_in_any_way(amno_translator *t, const operands *both) {
    const amno_instruction *code = t->state.code;
    t->state.must_poll = true;
    call_slowly(t, both, (uintptr_t)compute, code->opcode == AMNO_OP_SYSTEM ? amno_label_of(t, code->target) : 0);
    amno_asm_move(&t->as, amno_in(AMNO_R_TEMPORARY), amno_home_of(AMNO_HELPER_RESULT));
}

void amno_translate_computation(amno_translator *t) {
    amno_assembler *as = &t->as;
    const amno_instruction *code = t->state.code;
    const netfmt_system relation = (netfmt_system)code->site->operation;
    operands both = load_operands(t, code->registers + 1,
                                  code->opcode == AMNO_OP_ADD_WORD || code->opcode == AMNO_OP_MULTIPLY_WORD ||
                                      code->opcode == AMNO_OP_DIVIDE_WORD || code->opcode == AMNO_OP_MODULO_WORD);
    if (!both.is_wary && (relation == NETFMT_ADD || relation == NETFMT_SUBTRACT)) {
        add_in_place(t, &both, relation == NETFMT_ADD ? AMNO_PLUS : AMNO_MINUS);
        t->state.code++;
        return;
    }
    uint32_t facts = 0;
    if (!has_code_for_small(code, &both)) {
        compute_in_any_way(t, &both);
    } else if (both.is_wary) {
        const amno_label done = amno_asm_label(as);
        both.slow = amno_asm_begin_rare(as);
        compute_in_any_way(t, &both);
        amno_asm_jump(as, done);
        amno_asm_end_rare(as);
        require_small(t, &both);
        compute_small(t, &both, relation);
        amno_asm_place(as, done);
    } else {
        both.slow = amno_stop_label(t);
        require_small(t, &both);
        facts = compute_small(t, &both, relation);
    }
    amno_retire(t);
    if (netfmt_system_relations[relation].outputs)
        amno_asm_move(as, amno_in(amno_define(t, code->registers[0], facts)), amno_in(AMNO_R_TEMPORARY));
    t->state.code++;
}

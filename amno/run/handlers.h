// The bodies of the instructions, for execute.c alone. One that succeeds falls out with `code` at the instruction to
// do next, so that bodies can be put end to end.
#pragma once

#include "amno/core/machine.h"

#define OPERAND(place) machine->registers[code->registers[place]]

// The loop keeps three of the machine's fields to itself, and lends them back around calls that use them.
// Its own count of fuel is one less, so that the sign alone says when to stop.
#define LEND (machine->top = top, machine->frame = frame, machine->fuel = fuel + 1)
#define TAKE_BACK (top = machine->top, frame = machine->frame)
#define POLL(stop) \
    if (AMNO_UNLIKELY(fuel < 0) || AMNO_UNLIKELY((uintptr_t)top > machine->limit)) { \
        __asm__("" : "+r"(top)); /* or GCC copies it for the stop before the test */ \
        goto stop; \
    }

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void gather(const amno_machine *machine, amno_value *cells, const uint16_t *names, uint32_t count) {
#pragma GCC unroll 6
    for (uint32_t i = 0; i < count; i++) cells[i] = machine->registers[names[i]];
}

ALWAYS_INLINE void scatter(amno_machine *machine, const amno_value *cells, const uint16_t *names, uint32_t count) {
#pragma GCC unroll 6
    for (uint32_t i = 0; i < count; i++) machine->registers[names[i]] = cells[i];
}

// The names are `count` sources and then their destinations. All are read before any is written.
ALWAYS_INLINE void move_all(amno_machine *machine, const uint16_t *names, uint32_t count) {
    amno_value few[AMNO_UNROLLED];
    amno_value *values = __builtin_constant_p(count) ? few : machine->registers + AMNO_RULE_REGISTERS;
    gather(machine, values, names, count);
    scatter(machine, values, names + count, count);
}

ALWAYS_INLINE amno_value save(const amno_machine *machine, amno_value *top, const amno_instruction *resume,
                              amno_value parent, const uint16_t *names, uint32_t count) {
    top[0] = amno_tagged(resume, 0);
    top[AMNO_FRAME_PARENT] = parent;
    gather(machine, top + AMNO_FRAME_SLOTS, names, count);
    return amno_tagged(top, AMNO_NODE);
}

ALWAYS_INLINE uint64_t divide_by_word(amno_value dividend, const amno_instruction *code) {
    return (uint64_t)((__uint128_t)dividend * code->reciprocal >> 64) >> code->tag;
}

// Subst: building.

#define DO_LOAD OPERAND(0) = code->word, code++;
#define DO_NEW_POINT OPERAND(0) = amno_new_point(&top), code++;
#define DO_RESOLVE \
    left = *amno_cell_of(OPERAND(1)); \
    OPERAND(0) = left == AMNO_WAITED ? OPERAND(1) : left; \
    code++;
#define DO_BUILD_LIST OPERAND(0) = amno_new_list(&top, OPERAND(1), OPERAND(2)) | code->tag, code++;
#define BUILD(count, names) \
    top[0] = code->word; \
    gather(machine, top + 1, (names) + 1, count); \
    OPERAND(0) = amno_tagged(top, code->tag); \
    top += 1 + (count), code++;
#define DO_BUILD_OPEN \
    { \
        const amno_value compound = amno_new_compound(&top, code->word); \
        const amno_site *site = code->site; \
        amno_value *cells = amno_children(compound); \
        for (uint32_t i = 0; i < code->count; i++) \
            cells[i] = \
                site->opens[i] ? amno_tagged(cells + i, AMNO_POINT) : machine->registers[site->registers[1 + i]]; \
        for (uint32_t i = 0; i < code->count; i++) \
            if (site->opens[i]) machine->registers[site->registers[1 + i]] = cells[i]; \
        OPERAND(0) = compound | code->tag; \
        code++; \
    }
#define DO_FILL amno_store(machine, amno_cell_of(OPERAND(0)), OPERAND(1)), code++;
#define DO_FILL_WORD amno_store(machine, amno_cell_of(OPERAND(0)), code->word), code++;

// The caller has filled the `size` cells at the top, but for the one at `place`.
#define EXTEND(place, size, tag) \
    left = OPERAND(0); \
    OPERAND(1) = top[place] = amno_tagged(top + (place), AMNO_POINT); \
    amno_store(machine, amno_cell_of(left), amno_tagged(top, tag)); \
    top += (size), code++;
#define DO_EXTEND_LIST \
    top[0] = OPERAND(2); \
    EXTEND(1, 2, code->tag)
#define DO_EXTEND_UNARY \
    top[0] = code->word; \
    EXTEND(1, 2, code->tag)
#define DO_EXTEND_NODE \
    { \
        const size_t place = code->tag >> 3, count = code->count; \
        top[0] = code->word; \
        for (size_t i = 1; i < count; i++) top[i + (i > place)] = OPERAND(1 + i); \
        EXTEND(1 + place, 1 + count, code->tag & AMNO_TAG_MASK) \
    }

// FindRule and Normalize: taking apart, and testing.

#define MISMATCH \
    { \
        if (AMNO_UNLIKELY(amno_is_point(left))) goto subject_is_point; \
        BRANCH(code->target); \
    }
#define DO_MATCH_LIST \
    left = OPERAND(0); \
    if (AMNO_UNLIKELY(!amno_is_list(left))) MISMATCH \
    scatter(machine, amno_cells(left), code->registers + 1, 2); \
    code++;
#define MATCH(count, names) \
    left = OPERAND(0); \
    if (AMNO_UNLIKELY(!amno_is_node(left) || *amno_cells(left) != code->word)) MISMATCH \
    scatter(machine, amno_cells(left) + 1, (names) + 1, count); \
    code++;
#define DO_OPEN_LIST \
    left = OPERAND(0); \
    if (AMNO_UNLIKELY(!amno_is_list(left)) && !amno_is_list(left = amno_resolve(left))) goto open; \
    scatter(machine, amno_cells(left), code->registers + 1, 2); \
    code++;
#define DO_OPEN_NODE \
    left = amno_resolve(OPERAND(0)); \
    if (!amno_is_node(left) || *amno_cells(left) != code->word) goto open; \
    scatter(machine, amno_cells(left) + 1, code->site->registers + 1, code->count); \
    code++;
#define DO_UNIFY \
    left = OPERAND(0), right = OPERAND(1); \
    if (amno_is_immediate(left | right)) { \
        if (left != right) goto backtrack; \
    } else if (amno_is_point(left) && *amno_cell_of(left) == left && amno_is_surely_known(right)) { \
        amno_store(machine, amno_cell_of(left), right); \
    } else { \
        goto unify; \
    } \
    code++;
#define DO_SWITCH \
    left = OPERAND(0); \
    if (AMNO_UNLIKELY(amno_is_point(left))) goto subject_is_point; \
    left = amno_hash_get(&code->site->cases, amno_key_of(left)); \
    if (!left) BRANCH(code->target); \
    code = amno_address(left, 0);

#define DO_SWITCH_CONSTRUCTOR \
    left = OPERAND(0); \
    if (AMNO_UNLIKELY(amno_is_point(left))) goto subject_is_point; \
    if (amno_is_compound(left)) left = amno_header_of(left); \
    right = amno_header_id(left) - (amno_value)code->tag; \
    BRANCH(amno_is_constructor(left) && right < code->count \
               ? ((const amno_instruction *const *)amno_address(code->word, 0))[right] \
               : code->target);

#define DO_SAME \
    left = OPERAND(0), right = OPERAND(1); \
    if (left != right) { \
        if (AMNO_UNLIKELY(!amno_is_immediate(left | right))) goto decide; \
        BRANCH(code->target); \
    } \
    code++;
#define DO_DIFFERENT \
    left = OPERAND(0), right = OPERAND(1); \
    if (AMNO_UNLIKELY(left == right)) BRANCH(code->target); \
    if (AMNO_UNLIKELY(!amno_is_immediate(left | right))) goto decide; \
    code++;
#define DO_SAME_WORD \
    left = OPERAND(0); \
    if (left != code->word) MISMATCH \
    code++;
#define DO_DIFFERENT_WORD \
    left = OPERAND(0), right = code->word; \
    if (AMNO_UNLIKELY(left == right)) BRANCH(code->target); \
    if (AMNO_UNLIKELY(amno_is_point(left))) goto decide; \
    code++;
#define COMPARISON(second, holds_if_less) \
    left = OPERAND(0), right = (second); \
    if (AMNO_UNLIKELY(!amno_is_small(left | right))) goto compare_slowly; \
    if (AMNO_UNLIKELY(((int64_t)left < (int64_t)right) != (holds_if_less))) BRANCH(code->target); \
    code++;
#define DO_LESS COMPARISON(OPERAND(1), true)
#define DO_NOT_LESS COMPARISON(OPERAND(1), false)
#define DO_LESS_WORD COMPARISON(code->word, true)
#define DO_NOT_LESS_WORD COMPARISON(code->word, false)

// Normalize: computing. `checked` has the tags of the operands that are not in the instruction.

#define ARITHMETIC(second, checked, overflows, operand) \
    { \
        int64_t result = 0; \
        left = OPERAND(1), right = (second); \
        if (AMNO_UNLIKELY(!amno_is_small(checked) || overflows((int64_t)left, (int64_t)(operand), &result))) \
            goto compute_slowly; \
        OPERAND(0) = (amno_value)result; \
        code++; \
    }
#define DO_ADD ARITHMETIC(OPERAND(2), left | right, __builtin_add_overflow, right)
#define DO_ADD_WORD ARITHMETIC(code->word, left, __builtin_add_overflow, right)
#define DO_SUBTRACT ARITHMETIC(OPERAND(2), left | right, __builtin_sub_overflow, right)
#define DO_MULTIPLY ARITHMETIC(OPERAND(2), left | right, __builtin_mul_overflow, amno_number(right))
#define DO_MULTIPLY_WORD ARITHMETIC(code->word, left, __builtin_mul_overflow, amno_number(right))

// For operands that are small and not negative, and a divisor that is not zero.
#define DIVISION(second, checked, result) \
    left = OPERAND(1), right = (second); \
    if (AMNO_UNLIKELY(!amno_is_small(checked) || (int64_t)(checked) < 0 || right == 0)) goto compute_slowly; \
    OPERAND(0) = (result); \
    code++;
// Many processors divide 32 bits several times as fast as 64.
#define NARROWLY(sign) ((left | right) >> 32 ? left sign right : (uint32_t)left sign(uint32_t) right)
#define DO_DIVIDE DIVISION(OPERAND(2), left | right, (amno_value)NARROWLY(/) << 3)
#define DO_MODULO DIVISION(OPERAND(2), left | right, NARROWLY(%))
#define DO_DIVIDE_WORD DIVISION(code->word, left, divide_by_word(left, code) << 3)
#define DO_MODULO_WORD DIVISION(code->word, left, left - divide_by_word(left, code) * right)
// These give a small integer for two small ones, and need no untagging.
#define CLOSED(result) \
    left = OPERAND(1), right = OPERAND(2); \
    if (AMNO_UNLIKELY(!amno_is_small(left | right))) goto compute_slowly; \
    OPERAND(0) = (result); \
    code++;
#define DO_MIN CLOSED((int64_t)left < (int64_t)right ? left : right)
#define DO_MAX CLOSED((int64_t)left > (int64_t)right ? left : right)
#define DO_BIT_AND CLOSED((left) & (right))
#define DO_BIT_OR CLOSED(left | right)
#define DO_BIT_XOR CLOSED(left ^ right)
#define DO_SYSTEM \
    left = OPERAND(1), right = OPERAND(2); \
    goto compute_slowly;
#define DO_BUILTIN \
    LEND; \
    code = amno_call_builtin(machine, code); \
    top = machine->top; \
    if (!code) goto backtrack;
#define DO_NO_ROW \
    LEND; \
    if (amno_has_row(machine, code)) BRANCH(code->target); \
    code++;
#define DO_EXPECT_BOUND \
    if (AMNO_UNLIKELY(amno_is_point(OPERAND(0)))) goto subject_is_point; \
    code++;
#define DO_EXPECT code = amno_is_as_expected(machine, code) ? code + 1 : code->site->escape;

// Calls and choices.

#define PUSH(count, names) \
    frame = save(machine, top, code->target, frame, names, count); \
    top += AMNO_FRAME_SLOTS + (count), code++;
#define TRY(count, names) \
    left = save(machine, top, code->target, frame, names, count); \
    top += AMNO_FRAME_SLOTS + (count), code++; \
    amno_push_choice(machine, top, left);
// A frame at the top of the heap, and newer than every choice, is dead once it is read; so frames act as a stack.
#define RESUME(count, names) \
    { \
        amno_value *cells = amno_frame_cells(frame); \
        frame = cells[AMNO_FRAME_PARENT]; \
        scatter(machine, cells + AMNO_FRAME_SLOTS, names, count); \
        if (AMNO_LIKELY(cells >= machine->guard && cells + AMNO_FRAME_SLOTS + (count) == top)) top = cells; \
        code++; \
    }
#define JUMP(count, names) \
    move_all(machine, names, count); \
    fuel -= code->cost; \
    POLL(stop_at_jump); \
    code = code->target;
#define RETURN(count, names) \
    move_all(machine, names, count); \
    fuel -= code->cost; \
    POLL(stop_at_return); \
    PROCEED;
#define DO_CUT amno_cut_choices(machine, OPERAND(0)), code++;
#define DO_RECALL \
    if (!amno_recall_outputs(machine, code)) BRANCH(code->target); \
    code++;
#define DO_KEEP amno_offer_outputs(machine, code), code++;
#define DO_GOTO code = code->target;
#define DO_FAIL goto backtrack;
#define DO_TALLY machine->statistics.general_substitutions += (uint64_t)code->cost, code++;
#define DO_STEP \
    fuel -= code->cost; \
    LEND; \
    amno_hand_over(machine, code->site, code->count); \
    goto leave;
#define DO_ENTER \
    LEND; \
    entry = amno_template_entry(machine, code); \
    if (entry) GO(entry); \
    amno_hand_over(machine, code->site, code->count); \
    goto leave;

// The range is not empty. What remains of it is the same call from the next member, which code[-1] makes.
#define DO_RANGE \
    left = machine->registers[0], right = machine->registers[1]; \
    if (AMNO_UNLIKELY(code->tag != AMNO_MODE_RESULT || !amno_is_small(left | right))) { \
        LEND; \
        if (!amno_take_member(machine, code)) goto backtrack; \
        TAKE_BACK; \
    } else if (left != right) { \
        const amno_value rest = amno_new_frame(&top, code - 1, frame); \
        amno_frame_slots(rest)[0] = left + amno_small(1); \
        amno_frame_slots(rest)[1] = right; \
        amno_push_choice(machine, top, rest); \
    } \
    RETURN(0, code->registers)
#define TAKE_ROW(retry, first) \
    LEND; \
    if (!amno_take_row(machine, code->site->callee, retry, first)) goto backtrack; \
    TAKE_BACK; \
    RETURN(0, code->registers)
#define DO_TABLE TAKE_ROW(code + 1, true)
#define DO_NEXT_ROW TAKE_ROW(code - 1, false)

#define DO_ROUTINE \
    LEND; \
    code = code->routine(machine, code); \
    if (code == AMNO_TO_LOOP) return NULL; \
    TAKE_BACK, fuel = machine->fuel - 1; \
    if (!code) goto backtrack; \
    if (!code->handler) goto by_opcode;
#define DO_YIELD \
    left = amno_frame_slots(frame)[0]; \
    for (uint32_t i = 0; i < amno_child_count(left); i++) machine->registers[i] = amno_children(left)[i]; \
    frame = amno_frame_parent(frame); \
    PROCEED;
#define DO_RECEIVE \
    left = amno_frame_slots(frame)[0]; \
    for (uint32_t i = 0; i < amno_child_count(left); i++) \
        amno_bind(machine, amno_children(left)[i], machine->registers[i]); \
    frame = amno_frame_parent(frame); \
    goto stop;
#define DO_FORK_END goto stop;
#define DO_ANSWER \
    if (!amno_only_counts(machine)) goto stop; \
    machine->statistics.answers++; \
    goto backtrack;
#define DO_AGENDA goto stop;
#define DO_INNER_ANSWER goto stop;
#define DO_INNER_END goto stop;
#define DO_ROOT goto stop;
#define DO_BLOCKED goto stop;

// The members of each family.
#define DO_BUILD_0 BUILD(0, code->registers)
#define DO_BUILD_1 BUILD(1, code->registers)
#define DO_BUILD_2 BUILD(2, code->registers)
#define DO_BUILD_3 BUILD(3, code->registers)
#define DO_BUILD_4 BUILD(4, code->registers)
#define DO_BUILD_5 BUILD(5, code->registers)
#define DO_BUILD_6 BUILD(6, code->registers)
#define DO_BUILD_MANY BUILD(code->count, code->site->registers)
#define DO_MATCH_0 MATCH(0, code->registers)
#define DO_MATCH_1 MATCH(1, code->registers)
#define DO_MATCH_2 MATCH(2, code->registers)
#define DO_MATCH_3 MATCH(3, code->registers)
#define DO_MATCH_4 MATCH(4, code->registers)
#define DO_MATCH_5 MATCH(5, code->registers)
#define DO_MATCH_6 MATCH(6, code->registers)
#define DO_MATCH_MANY MATCH(code->count, code->site->registers)
#define DO_PUSH_0 PUSH(0, code->registers)
#define DO_PUSH_1 PUSH(1, code->registers)
#define DO_PUSH_2 PUSH(2, code->registers)
#define DO_PUSH_3 PUSH(3, code->registers)
#define DO_PUSH_4 PUSH(4, code->registers)
#define DO_PUSH_5 PUSH(5, code->registers)
#define DO_PUSH_6 PUSH(6, code->registers)
#define DO_PUSH_MANY PUSH(code->count, code->site->registers)
#define DO_TRY_0 TRY(0, code->registers)
#define DO_TRY_1 TRY(1, code->registers)
#define DO_TRY_2 TRY(2, code->registers)
#define DO_TRY_3 TRY(3, code->registers)
#define DO_TRY_4 TRY(4, code->registers)
#define DO_TRY_5 TRY(5, code->registers)
#define DO_TRY_6 TRY(6, code->registers)
#define DO_TRY_MANY TRY(code->count, code->site->registers)
#define DO_RESUME_0 RESUME(0, code->registers)
#define DO_RESUME_1 RESUME(1, code->registers)
#define DO_RESUME_2 RESUME(2, code->registers)
#define DO_RESUME_3 RESUME(3, code->registers)
#define DO_RESUME_4 RESUME(4, code->registers)
#define DO_RESUME_5 RESUME(5, code->registers)
#define DO_RESUME_6 RESUME(6, code->registers)
#define DO_RESUME_MANY RESUME(code->count, code->site->registers)
#define DO_JUMP_0 JUMP(0, code->registers)
#define DO_JUMP_1 JUMP(1, code->registers)
#define DO_JUMP_2 JUMP(2, code->registers)
#define DO_JUMP_3 JUMP(3, code->registers)
#define DO_JUMP_4 JUMP(4, code->registers)
#define DO_JUMP_5 JUMP(5, code->registers)
#define DO_JUMP_6 JUMP(6, code->registers)
#define DO_JUMP_MANY JUMP(code->count, code->site->registers)
#define DO_RETURN_0 RETURN(0, code->registers)
#define DO_RETURN_1 RETURN(1, code->registers)
#define DO_RETURN_2 RETURN(2, code->registers)
#define DO_RETURN_3 RETURN(3, code->registers)
#define DO_RETURN_4 RETURN(4, code->registers)
#define DO_RETURN_5 RETURN(5, code->registers)
#define DO_RETURN_6 RETURN(6, code->registers)
#define DO_RETURN_MANY RETURN(code->count, code->site->registers)

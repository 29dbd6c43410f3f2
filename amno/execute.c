// Subst and Normalize for compiled rules: the loop that carries out instructions.h.
#include "amno/box.h"
#include "amno/find_net.h"
#include "amno/normalize.h"
#include "amno/slow_paths.h"
#include "amno/stepper.h"
#include "amno/table.h"
#include "amno/walk.h"

#ifndef AMNO_SWITCH_DISPATCH
#define INSTRUCTION(name) do_##name:
#define DISPATCH goto *handlers[code->opcode]
#else
#define INSTRUCTION(name) case AMNO_OP_##name:
#define DISPATCH goto dispatch
#endif

#define GO(instruction) \
    do { \
        code = (instruction); \
        DISPATCH; \
    } while (false)
#define NEXT GO(code + 1)
#define BRANCH(instruction) \
    do { \
        code = (instruction); \
        if (!code) BACKTRACK; \
        DISPATCH; \
    } while (false)
#define BACKTRACK goto backtrack

// The loop keeps three of the machine's fields to itself, and lends them back around calls that use them.
#define LEND (machine->top = top, machine->frame = frame, machine->fuel = fuel)
#define TAKE_BACK (top = machine->top, frame = machine->frame)
#define MUST_STOP AMNO_UNLIKELY(fuel <= 0 || (uintptr_t)top > machine->limit)

#define OPERAND(place) machine->registers[code->registers[place]]

// Expands a family of instructions, with `count` a constant in all but the last.
#define FAMILY(name, BODY) \
    INSTRUCTION(name##_0) \
    BODY(0, code->registers) INSTRUCTION(name##_1) BODY(1, code->registers) INSTRUCTION(name##_2) \
        BODY(2, code->registers) INSTRUCTION(name##_3) BODY(3, code->registers) INSTRUCTION(name##_4) \
            BODY(4, code->registers) INSTRUCTION(name##_5) BODY(5, code->registers) INSTRUCTION(name##_6) \
                BODY(6, code->registers) INSTRUCTION(name##_MANY) BODY(code->count, code->site->registers)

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

#define BUILD(count, names) \
    { \
        amno_value *cells = top; \
        cells[0] = code->word; \
        gather(machine, cells + 1, (names) + 1, count); \
        top += 1 + (count); \
        OPERAND(0) = amno_tagged(cells, code->tag); \
        NEXT; \
    }

#define MATCH(count, names) \
    { \
        left = OPERAND(0); \
        if (!amno_is_node(left) || *amno_cells(left) != code->word) MISMATCH; \
        scatter(machine, amno_cells(left) + 1, (names) + 1, count); \
        NEXT; \
    }
#define MISMATCH \
    do { \
        if (AMNO_UNLIKELY(amno_is_point(left))) goto subject_is_point; \
        BRANCH(code->target); \
    } while (false)

#define PUSH(count, names) \
    { \
        frame = save(machine, top, code->target, frame, names, count); \
        top += AMNO_FRAME_SLOTS + (count); \
        NEXT; \
    }

#define TRY(count, names) \
    { \
        const amno_value untried = save(machine, top, code->target, frame, names, count); \
        top += AMNO_FRAME_SLOTS + (count); \
        amno_push_choice(machine, top, untried); \
        NEXT; \
    }

// A frame at the top of the heap, and newer than every choice, is dead once it is read; so frames act as a stack.
#define RESUME(count, names) \
    { \
        amno_value *cells = amno_frame_cells(frame); \
        frame = cells[AMNO_FRAME_PARENT]; \
        scatter(machine, cells + AMNO_FRAME_SLOTS, names, count); \
        if (cells + AMNO_FRAME_SLOTS + (count) == top && cells >= machine->guard) top = cells; \
        NEXT; \
    }

#define JUMP(count, names) \
    { \
        move_all(machine, names, count); \
        fuel -= code->cost; \
        if (MUST_STOP) goto stop_at_call; \
        GO(code->target); \
    }

#define RETURN(count, names) \
    { \
        move_all(machine, names, count); \
        RETURN_RESULTS; \
    }
#define RETURN_RESULTS \
    do { \
        fuel -= code->cost; \
        if (MUST_STOP) goto stop_at_return; \
        GO(amno_frame_code(frame)); \
    } while (false)

#define COMPARISON(second, holds_if_less) \
    { \
        left = OPERAND(0), right = (second); \
        if (AMNO_UNLIKELY(!amno_is_small(left | right))) goto compare_slowly; \
        if (((int64_t)left < (int64_t)right) == (holds_if_less)) NEXT; \
        BRANCH(code->target); \
    }

#define ARITHMETIC(second, overflows, operand) \
    { \
        int64_t result = 0; \
        left = OPERAND(1), right = (second); \
        if (AMNO_UNLIKELY(!amno_is_small(left | right) || overflows((int64_t)left, (int64_t)(operand), &result))) \
            goto compute_slowly; \
        OPERAND(0) = (amno_value)result; \
        NEXT; \
    }

// For operands that are small and not negative, and a divisor that is not zero.
#define DIVISION(second, result) \
    { \
        left = OPERAND(1), right = (second); \
        if (AMNO_UNLIKELY(!amno_is_small(left | right) || (int64_t)left < 0 || (int64_t)right <= 0)) \
            goto compute_slowly; \
        OPERAND(0) = (result); \
        NEXT; \
    }
// Many processors divide 32 bits several times as fast as 64.
#define NARROWLY(operator) ((left | right) >> 32 ? left operator right : (uint32_t)left operator(uint32_t) right)

// NOLINTNEXTLINE(readability-function-size): one function, so that an instruction can jump straight to the next
void amno_execute(amno_machine *machine, const amno_instruction *code) {
    amno_value *top = machine->top;
    amno_value frame = machine->frame;
    int64_t fuel = machine->fuel;
    amno_value left = 0, right = 0;

    // clang-format off
#ifndef AMNO_SWITCH_DISPATCH
#define X(name, operands) &&do_##name,
    static const void *const handlers[] = {AMNO_INSTRUCTIONS(X)};
#undef X
    DISPATCH;
#else
dispatch:
    switch ((amno_opcode)code->opcode)
#endif
    {
    INSTRUCTION(LOAD) {
        OPERAND(0) = code->word;
        NEXT;
    }
    INSTRUCTION(NEW_POINT) {
        OPERAND(0) = amno_new_point(&top);
        NEXT;
    }
    INSTRUCTION(RESOLVE) {
        left = *amno_cell_of(OPERAND(1));
        OPERAND(0) = left == AMNO_WAITED ? OPERAND(1) : left;
        NEXT;
    }
    INSTRUCTION(BUILD_LIST) {
        OPERAND(0) = amno_new_list(&top, OPERAND(1), OPERAND(2)) | code->tag;
        NEXT;
    }
    FAMILY(BUILD, BUILD)
    INSTRUCTION(BUILD_OPEN) {
        const amno_value compound = amno_new_compound(&top, code->word);
        const amno_site *site = code->site;
        amno_value *cells = amno_children(compound);
        for (uint32_t i = 0; i < code->count; i++)
            cells[i] = site->opens[i] ? amno_tagged(cells + i, AMNO_POINT) : machine->registers[site->registers[1 + i]];
        for (uint32_t i = 0; i < code->count; i++)
            if (site->opens[i]) machine->registers[site->registers[1 + i]] = cells[i];
        OPERAND(0) = compound | code->tag;
        NEXT;
    }
    INSTRUCTION(FILL) {
        amno_store(machine, amno_cell_of(OPERAND(0)), OPERAND(1));
        NEXT;
    }
    INSTRUCTION(FILL_WORD) {
        amno_store(machine, amno_cell_of(OPERAND(0)), code->word);
        NEXT;
    }
    INSTRUCTION(EXTEND_LIST) {
        amno_value *hole = amno_cell_of(OPERAND(0));
        top[0] = OPERAND(2);
        OPERAND(1) = top[1] = amno_tagged(top + 1, AMNO_POINT);
        left = amno_tagged(top, code->tag);
        top += 2;
        amno_store(machine, hole, left);
        NEXT;
    }
    INSTRUCTION(EXTEND_NODE) {
        amno_value *hole = amno_cell_of(OPERAND(0));
        const size_t place = code->tag >> 3, count = code->count;
        top[0] = code->word;
        for (size_t i = 1; i < count; i++) top[i + (i > place)] = OPERAND(1 + i);
        OPERAND(1) = top[1 + place] = amno_tagged(top + 1 + place, AMNO_POINT);
        left = amno_tagged(top, code->tag & AMNO_TAG_MASK);
        top += 1 + count;
        amno_store(machine, hole, left);
        NEXT;
    }

    INSTRUCTION(MATCH_LIST) {
        left = OPERAND(0);
        if (!amno_is_list(left)) MISMATCH;
        scatter(machine, amno_cells(left), code->registers + 1, 2);
        NEXT;
    }
    FAMILY(MATCH, MATCH)
    INSTRUCTION(OPEN_LIST) {
        left = amno_resolve(OPERAND(0));
        if (!amno_is_list(left)) goto open;
        scatter(machine, amno_cells(left), code->registers + 1, 2);
        NEXT;
    }
    INSTRUCTION(OPEN_NODE) {
        left = amno_resolve(OPERAND(0));
        if (!amno_is_node(left) || *amno_cells(left) != code->word) goto open;
        scatter(machine, amno_cells(left) + 1, code->site->registers + 1, code->count);
        NEXT;
    }
    INSTRUCTION(UNIFY) {
        left = amno_resolve(OPERAND(0)), right = OPERAND(1);
        if (amno_is_point(left) && amno_is_surely_known(right)) {
            amno_bind(machine, left, right);
            NEXT;
        }
        if (left == right) NEXT;
        if (amno_is_immediate(left | right)) BACKTRACK;
        LEND;
        if (!amno_unify(machine, left, right)) BACKTRACK;
        NEXT;
    }
    INSTRUCTION(SWITCH) {
        left = OPERAND(0);
        if (AMNO_UNLIKELY(amno_is_point(left))) goto subject_is_point;
        const amno_instruction *found = amno_address(amno_hash_get(&code->site->cases, amno_key_of(left)), 0);
        BRANCH(found ? found : code->target);
    }

    INSTRUCTION(SAME) {
        left = OPERAND(0), right = OPERAND(1);
        if (left == right) NEXT;
        if (AMNO_UNLIKELY(!amno_is_immediate(left | right))) goto decide;
        BRANCH(code->target);
    }
    INSTRUCTION(DIFFERENT) {
        left = OPERAND(0), right = OPERAND(1);
        if (left == right) BRANCH(code->target);
        if (AMNO_UNLIKELY(!amno_is_immediate(left | right))) goto decide;
        NEXT;
    }
    INSTRUCTION(SAME_WORD) {
        left = OPERAND(0);
        if (left == code->word) NEXT;
        MISMATCH;
    }
    INSTRUCTION(DIFFERENT_WORD) {
        left = OPERAND(0), right = code->word;
        if (left == right) BRANCH(code->target);
        if (AMNO_UNLIKELY(amno_is_point(left))) goto decide;
        NEXT;
    }
    INSTRUCTION(DIFFERENT_SUM) {
        const amno_value whole = OPERAND(0);
        left = OPERAND(1), right = OPERAND(2);
        // A sum that wraps around can only seem the same, and that is left to the instructions that follow.
        if (AMNO_UNLIKELY(!amno_is_small(whole | left | right))) NEXT;
        if (whole != left + right) GO(code + 3);
        int64_t sum = 0;
        if (AMNO_UNLIKELY(__builtin_add_overflow((int64_t)left, (int64_t)right, &sum))) NEXT;
        BRANCH(code->target);
    }
    INSTRUCTION(LESS) COMPARISON(OPERAND(1), true)
    INSTRUCTION(NOT_LESS) COMPARISON(OPERAND(1), false)
    INSTRUCTION(LESS_WORD) COMPARISON(code->word, true)
    INSTRUCTION(NOT_LESS_WORD) COMPARISON(code->word, false)

    INSTRUCTION(ADD) ARITHMETIC(OPERAND(2), __builtin_add_overflow, right)
    INSTRUCTION(ADD_WORD) ARITHMETIC(code->word, __builtin_add_overflow, right)
    INSTRUCTION(SUBTRACT) ARITHMETIC(OPERAND(2), __builtin_sub_overflow, right)
    INSTRUCTION(MULTIPLY) ARITHMETIC(OPERAND(2), __builtin_mul_overflow, amno_number(right))
    INSTRUCTION(MULTIPLY_WORD) ARITHMETIC(code->word, __builtin_mul_overflow, amno_number(right))
    INSTRUCTION(DIVIDE) DIVISION(OPERAND(2), (amno_value)NARROWLY(/) << 3)
    INSTRUCTION(MODULO) DIVISION(OPERAND(2), NARROWLY(%))
    INSTRUCTION(DIVIDE_WORD) DIVISION(code->word, divide_by_word(left, code) << 3)
    INSTRUCTION(MODULO_WORD) DIVISION(code->word, left - divide_by_word(left, code) * right)
    INSTRUCTION(SYSTEM) {
        left = OPERAND(1), right = OPERAND(2);
        goto compute_slowly;
    }
    INSTRUCTION(NO_ROW) {
        LEND;
        if (amno_has_row(machine, code)) BRANCH(code->target);
        NEXT;
    }
    INSTRUCTION(EXPECT_BOUND) {
        if (AMNO_LIKELY(!amno_is_point(OPERAND(0)))) NEXT;
        goto subject_is_point;
    }
    INSTRUCTION(EXPECT) GO(amno_is_as_expected(machine, code) ? code + 1 : code->escape);

    FAMILY(PUSH, PUSH)
    FAMILY(TRY, TRY)
    FAMILY(RESUME, RESUME)
    FAMILY(JUMP, JUMP)
    FAMILY(RETURN, RETURN)
    INSTRUCTION(GOTO) GO(code->target);
    INSTRUCTION(FAIL) BACKTRACK;
    INSTRUCTION(TALLY) {
        machine->statistics.general_substitutions += code->cost;
        NEXT;
    }
    INSTRUCTION(STEP) {
        fuel -= code->cost;
        LEND;
        amno_hand_over(machine, code->site, code->count);
        goto leave;
    }

    // The range is not empty. What remains of it is the same call from the next member, which code[-1] makes.
    INSTRUCTION(RANGE) {
        const amno_value low = machine->registers[0], high = machine->registers[1];
        if (AMNO_UNLIKELY(code->tag != AMNO_MODE_RESULT || !amno_is_small(low | high))) {
            LEND;
            const bool holds = amno_take_member(machine, code);
            TAKE_BACK;
            if (!holds) BACKTRACK;
        } else if (low != high) {
            const amno_value rest = amno_new_frame(&top, code - 1, frame);
            amno_frame_slots(rest)[0] = low + amno_small(1);
            amno_frame_slots(rest)[1] = high;
            amno_push_choice(machine, top, rest);
        }
        RETURN_RESULTS;
    }
    INSTRUCTION(TABLE)
    INSTRUCTION(NEXT_ROW) {
        const bool first = code->opcode == AMNO_OP_TABLE;
        LEND;
        const bool holds = amno_take_row(machine, code->site->callee, first ? code + 1 : code - 1, first);
        TAKE_BACK;
        if (!holds) BACKTRACK;
        RETURN_RESULTS;
    }

    INSTRUCTION(YIELD) {
        const amno_value results = amno_frame_slots(frame)[0];
        for (uint32_t i = 0; i < amno_child_count(results); i++) machine->registers[i] = amno_children(results)[i];
        frame = amno_frame_parent(frame);
        GO(amno_frame_code(frame));
    }
    INSTRUCTION(ANSWER) {
        if (!amno_only_counts(machine)) goto stop;
        machine->statistics.answers++;
        BACKTRACK;
    }
    INSTRUCTION(AGENDA)
    INSTRUCTION(INNER_ANSWER)
    INSTRUCTION(INNER_END) goto stop;
    }
    // clang-format on

subject_is_point:
    OPERAND(0) = amno_resolve(OPERAND(0));
    GO(amno_is_point(OPERAND(0)) ? code->escape : code);

open : {
    if (!amno_is_point(left)) BACKTRACK;
    const amno_value compound = amno_new_compound(&top, code->word);
    for (amno_value *cell = amno_children(compound); cell < top; cell++) *cell = amno_tagged(cell, AMNO_POINT);
    amno_bind(machine, left, compound);
    DISPATCH;
}

decide:
    LEND;
    code = amno_decide_slowly(machine, code, left, right);
    TAKE_BACK;
    BRANCH(code);

compare_slowly:
    BRANCH(amno_compare_slowly(machine, code, left, right));

compute_slowly:
    LEND;
    BRANCH(amno_compute_slowly(machine, code, left, right));

backtrack:
    if (AMNO_UNLIKELY(machine->choice == machine->choices)) {
        LEND;
        machine->next = AMNO_FAIL;
        return;
    }
    amno_backtrack(machine);
    TAKE_BACK;
    GO(amno_frame_code(frame));

stop_at_call : {
    const amno_instruction *reentry = code->target - 1;
    frame = amno_new_frame(&top, reentry, frame);
    memcpy(amno_frame_slots(frame), machine->registers, reentry->count * sizeof(amno_value));
    goto stop;
}

stop_at_return:
    if (code->word) {
        const amno_value results = amno_new_record(&top, (uint32_t)code->word);
        memcpy(amno_children(results), machine->registers, code->word * sizeof(amno_value));
        frame = amno_new_frame(&top, &amno_yield_code, frame);
        amno_frame_slots(frame)[0] = results;
    }

stop:
    LEND;
leave:
    machine->next = AMNO_PROCEED;
}

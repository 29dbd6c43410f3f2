// The loop that carries out compiled rules. handlers.h has what each instruction does; here are the dispatch, and the
// rarer cases that instructions share.

// Each instruction must keep its own jump to the next, or the processor cannot predict them apart.
#ifndef __clang__
#pragma GCC optimize("no-gcse", "no-crossjumping", "no-tree-vectorize", "no-tree-tail-merge")
#endif

#include "amno/run/execute.h"

#include "amno/builtin/row_index.h"
#include "amno/operations/find_net.h"
#include "amno/run/entry.h"
#include "amno/run/handlers.h"
#include "amno/run/slow_paths.h"
#include "amno/run/stepper.h"
#include "amno/run/superinstructions.h"
#include "amno/term/unify.h"

// An instruction holds its handler's address. Without labels as values, a switch over the same table does instead.
#ifndef AMNO_SWITCH_DISPATCH
#define HANDLER(name) do_##name:
#define DISPATCH goto * code->handler
// The stepper's frames are headed by constants, which hold no address.
#define DISPATCH_BY_OPCODE goto *handlers[code->opcode]
#else
#define HANDLER(name) case AMNO_OP_##name:
#define DISPATCH goto dispatch
#define DISPATCH_BY_OPCODE goto dispatch
#endif

#define GO(instruction) \
    do { \
        code = (instruction); \
        DISPATCH; \
    } while (false)
#define BRANCH(instruction) \
    do { \
        code = (instruction); \
        if (!code) goto backtrack; \
        DISPATCH; \
    } while (false)
#define PROCEED \
    do { \
        code = amno_frame_code(frame); \
        if (AMNO_UNLIKELY(!code->handler)) goto by_opcode; \
        __asm__ volatile(""); /* or GCC makes all returns share one jump */ \
        DISPATCH; \
    } while (false)

#define BODY(name) DO_##name

typedef struct {
    uint16_t opcodes[3], length;
} superinstruction;

#define TWO(a, b) {{AMNO_OP_##a, AMNO_OP_##b}, 2},
#define THREE(a, b, c) {{AMNO_OP_##a, AMNO_OP_##b, AMNO_OP_##c}, 3},
static const superinstruction superinstructions[] = {AMNO_SUPERINSTRUCTIONS(TWO, THREE)};
#undef TWO
#undef THREE

enum { SUPERINSTRUCTION_COUNT = sizeof superinstructions / sizeof *superinstructions };

// Native code is made for what has been seen. The test keeps workers from writing to a line that they all read.
static inline void note_slow(const amno_instruction *code) {
    amno_site *site = amno_address(amno_tagged(code->site, 0), 0);
    if (!atomic_load_explicit(&site->was_slow, memory_order_relaxed))
        atomic_store_explicit(&site->was_slow, true, memory_order_relaxed);
}

// Given no machine, it only returns the handlers: those of the instructions, of the superinstructions, and `native`.
static const void *const *run(amno_machine *machine, const amno_instruction *code) {
    // clang-format off
#ifndef AMNO_SWITCH_DISPATCH
#define X(name, operands) &&do_##name,
#define TWO(a, b) &&do_##a##_##b,
#define THREE(a, b, c) &&do_##a##_##b##_##c,
    static const void *const handlers[] = {AMNO_INSTRUCTIONS(X) AMNO_SUPERINSTRUCTIONS(TWO, THREE) &&native};
#undef X
#undef TWO
#undef THREE
#else
    static const void *const *const handlers = NULL;
#endif
    if (!machine) return handlers;
    amno_value *top = machine->top;
    amno_value frame = machine->frame, left = 0, right = 0;
    int64_t fuel = machine->fuel - 1;
    const amno_instruction *entry = NULL;

    if (code->handler) DISPATCH;
by_opcode:
    DISPATCH_BY_OPCODE;

#ifndef AMNO_SWITCH_DISPATCH
#define TWO(a, b) HANDLER(a##_##b) BODY(a) BODY(b) DISPATCH;
#define THREE(a, b, c) HANDLER(a##_##b##_##c) BODY(a) BODY(b) BODY(c) DISPATCH;
    AMNO_SUPERINSTRUCTIONS(TWO, THREE)
#else
dispatch:
    switch (code->opcode)
#endif
    {
#define X(name, operands) HANDLER(name) BODY(name) DISPATCH;
        AMNO_INSTRUCTIONS(X)
    }
    // clang-format on

#ifndef AMNO_SWITCH_DISPATCH
native:
    if (machine->uncounted_arrivals && !atomic_load_explicit(&code->native, memory_order_relaxed)) {
        machine->uncounted_arrivals--;
        DISPATCH_BY_OPCODE;
    }
    LEND;
    code = machine->program->back_end->run(machine, code);
    TAKE_BACK, fuel = machine->fuel - 1;
    DISPATCH_BY_OPCODE;
#endif

subject_is_point:
    OPERAND(0) = amno_resolve(OPERAND(0));
    GO(amno_is_point(OPERAND(0)) ? code->site->escape : code);

open:
    if (!amno_is_point(left)) goto backtrack;
    right = amno_new_compound(&top, code->word);
    for (amno_value *cell = amno_children(right); cell < top; cell++) *cell = amno_tagged(cell, AMNO_POINT);
    amno_bind(machine, left, right);
    OPERAND(0) = right;
    DISPATCH;

unify:
    LEND;
    if (!amno_unify(machine, left, right)) goto backtrack;
    GO(code + 1);

decide:
    note_slow(code);
    LEND;
    code = amno_decide_slowly(machine, code, left, right);
    TAKE_BACK;
    BRANCH(code);

compare_slowly:
    note_slow(code);
    BRANCH(amno_compare_slowly(machine, code, left, right));

compute_slowly:
    note_slow(code);
    amno_note_built_in(machine, code->site->position);
    LEND;
    BRANCH(amno_compute_slowly(machine, code, left, right));

backtrack:
    machine->observer.failures++;
    if (AMNO_UNLIKELY(machine->choice == machine->choices)) {
        LEND;
        machine->next = AMNO_FAIL;
        return NULL;
    }
    amno_backtrack(machine);
    TAKE_BACK;
    PROCEED;

stop_at_jump:
    machine->observer.stopped_at = code;
    code = code->target - 1; // the callee's reentry
    frame = amno_new_frame(&top, code, frame);
    memcpy(amno_frame_slots(frame), machine->registers, code->count * sizeof(amno_value));
    goto stop;

stop_at_return:
    machine->observer.stopped_at = code;
    if (code->result_count) {
        const amno_value results = amno_new_record(&top, code->result_count);
        memcpy(amno_children(results), machine->registers, code->result_count * sizeof(amno_value));
        frame = amno_new_frame(&top, &amno_descriptors[AMNO_FRAME_YIELD], frame);
        amno_frame_slots(frame)[0] = results;
    }

stop:
    LEND;
leave:
    machine->next = AMNO_PROCEED;
    return NULL;
}

void amno_execute(amno_machine *machine, const amno_instruction *code) {
    run(machine, code);
}

static bool begins(const amno_instruction *code, const amno_instruction *end, const superinstruction *wanted) {
    for (uint32_t i = 0; i < wanted->length; i++)
        if (code + i >= end || code[i].opcode != wanted->opcodes[i]) return false;
    return true;
}

const void *amno_native_handler(void) {
    const void *const *handlers = run(NULL, NULL);
    return handlers ? handlers[AMNO_OPCODE_COUNT + SUPERINSTRUCTION_COUNT] : NULL;
}

// A dispatch reads the handler as part of its jump, which an atomic load would prevent. Either handler is right.
__attribute__((no_sanitize("thread"))) void amno_set_handler(amno_instruction *code, const void *handler) {
    atomic_signal_fence(memory_order_release);
    ((volatile amno_instruction *)code)->handler = handler;
}

void amno_rethread(amno_instruction *code, const amno_instruction *end) {
    const void *const *handlers = run(NULL, NULL);
    if (!handlers) return;
    size_t found = 0;
    while (found < SUPERINSTRUCTION_COUNT && !begins(code, end, &superinstructions[found])) found++;
    amno_set_handler(code, handlers[found < SUPERINSTRUCTION_COUNT ? AMNO_OPCODE_COUNT + found : code->opcode]);
}

static void thread(amno_instruction *code, size_t count) {
    for (size_t i = 0; i < count; i++) amno_rethread(code + i, code + count);
}

const amno_back_end amno_interpreter = {.thread = thread};

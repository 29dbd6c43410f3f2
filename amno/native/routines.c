#include "amno/native/routines.h"

#include "amno/run/slow_paths.h"

// Frames on the stack take at most this much of it, and no more of the heap's slack.
enum { STACK_BYTES = 1 << 14 };
_Static_assert(STACK_BYTES / sizeof(amno_value) < AMNO_SLACK / 16, "the stack's frames must fit the slack");

static const amno_instruction failure = {.opcode = AMNO_OP_FAIL};

// Moves the frames from the stack to the heap, where the oldest must come first.
static void unstack(amno_machine *machine, const amno_value *newest, const amno_value *base) {
    for (const amno_value *at = newest; at < base; at += amno_stacked_words(amno_address(at[1], 0)))
        machine->top += AMNO_FRAME_SLOTS + ((const amno_instruction *)amno_address(at[1], 0))->count;
    const amno_value oldest_parent = machine->frame;
    amno_value *cells = machine->top, *child = &machine->frame;
    for (const amno_value *at = newest; at < base; at += amno_stacked_words(amno_address(at[1], 0))) {
        const amno_instruction *descriptor = amno_address(at[1], 0);
        cells -= AMNO_FRAME_SLOTS + descriptor->count;
        cells[0] = at[1];
        for (uint32_t i = AMNO_FRAME_SLOTS; i < AMNO_FRAME_SLOTS + descriptor->count + 0U; i++) cells[i] = at[i];
        *child = amno_tagged(cells, AMNO_NODE);
        child = cells + AMNO_FRAME_PARENT;
    }
    *child = oldest_parent;
}

static bool counts_answer(amno_machine *machine) {
    const bool only_counts = amno_only_counts(machine);
    machine->statistics.answers += only_counts;
    return only_counts;
}

static void move(amno_translator *t, amno_register to, amno_operand from) {
    amno_asm_move(&t->as, amno_in(to), from);
}

static void store(amno_translator *t, amno_operand to, amno_register from) {
    amno_asm_move(&t->as, to, amno_in(from));
}

static void add(amno_translator *t, amno_register to, amno_register from, int64_t number) {
    amno_asm_operate(&t->as, AMNO_PLUS, to, from, amno_word((uint64_t)number));
}

static void call_on_machine(amno_translator *t, uintptr_t function) {
    move(t, amno_native_target.arguments[0], amno_in(AMNO_R_MACHINE));
    amno_asm_call_c(&t->as, function);
}

static void write_enter(amno_translator *t) {
    amno_asm_enter(&t->as);
    store(t, amno_home_of(AMNO_STACK_BASE), AMNO_R_STACK);
    add(t, AMNO_R_SCRATCH, AMNO_R_STACK, -STACK_BYTES);
    store(t, amno_home_of(AMNO_STACK_LIMIT), AMNO_R_SCRATCH);
    move(t, AMNO_R_TOP, AMNO_FIELD(top));
    move(t, AMNO_R_FRAME, AMNO_FIELD(frame));
    move(t, AMNO_R_FUEL, AMNO_FIELD(fuel));
    add(t, AMNO_R_FUEL, AMNO_R_FUEL, -1);
    for (uint32_t name = 0; name < amno_native_target.passed; name++)
        move(t, (amno_register)(AMNO_R_VALUE + name), amno_home_of(name));
    amno_asm_jump_to(&t->as, AMNO_R_TEMPORARY);
}

static void write_stop(amno_translator *t) {
    const amno_label leave = amno_asm_label(&t->as), stacked = amno_asm_begin_rare(&t->as);
    move(t, AMNO_R_FUEL, amno_in(AMNO_R_TEMPORARY));
    move(t, amno_native_target.arguments[1], amno_in(AMNO_R_STACK));
    move(t, amno_native_target.arguments[2], amno_home_of(AMNO_STACK_BASE));
    call_on_machine(t, (uintptr_t)unstack);
    move(t, AMNO_R_STACK, amno_home_of(AMNO_STACK_BASE));
    move(t, AMNO_R_TEMPORARY, amno_in(AMNO_R_FUEL));
    amno_asm_jump(&t->as, leave);
    amno_asm_end_rare(&t->as);

    amno_asm_place(&t->as, t->routines.stop);
    store(t, AMNO_FIELD(top), AMNO_R_TOP);
    store(t, AMNO_FIELD(frame), AMNO_R_FRAME);
    add(t, AMNO_R_FUEL, AMNO_R_FUEL, 1);
    store(t, AMNO_FIELD(fuel), AMNO_R_FUEL);
    amno_asm_branch(&t->as, amno_in(AMNO_R_STACK), AMNO_IF_UNEQUAL, amno_home_of(AMNO_STACK_BASE), stacked);
    amno_asm_place(&t->as, leave);
    amno_asm_leave(&t->as);
}

// An answer that is only counted needs no stop.
static void write_miss(amno_translator *t) {
    const amno_operand answer = amno_word((uintptr_t)&amno_descriptors[AMNO_FRAME_ANSWER]);
    const amno_label other = amno_asm_label(&t->as);
    amno_asm_place(&t->as, t->routines.miss);
    if (t->program->options.count_only) {
        const amno_label uncounted = amno_asm_label(&t->as);
        amno_asm_branch(&t->as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_UNEQUAL, answer, other);
        call_on_machine(t, (uintptr_t)counts_answer);
        amno_asm_branch_on_tag(&t->as, AMNO_R_TEMPORARY, 1, AMNO_IF_EQUAL, 0, uncounted);
        amno_write_backtracker(t, (amno_backtracker){0, amno_asm_label(&t->as)});
        amno_asm_place(&t->as, uncounted);
        move(t, AMNO_R_TEMPORARY, answer);
    }
    amno_asm_place(&t->as, other);
    for (uint32_t name = 0; name < amno_native_target.passed; name++)
        store(t, amno_home_of(name), (amno_register)(AMNO_R_VALUE + name));
    add(t, AMNO_R_TEMPORARY, AMNO_R_TEMPORARY, AMNO_MISSED);
}

static amno_label write_grower(amno_translator *t, void (*grow)(amno_machine *machine)) {
    const amno_label label = amno_asm_begin_rare(&t->as);
    for (amno_register held = AMNO_R_VALUE; held < amno_native_target.register_count; held++)
        store(t, amno_home_of(AMNO_SAVED + held), held);
    add(t, AMNO_R_STACK, AMNO_R_STACK, -(int64_t)sizeof(amno_value));
    call_on_machine(t, (uintptr_t)grow);
    add(t, AMNO_R_STACK, AMNO_R_STACK, sizeof(amno_value));
    for (amno_register held = AMNO_R_VALUE; held < amno_native_target.register_count; held++)
        move(t, held, amno_home_of(AMNO_SAVED + held));
    amno_asm_return(&t->as);
    amno_asm_end_rare(&t->as);
    return label;
}

void amno_write_routines(amno_translator *t) {
    t->routines = (amno_routines){.stop = amno_asm_label(&t->as), .miss = amno_asm_label(&t->as)};
    write_enter(t);
    write_miss(t);
    write_stop(t);
    t->routines.grow_trail = write_grower(t, amno_grow_trail);
    t->routines.grow_choices = write_grower(t, amno_grow_choices);
}

void amno_dispatch(amno_translator *t) {
    move(t, AMNO_R_SCRATCH, amno_at(AMNO_R_TEMPORARY, offsetof(amno_instruction, native)));
    amno_asm_branch(&t->as, amno_in(AMNO_R_SCRATCH), AMNO_IF_EQUAL, amno_word(0), t->routines.miss);
    amno_asm_jump_to(&t->as, AMNO_R_SCRATCH);
}

void amno_proceed(amno_translator *t) {
    move(t, AMNO_R_TEMPORARY, amno_cell_at(AMNO_R_FRAME, AMNO_NODE, 0));
    amno_dispatch(t);
}

// As amno_backtrack, which is left the choices that are older than the last collection.
void amno_write_backtracker(amno_translator *t, amno_backtracker labels) {
    enum { CHOICE = AMNO_R_VALUE, KEPT, COUNT, UNDO, CELL };
    amno_assembler *as = &t->as;
    const amno_label undo = amno_asm_label(as), undone = amno_asm_label(as), old = amno_asm_begin_rare(as);
    move(t, AMNO_R_TEMPORARY, amno_word((uintptr_t)&failure));
    amno_asm_jump(as, t->routines.stop);
    amno_asm_end_rare(as);
    if (labels.from_stack) {
        amno_asm_place(as, labels.from_stack);
        move(t, AMNO_R_STACK, amno_home_of(AMNO_STACK_BASE));
    }
    amno_asm_place(as, labels.from_heap);
    move(t, CHOICE, AMNO_FIELD(choice));
    amno_asm_branch(as, amno_in(CHOICE), AMNO_IF_NOT_GREATER, AMNO_FIELD(old_choice), old);
    move(t, AMNO_R_FRAME, amno_at(CHOICE, offsetof(amno_choice, frame)));
    move(t, AMNO_R_TOP, amno_at(CHOICE, offsetof(amno_choice, top)));
    move(t, KEPT, amno_at(CHOICE, offsetof(amno_choice, trail)));
    add(t, CHOICE, CHOICE, -(int64_t)sizeof(amno_choice));
    store(t, AMNO_FIELD(choice), CHOICE);
    move(t, CELL, amno_at(CHOICE, offsetof(amno_choice, top)));
    amno_asm_operate(as, AMNO_GREATEST, CELL, CELL, AMNO_FIELD(old_top));
    store(t, AMNO_FIELD(guard), CELL);
    amno_asm_move(as, AMNO_FIELD(woken.count), amno_word(0));
    move(t, COUNT, AMNO_FIELD(trail.count));
    amno_asm_branch(as, amno_in(COUNT), AMNO_IF_EQUAL, amno_in(KEPT), undone);
    store(t, AMNO_FIELD(trail.count), KEPT);
    amno_asm_operate(as, AMNO_SHIFT_UP, UNDO, COUNT, amno_word((uint64_t)__builtin_ctz(sizeof(amno_undo))));
    amno_asm_operate(as, AMNO_PLUS, UNDO, UNDO, AMNO_FIELD(trail.items));
    amno_asm_place(as, undo);
    add(t, UNDO, UNDO, -(int64_t)sizeof(amno_undo));
    move(t, CELL, amno_at(UNDO, offsetof(amno_undo, cell)));
    amno_asm_move(as, amno_at(CELL, 0), amno_at(UNDO, offsetof(amno_undo, old)));
    add(t, COUNT, COUNT, -1);
    amno_asm_branch(as, amno_in(COUNT), AMNO_IF_UNEQUAL, amno_in(KEPT), undo);
    amno_asm_place(as, undone);
    amno_proceed(t);
}

#include "amno/native/terms.h"

#include "amno/native/frames.h"
#include "amno/native/places.h"

static void push_on_trail(amno_translator *t, amno_register point) {
    amno_assembler *as = &t->as;
    const amno_register undo = AMNO_R_TEMPORARY, scratch = AMNO_R_SCRATCH;
    const amno_label retry = amno_asm_label(as), full = amno_asm_begin_rare(as);
    amno_asm_call(as, t->routines.grow_trail);
    amno_asm_jump(as, retry);
    amno_asm_end_rare(as);
    amno_asm_place(as, retry);
    amno_asm_move(as, amno_in(undo), AMNO_FIELD(trail.count));
    amno_asm_branch(as, amno_in(undo), AMNO_IF_EQUAL, AMNO_FIELD(trail.capacity), full);
    amno_asm_operate(as, AMNO_PLUS, scratch, undo, amno_word(1));
    amno_asm_move(as, AMNO_FIELD(trail.count), amno_in(scratch));
    amno_asm_operate(as, AMNO_SHIFT_UP, undo, undo, amno_word((uint64_t)__builtin_ctz(sizeof(amno_undo))));
    amno_asm_operate(as, AMNO_PLUS, undo, undo, AMNO_FIELD(trail.items));
    amno_asm_operate(as, AMNO_PLUS, scratch, point, amno_word(-(uint64_t)AMNO_POINT));
    amno_asm_move(as, amno_at(undo, offsetof(amno_undo, cell)), amno_in(scratch));
    amno_asm_move(as, amno_at(undo, offsetof(amno_undo, old)), amno_in(point));
}

void amno_trail(amno_translator *t, amno_register point, uint32_t facts) {
    amno_assembler *as = &t->as;
    if (facts & AMNO_IS_YOUNG) return;
    const amno_label done = amno_asm_label(as);
    if (facts & AMNO_IS_OLD) {
        push_on_trail(t, point);
    } else if (t->state.is_on_stack) {
        // Under a determinate call, most points are younger than every choice.
        const amno_label old = amno_asm_begin_rare(as);
        push_on_trail(t, point);
        amno_asm_jump(as, done);
        amno_asm_end_rare(as);
        amno_asm_branch(as, amno_in(point), AMNO_IF_LESS, AMNO_FIELD(guard), old);
    } else {
        amno_asm_branch(as, amno_in(point), AMNO_IF_NOT_LESS, AMNO_FIELD(guard), done);
        push_on_trail(t, point);
    }
    amno_asm_place(as, done);
}

void amno_fill(amno_translator *t, uint32_t hole, amno_operand value) {
    const amno_register point = amno_load(t, hole);
    amno_trail(t, point, t->state.places[hole].facts);
    amno_asm_move(&t->as, amno_cell_at(point, AMNO_POINT, 0), value);
}

void amno_translate_fill(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    amno_commit(t);
    amno_fill(t, code->registers[0],
              code->opcode == AMNO_OP_FILL_WORD ? amno_word(code->word) : amno_operand_for(t, code->registers[1]));
    t->state.code++;
}

// Makes the new cell at this place an unbound point, and the name's value if that is wanted.
static void open_cell(amno_translator *t, uint32_t place, uint32_t name) {
    const amno_register point = amno_is_wanted(t, name) ? amno_define(t, name, AMNO_IS_YOUNG) : AMNO_R_TEMPORARY;
    amno_point_to_new(t, point, place, AMNO_POINT);
    amno_asm_move(&t->as, amno_new_cell(t, place), amno_in(point));
}

void amno_translate_new_point(amno_translator *t) {
    amno_commit(t);
    open_cell(t, 0, t->state.code->registers[0]);
    amno_take_cells(t, 1);
    t->state.code++;
}

void amno_translate_resolve(amno_translator *t) {
    amno_assembler *as = &t->as;
    const uint16_t *names = t->state.code->registers;
    const amno_register point = amno_load(t, names[1]), value = amno_take_register(t, names[0]);
    const amno_label done = amno_asm_label(as), waited = amno_asm_begin_rare(as);
    amno_asm_move(as, amno_in(value), amno_in(point));
    amno_asm_jump(as, done);
    amno_asm_end_rare(as);
    amno_asm_move(as, amno_in(value), amno_cell_at(point, AMNO_POINT, 0));
    amno_asm_branch(as, amno_in(value), AMNO_IF_EQUAL, amno_word(AMNO_WAITED), waited);
    amno_asm_place(as, done);
    amno_set_place(t, names[0], (amno_place){.at = amno_in(value)});
    t->state.code++;
}

// Returns the place of the first child.
static uint32_t write_header(amno_translator *t, amno_value header) {
    if (header == AMNO_LIST_HEADER) return 0;
    amno_asm_move(&t->as, amno_new_cell(t, 0), amno_word(header));
    return 1;
}

void amno_translate_build(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    const uint16_t *names = amno_operands_of(code);
    const bool *opens = code->opcode == AMNO_OP_BUILD_OPEN ? code->site->opens : NULL;
    amno_commit(t);
    const uint32_t first = write_header(t, code->word);
    for (uint32_t i = 0; i < code->count; i++)
        if (!opens || !opens[i]) amno_asm_move(&t->as, amno_new_cell(t, first + i), t->state.places[names[1 + i]].at);
    amno_retire(t);
    for (uint32_t i = 0; opens && i < code->count; i++)
        if (opens[i]) open_cell(t, first + i, names[1 + i]);
    amno_point_to_new(t, amno_define(t, names[0], code->tag & AMNO_KNOWN ? AMNO_IS_PROMISED : AMNO_IS_BOUND), 0,
                      code->tag);
    t->state.places[names[0]].header = code->word;
    amno_take_cells(t, first + code->count);
    t->state.code++;
}

void amno_translate_extend(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    const uint16_t *names = code->registers;
    const uint32_t open = code->opcode == AMNO_OP_EXTEND_LIST ? 1 : code->tag >> 3;
    amno_commit(t);
    const amno_register hole = amno_load(t, names[0]);
    amno_trail(t, hole, t->state.places[names[0]].facts);
    const uint32_t first = write_header(t, code->word);
    for (uint32_t i = 0; i + 1 < code->count; i++)
        amno_asm_move(&t->as, amno_new_cell(t, first + i + (i >= open)), t->state.places[names[2 + i]].at);
    amno_point_to_new(t, AMNO_R_TEMPORARY, 0, code->tag & AMNO_TAG_MASK);
    amno_asm_move(&t->as, amno_cell_at(hole, AMNO_POINT, 0), amno_in(AMNO_R_TEMPORARY));
    amno_retire(t);
    open_cell(t, first + open, names[1]);
    amno_take_cells(t, first + code->count);
    t->state.code++;
}

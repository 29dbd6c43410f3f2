#include "amno/native/frames.h"

#include "amno/native/places.h"
#include "amno/native/routines.h"

static void push_choice(amno_translator *t, uint32_t size) {
    amno_assembler *as = &t->as;
    const amno_label retry = amno_asm_label(as), full = amno_asm_begin_rare(as);
    amno_asm_call(as, t->routines.grow_choices);
    amno_asm_jump(as, retry);
    amno_asm_end_rare(as);
    amno_asm_place(as, retry);
    amno_asm_move(as, amno_in(AMNO_R_TEMPORARY), AMNO_FIELD(choice));
    amno_asm_operate(as, AMNO_PLUS, AMNO_R_TEMPORARY, AMNO_R_TEMPORARY, amno_word(sizeof(amno_choice)));
    amno_asm_branch(as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_EQUAL, AMNO_FIELD(choices_end), full);
    amno_asm_move(as, AMNO_FIELD(choice), amno_in(AMNO_R_TEMPORARY));
    amno_point_to_new(t, AMNO_R_SCRATCH, 0, AMNO_NODE);
    amno_asm_move(as, amno_at(AMNO_R_TEMPORARY, offsetof(amno_choice, frame)), amno_in(AMNO_R_SCRATCH));
    amno_take_cells(t, size);
    amno_settle_top(t);
    amno_asm_move(as, amno_at(AMNO_R_TEMPORARY, offsetof(amno_choice, top)), amno_in(AMNO_R_TOP));
    amno_asm_move(as, amno_at(AMNO_R_TEMPORARY, offsetof(amno_choice, trail)), AMNO_FIELD(trail.count));
    amno_asm_move(as, AMNO_FIELD(guard), amno_in(AMNO_R_TOP));
    for (amno_name_set names = t->state.live; names;) {
        amno_place *place = &t->state.places[amno_take_name(&names)];
        place->facts = (place->facts & ~(uint32_t)AMNO_IS_YOUNG) | AMNO_IS_OLD;
    }
}

// Without names, it takes those of the slots.
void amno_write_frame(amno_translator *t, const amno_instruction *descriptor, const uint16_t *names, bool is_choice) {
    amno_asm_move(&t->as, amno_new_cell(t, 0), amno_word((uintptr_t)descriptor));
    amno_asm_move(&t->as, amno_new_cell(t, AMNO_FRAME_PARENT), amno_in(AMNO_R_FRAME));
    for (uint32_t i = 0; i < descriptor->count; i++)
        amno_asm_move(&t->as, amno_new_cell(t, AMNO_FRAME_SLOTS + i),
                      t->state.places[names ? names[i] : AMNO_FIRST_SLOT + i].at);
    if (is_choice) {
        push_choice(t, AMNO_FRAME_SLOTS + descriptor->count);
        return;
    }
    amno_point_to_new(t, AMNO_R_FRAME, 0, AMNO_NODE);
    amno_take_cells(t, AMNO_FRAME_SLOTS + descriptor->count);
}

static void drop_pending(amno_state *state) {
    state->pending = NULL;
    state->is_choice = false;
    state->live &= ~AMNO_SLOT_NAMES;
}

void amno_write_pending(amno_translator *t) {
    if (t->state.pending) amno_write_frame(t, t->state.pending, NULL, t->state.is_choice);
    drop_pending(&t->state);
}

void amno_commit(amno_translator *t) {
    if (t->state.is_choice) amno_write_pending(t);
}

void amno_stack_pending(amno_translator *t) {
    const amno_instruction *descriptor = t->state.pending;
    amno_asm_operate(&t->as, AMNO_MINUS, AMNO_R_STACK, AMNO_R_STACK,
                     amno_word((amno_stacked_words(descriptor) - 1) * sizeof(amno_value)));
    amno_asm_move(&t->as, amno_at(AMNO_R_STACK, 0), amno_word((uintptr_t)descriptor));
    for (uint32_t i = 0; i < descriptor->count; i++)
        amno_asm_move(&t->as, amno_cell_at(AMNO_R_STACK, 0, 1 + i), t->state.places[AMNO_FIRST_SLOT + i].at);
    drop_pending(&t->state);
}

void amno_resume_pending(amno_state *state) {
    const amno_instruction *descriptor = state->pending;
    for (uint32_t i = 0; i < descriptor->count; i++) {
        state->places[amno_operands_of(descriptor)[i]] = state->places[AMNO_FIRST_SLOT + i];
        state->live |= amno_name_bit(amno_operands_of(descriptor)[i]);
    }
    state->outline = state->pending_outline;
    state->code = descriptor + 1;
    state->seeks_version = true;
    drop_pending(state);
}

void amno_translate_push(amno_translator *t, bool is_choice) {
    amno_state *state = &t->state;
    const amno_instruction *code = state->code;
    const bool can_wait =
        code->count <= AMNO_PENDING_SLOTS && amno_node_at(state->outline, code->target)->is_translated;
    if (state->is_on_stack && (is_choice || !can_wait)) {
        amno_stop_at(t, code);
        return;
    }
    amno_write_pending(t);
    state->code++;
    if (!can_wait) {
        amno_write_frame(t, code->target, amno_operands_of(code), is_choice);
        return;
    }
    for (uint32_t i = 0; i < code->count; i++)
        amno_set_place(t, AMNO_FIRST_SLOT + i, state->places[amno_operands_of(code)[i]]);
    state->pending = code->target;
    state->pending_outline = state->outline;
    state->is_choice = is_choice;
    state->distance = 0;
}

void amno_translate_resume(amno_translator *t) {
    amno_assembler *as = &t->as;
    const amno_instruction *code = t->state.code;
    const uint64_t bytes = (AMNO_FRAME_SLOTS + code->count) * sizeof(amno_value);
    const amno_label kept = amno_asm_label(as);
    for (uint32_t i = 0; i < code->count; i++)
        if (amno_is_wanted(t, amno_operands_of(code)[i]))
            amno_asm_move(as, amno_in(amno_define(t, amno_operands_of(code)[i], 0)),
                          amno_cell_at(AMNO_R_FRAME, AMNO_NODE, AMNO_FRAME_SLOTS + i));
    amno_asm_operate(as, AMNO_PLUS, AMNO_R_TEMPORARY, AMNO_R_FRAME, amno_word(bytes - AMNO_NODE));
    amno_asm_branch(as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_UNEQUAL, amno_in(AMNO_R_TOP), kept);
    amno_asm_branch(as, amno_in(AMNO_R_FRAME), AMNO_IF_LESS, AMNO_FIELD(guard), kept);
    amno_asm_operate(as, AMNO_MINUS, AMNO_R_TOP, AMNO_R_TOP, amno_word(bytes));
    amno_asm_place(as, kept);
    amno_asm_move(as, amno_in(AMNO_R_FRAME), amno_cell_at(AMNO_R_FRAME, AMNO_NODE, AMNO_FRAME_PARENT));
    t->state.code++;
    t->state.seeks_version = true;
}

void amno_stop_at(amno_translator *t, const amno_instruction *code) {
    if (t->state.pending && t->state.is_on_stack) {
        amno_stack_pending(t);
        amno_asm_operate(&t->as, AMNO_MINUS, AMNO_R_STACK, AMNO_R_STACK, amno_word(sizeof(amno_value)));
    }
    amno_write_pending(t);
    amno_settle_top(t);
    amno_send_home(t);
    amno_asm_move(&t->as, amno_in(AMNO_R_TEMPORARY), amno_word((uintptr_t)code));
    amno_asm_jump(&t->as, t->routines.stop);
    t->state.code = NULL;
}

amno_label amno_stop_label(amno_translator *t) {
    const amno_state state = t->state;
    const amno_label label = amno_asm_begin_rare(&t->as);
    amno_stop_at(t, state.code);
    amno_asm_end_rare(&t->as);
    t->state = state;
    return label;
}

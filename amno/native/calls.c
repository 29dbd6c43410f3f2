#include "amno/native/calls.h"

#include "amno/native/frames.h"
#include "amno/native/paths.h"
#include "amno/native/places.h"
#include "amno/native/routines.h"
#include "amno/native/terms.h"

// Past the first number of instructions, a region takes in no callee that has code already.
enum { LONGEST_REPEAT = 1000, MOST_HOPS = 4 };

static bool takes_in(const amno_translator *t, const amno_direction *callee) {
    if (amno_hash_get(&t->outlines, amno_tagged(callee, 0)) && t->translated < 2 * AMNO_LONGEST_REGION) return true;
    if (!amno_suits_native(callee)) return false;
    const bool has_code = atomic_load_explicit(&amno_entry_of(callee)->native, memory_order_relaxed);
    if (t->translated + callee->instruction_count > (has_code ? LONGEST_REPEAT : AMNO_LONGEST_REGION))
        return !has_code && t->translated < LONGEST_REPEAT;
    return t->state.is_on_stack || amno_has_run(t, callee->code->site);
}

// A safe point. If the machine must stop, the interpreter does the whole instruction.
static void poll(amno_translator *t) {
    const int32_t cost = (int32_t)t->state.code->cost;
    if (!cost && !t->state.must_poll) return;
    const amno_label refund = amno_asm_begin_rare(&t->as);
    amno_asm_operate(&t->as, AMNO_PLUS, AMNO_R_FUEL, AMNO_R_FUEL, amno_word((uint64_t)cost));
    amno_asm_end_rare(&t->as);
    const amno_label stop = amno_stop_label(t); // it follows the refund
    if (t->state.must_poll) amno_asm_branch(&t->as, amno_in(AMNO_R_TOP), AMNO_IF_GREATER, AMNO_FIELD(limit), stop);
    if (cost) amno_asm_spend(&t->as, cost, refund);
    t->state.must_poll = false;
}

static void rename_operands(amno_state *state) {
    const amno_instruction *code = state->code;
    const uint16_t *names = amno_operands_of(code);
    amno_place moved[AMNO_FOLLOWED];
    for (uint32_t i = 0; i < code->count; i++) moved[i] = state->places[names[i]];
    for (uint32_t i = 0; i < code->count; i++) state->places[names[code->count + i]] = moved[i];
    state->live = (state->live & AMNO_SLOT_NAMES) | (amno_name_bit(code->result_count) - 1);
}

static void pass_plainly(amno_translator *t) {
    amno_state plain;
    amno_pass_plainly(&plain, t->state.live);
    amno_settle_top(t);
    amno_conform(t, &plain);
    t->state.code = NULL;
}

// The relation made of an IF or a `|` has one caller, so its code may as well follow on.
static bool is_part_of_caller(const amno_translator *t, const amno_direction *callee) {
    const netfmt_relation *source = t->program->relations[callee->operation].source;
    return source && source->parent != NETFMT_NONE && callee != t->state.outline->direction;
}

void amno_translate_jump(amno_translator *t) {
    amno_state *state = &t->state;
    const amno_direction *callee = state->code->site->callee;
    const bool is_taken_in = takes_in(t, callee);
    if (!is_taken_in && state->is_on_stack) {
        amno_stop_at(t, state->code);
        return;
    }
    amno_commit(t);
    if (!is_taken_in) amno_write_pending(t);
    amno_settle_top(t);
    poll(t);
    rename_operands(state);
    if (!is_taken_in) {
        pass_plainly(t);
        amno_asm_move(&t->as, amno_in(AMNO_R_TEMPORARY), amno_word((uintptr_t)amno_entry_of(callee)));
        amno_dispatch(t);
        return;
    }
    state->seeks_version = !is_part_of_caller(t, callee) || ++state->hops > MOST_HOPS;
    state->distance++;
    state->outline = amno_outline_for(t, callee);
    state->code = amno_entry_of(callee);
    if (amno_has_run(t, callee->code->site)) amno_add_entry(t, state->outline, state->code);
}

static void leave_direction(amno_translator *t) {
    if (t->state.pending) {
        amno_resume_pending(&t->state);
        return;
    }
    pass_plainly(t);
    if (t->state.is_on_stack)
        amno_asm_return(&t->as);
    else
        amno_proceed(t);
}

void amno_translate_return(amno_translator *t) {
    amno_commit(t);
    amno_settle_top(t);
    poll(t);
    rename_operands(&t->state);
    leave_direction(t);
}

// The range is not empty. What remains of it is the same call from the next member, which code[-1] makes.
void amno_translate_range(amno_translator *t) {
    enum { LOW, HIGH, HOLE, NEXT };
    amno_state *state = &t->state;
    const amno_instruction *code = state->code;
    if (state->is_on_stack) {
        amno_stop_at(t, code);
        return;
    }
    const amno_register low = amno_load(t, LOW), high = amno_load(t, HIGH), next = amno_take_register(t, AMNO_NAMES);
    const amno_label stop = amno_stop_label(t), last = amno_asm_label(&t->as);
    for (uint32_t name = LOW; name <= HIGH; name++)
        if (!amno_has(&state->places[name], AMNO_IS_SMALL))
            amno_asm_branch_on_tag(&t->as, amno_load(t, name), AMNO_TAG_MASK, AMNO_IF_UNEQUAL, AMNO_SMALL, stop);
    amno_settle_top(t);
    state->must_poll = true;
    poll(t);
    amno_asm_branch(&t->as, amno_in(low), AMNO_IF_EQUAL, amno_in(high), last);
    amno_asm_operate(&t->as, AMNO_PLUS, next, low, amno_word(amno_small(1)));
    state->places[NEXT].at = amno_in(next);
    amno_write_frame(t, code - 1, (const uint16_t[]){NEXT, HIGH, HOLE}, true);
    amno_asm_place(&t->as, last);
    amno_add_entry(t, state->outline, code - 1);
    if (code->tag == AMNO_MODE_HOLE) {
        state->places[HOLE].facts = 0;
        amno_fill(t, HOLE, amno_in(low));
    }
    state->live = code->tag == AMNO_MODE_RESULT ? amno_name_bit(LOW) : 0;
    leave_direction(t);
}

static void call_on_stack(amno_translator *t) {
    amno_state *state = &t->state;
    amno_settle_top(t);
    amno_asm_branch(&t->as, amno_in(AMNO_R_STACK), AMNO_IF_LESS, amno_home_of(AMNO_STACK_LIMIT), amno_stop_label(t));
    const amno_state caller = *state;
    const amno_instruction *descriptor = caller.pending;
    amno_stack_pending(t);
    state->is_on_stack = true;
    bool is_new = false;
    const amno_version *version = amno_find_version(t, &is_new);
    amno_asm_call(&t->as, version->label);
    if (is_new) {
        amno_path *path = amno_add_path(t, &version->state);
        path->label = version->label;
        path->is_version = true;
    }

    *state = (amno_state){.code = descriptor + 1,
                          .outline = caller.pending_outline,
                          .is_on_stack = caller.is_on_stack,
                          .seeks_version = true};
    amno_pass_plainly(state, amno_node_at(state->outline, descriptor)->live);
    t->locked = 0;
    for (uint32_t i = 0; i < descriptor->count; i++) {
        const uint32_t facts = caller.places[AMNO_FIRST_SLOT + i].facts;
        amno_asm_move(&t->as, amno_in(amno_define(t, amno_operands_of(descriptor)[i], facts)),
                      amno_cell_at(AMNO_R_STACK, 0, 1 + i));
    }
    amno_asm_operate(&t->as, AMNO_PLUS, AMNO_R_STACK, AMNO_R_STACK,
                     amno_word((amno_stacked_words(descriptor) - 1) * sizeof(amno_value)));
}

void amno_make_call(amno_translator *t) {
    amno_state *state = &t->state;
    if (state->outline->direction->determinate) {
        call_on_stack(t);
    } else if (state->is_on_stack) {
        amno_stop_at(t, state->code);
    } else {
        amno_write_pending(t);
        state->seeks_version = true;
    }
}

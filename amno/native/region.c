#include "amno/native/region.h"

#include "amno/native/calls.h"
#include "amno/native/frames.h"
#include "amno/native/matching.h"
#include "amno/native/numbers.h"
#include "amno/native/paths.h"
#include "amno/native/places.h"
#include "amno/native/routines.h"
#include "amno/native/terms.h"
#include "amno/native/unifying.h"

#include <stdlib.h>

// Each instruction that a choice outlives may add a copy of the rest of its rule; each jump, a copy of a callee.
enum { CHOICE_WAITS_FOR = 6, FRAME_WAITS_FOR = 8, ENTRY_ALIGNMENT = 16 };

static void translate_push(amno_translator *t, bool is_choice) {
    const amno_instruction *descriptor = t->state.code->target;
    if (amno_has_run(t, descriptor->site)) amno_add_entry(t, t->state.outline, descriptor);
    amno_translate_push(t, is_choice);
}

static void translate(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    t->translated++;
    t->locked = 0;
    switch (amno_family_of(code)) {
    case AMNO_OP_LOAD:
        amno_set_place(t, code->registers[0], amno_constant_place(code->word));
        t->state.code++;
        break;
    case AMNO_OP_NEW_POINT: amno_translate_new_point(t); break;
    case AMNO_OP_RESOLVE: amno_translate_resolve(t); break;
    case AMNO_OP_BUILD_LIST:
    case AMNO_OP_BUILD_0:
    case AMNO_OP_BUILD_OPEN: amno_translate_build(t); break;
    case AMNO_OP_FILL:
    case AMNO_OP_FILL_WORD: amno_translate_fill(t); break;
    case AMNO_OP_EXTEND_LIST:
    case AMNO_OP_EXTEND_UNARY:
    case AMNO_OP_EXTEND_NODE: amno_translate_extend(t); break;
    case AMNO_OP_MATCH_LIST:
    case AMNO_OP_MATCH_0: amno_translate_match(t); break;
    case AMNO_OP_OPEN_LIST:
    case AMNO_OP_OPEN_NODE: amno_translate_open(t); break;
    case AMNO_OP_UNIFY: amno_translate_unify(t); break;
    case AMNO_OP_SWITCH:
    case AMNO_OP_SWITCH_CONSTRUCTOR: amno_translate_switch(t); break;
    case AMNO_OP_SAME:
    case AMNO_OP_DIFFERENT:
    case AMNO_OP_SAME_WORD:
    case AMNO_OP_DIFFERENT_WORD: amno_translate_likeness(t); break;
    case AMNO_OP_LESS:
    case AMNO_OP_NOT_LESS:
    case AMNO_OP_LESS_WORD:
    case AMNO_OP_NOT_LESS_WORD: amno_translate_comparison(t); break;
    case AMNO_OP_NO_ROW: amno_translate_no_row(t); break;
    case AMNO_OP_EXPECT_BOUND: amno_translate_expect_bound(t); break;
    case AMNO_OP_EXPECT: amno_translate_expect(t); break;
    case AMNO_OP_PUSH_0: translate_push(t, false); break;
    case AMNO_OP_TRY_0: translate_push(t, true); break;
    case AMNO_OP_RESUME_0: amno_translate_resume(t); break;
    case AMNO_OP_JUMP_0: amno_translate_jump(t); break;
    case AMNO_OP_RETURN_0: amno_translate_return(t); break;
    case AMNO_OP_GOTO: amno_go_to(t, code->target); break;
    case AMNO_OP_FAIL: amno_go_to(t, NULL); break;
    case AMNO_OP_TALLY:
        amno_asm_increase(&t->as, AMNO_FIELD(statistics.general_substitutions), (int32_t)code->cost);
        t->state.code++;
        break;
    case AMNO_OP_RANGE: amno_translate_range(t); break;
    default: amno_translate_computation(t); // outline.c lets no other through
    }
}

// The interpreter comes back at the next instruction, if it gets there.
static void hand_over(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    const amno_direction *direction = t->state.outline->direction;
    if (code->opcode != AMNO_OP_STEP && code + 1 < direction->code + direction->instruction_count)
        amno_add_entry(t, t->state.outline, code + 1);
    amno_stop_at(t, code);
}

// Does what must come before an instruction. False if the path has ended, or has moved on.
static bool arrive(amno_translator *t) {
    amno_state *state = &t->state;
    const amno_node *node = amno_node_at(state->outline, state->code);
    state->live &= node->live | AMNO_SLOT_NAMES;
    t->locked = 0;
    if (!node->is_translated) {
        hand_over(t);
        return false;
    }
    if (state->is_choice && (state->distance++ >= CHOICE_WAITS_FOR || node->is_meeting)) amno_commit(t);
    if (state->pending && !state->is_choice && (!node->returns_soon || state->distance > FRAME_WAITS_FOR)) {
        amno_make_call(t);
        return false;
    }
    if (!state->seeks_version && !node->is_meeting && !amno_has_version(t)) return true;
    bool is_new = false;
    const amno_version *version = amno_find_version(t, &is_new);
    if (!is_new) {
        amno_asm_jump(&t->as, version->label);
        state->code = NULL;
        return false;
    }
    amno_asm_place(&t->as, version->label);
    *state = version->state;
    return true;
}

static void mark(amno_translator *t) {
    const amno_direction *direction = t->state.outline->direction;
    if (t->as.section == 0 && (!t->marks.count || t->marks.items[t->marks.count - 1].direction != direction))
        NETFMT_PUSH(t->marks, (amno_code_mark){direction, (uint32_t)t->as.sections[0].count});
}

static void translate_path(amno_translator *t, const amno_path *path) {
    t->state = path->state;
    const bool is_rare = t->state.code && !amno_node_at(t->state.outline, t->state.code)->is_translated;
    if (is_rare) amno_asm_begin_rare(&t->as);
    if (path->is_version) amno_asm_align(&t->as, ENTRY_ALIGNMENT);
    mark(t);
    amno_asm_place(&t->as, path->label);
    if (path->if_point)
        amno_asm_branch_on_tag(&t->as, path->subject, AMNO_TAG_MASK, AMNO_IF_EQUAL, AMNO_POINT, path->if_point);
    if (!t->state.code) amno_go_to(t, NULL);
    if (path->is_version) translate(t);
    while (t->state.code) {
        mark(t);
        if (arrive(t)) translate(t);
    }
    if (is_rare) amno_asm_end_rare(&t->as);
}

static amno_label translate_entry(amno_translator *t, amno_native_entry entry) {
    const bool is_head = entry.code == amno_entry_of(entry.outline->direction);
    amno_state state = {.code = entry.code,
                        .outline = entry.outline,
                        .seeks_version = is_head,
                        .must_poll = !is_head && amno_family_of(entry.code) != AMNO_OP_RESUME_0};
    amno_pass_plainly(&state, amno_node_at(entry.outline, entry.code)->live);
    const amno_label label = amno_add_path(t, &state)->label;
    amno_asm_align(&t->as, ENTRY_ALIGNMENT);
    while (t->paths.count) {
        amno_path *path = t->paths.items[--t->paths.count];
        translate_path(t, path);
        free(path);
    }
    return label;
}

void amno_translate_region(amno_translator *t, const amno_direction *direction, const amno_instruction *hot) {
    amno_write_routines(t);
    amno_add_entry(t, amno_outline_for(t, direction), hot);
    for (size_t i = 0; i < t->entries.count && t->translated < AMNO_LONGEST_REGION; i++) {
        const amno_label label = translate_entry(t, t->entries.items[i]);
        t->entries.items[i].label = label;
    }
    NETFMT_PUSH(t->marks, (amno_code_mark){NULL, (uint32_t)t->as.sections[0].count});
    for (size_t i = 0; i < t->backtrackers.count; i++) {
        amno_asm_align(&t->as, ENTRY_ALIGNMENT);
        amno_write_backtracker(t, t->backtrackers.items[i]);
    }
    amno_asm_link(&t->as);
}

void amno_free_translator(amno_translator *t) {
    amno_asm_free(&t->as);
    free(t->paths.items);
    free(t->entries.items);
    free(t->marks.items);
    free(t->backtrackers.items);
    amno_hash_clear(&t->outlines);
    amno_hash_clear(&t->backtracker_numbers);
    netfmt_arena_free(&t->arena);
}

#include "amno/native/unifying.h"

#include "amno/native/frames.h"
#include "amno/native/matching.h"
#include "amno/native/paths.h"
#include "amno/native/places.h"
#include "amno/native/terms.h"
#include "amno/term/unify.h"

// The register holds a point. Goes on if that is unbound and nothing waits for it; follows it to `retry` if it is
// bound.
static void require_unbound(amno_translator *t, amno_register point, amno_label retry, amno_label waited) {
    amno_assembler *as = &t->as;
    const amno_label other = amno_asm_begin_rare(as);
    amno_asm_branch(as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_EQUAL, amno_word(AMNO_WAITED), waited);
    amno_asm_move(as, amno_in(point), amno_in(AMNO_R_TEMPORARY));
    amno_asm_jump(as, retry);
    amno_asm_end_rare(as);
    amno_asm_move(as, amno_in(AMNO_R_TEMPORARY), amno_cell_at(point, AMNO_POINT, 0));
    amno_asm_branch(as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_UNEQUAL, amno_in(point), other);
}

// Resolving changes the register, so what was known of a point no longer holds.
static amno_register load_to_resolve(amno_translator *t, uint32_t name) {
    if (amno_has(&t->state.places[name], AMNO_IS_BOUND)) return amno_load(t, name);
    const amno_register held = amno_load_alone(t, name);
    t->state.places[name].facts = 0;
    return held;
}

static void bind_to_new(amno_translator *t, amno_register point, amno_value header) {
    const uint32_t first = header != AMNO_LIST_HEADER, size = first + amno_header_size(header);
    amno_trail(t, point, 0);
    if (first) amno_asm_move(&t->as, amno_new_cell(t, 0), amno_word(header));
    for (uint32_t place = first; place < size; place++) {
        amno_point_to_new(t, AMNO_R_TEMPORARY, place, AMNO_POINT);
        amno_asm_move(&t->as, amno_new_cell(t, place), amno_in(AMNO_R_TEMPORARY));
    }
    amno_point_to_new(t, AMNO_R_TEMPORARY, 0, first ? AMNO_NODE : AMNO_LIST);
    amno_asm_move(&t->as, amno_cell_at(point, AMNO_POINT, 0), amno_in(AMNO_R_TEMPORARY));
    amno_asm_move(&t->as, amno_in(point), amno_in(AMNO_R_TEMPORARY));
    amno_asm_operate(&t->as, AMNO_PLUS, AMNO_R_TOP, AMNO_R_TOP, amno_word(size * sizeof(amno_value)));
}

void amno_translate_open(amno_translator *t) {
    amno_assembler *as = &t->as;
    const amno_instruction *code = t->state.code;
    const uint32_t name = amno_operands_of(code)[0];
    const bool is_list = code->word == AMNO_LIST_HEADER, is_bound = amno_has(&t->state.places[name], AMNO_IS_BOUND);
    const amno_register held = load_to_resolve(t, name);
    const amno_label retry = amno_asm_label(as), opened = amno_asm_label(as), fail = amno_label_of(t, NULL);
    amno_label other = fail;
    if (!is_bound) {
        const amno_label stop = t->state.is_choice ? amno_commit_label(t) : amno_stop_label(t);
        other = amno_asm_begin_rare(as);
        amno_asm_branch_on_tag(as, held, AMNO_TAG_MASK, AMNO_IF_UNEQUAL, AMNO_POINT, fail);
        require_unbound(t, held, retry, stop);
        if (!t->state.is_choice) bind_to_new(t, held, code->word);
        amno_asm_jump(as, t->state.is_choice ? stop : opened);
        amno_asm_end_rare(as);
        t->state.must_poll |= !t->state.is_choice;
    }
    amno_asm_place(as, retry);
    amno_asm_branch_on_tag(as, held, 3, AMNO_IF_UNEQUAL, is_list ? AMNO_LIST : AMNO_NODE, other);
    amno_asm_place(as, opened);
    amno_asm_operate(as, AMNO_AND, AMNO_R_TEMPORARY, held, amno_word(~(uint64_t)AMNO_TAG_MASK));
    if (!is_list) amno_asm_branch(as, amno_at(AMNO_R_TEMPORARY, 0), AMNO_IF_UNEQUAL, amno_word(code->word), fail);
    amno_learn(t, name, AMNO_IS_BOUND);
    t->state.places[name].header = code->word;
    amno_load_children(t);
}

typedef struct {
    amno_register held;
    uint32_t facts;
} side;

typedef struct {
    amno_label retry, done, slow;
} unification;

// Binds one side if it is a point, and goes on if it is not.
static void bind_if_point(amno_translator *t, side point, side other, const unification *labels) {
    amno_assembler *as = &t->as;
    if (point.facts & AMNO_IS_BOUND) return;
    const amno_label bound = amno_asm_label(as), known = amno_asm_label(as);
    amno_asm_branch_on_tag(as, point.held, AMNO_TAG_MASK, AMNO_IF_UNEQUAL, AMNO_POINT, bound);
    require_unbound(t, point.held, labels->retry, labels->slow);
    if (t->state.is_choice) {
        amno_asm_jump(as, labels->slow);
    } else {
        if ((other.facts & AMNO_IS_PROMISED) != AMNO_IS_PROMISED) {
            amno_asm_branch_on_tag(as, other.held, AMNO_KNOWN, AMNO_IF_UNEQUAL, 0, known);
            amno_asm_branch_on_tag(as, other.held, AMNO_TAG_MASK, AMNO_IF_UNEQUAL, AMNO_SMALL, labels->slow);
        }
        amno_asm_place(as, known);
        amno_trail(t, point.held, 0);
        amno_asm_move(as, amno_cell_at(point.held, AMNO_POINT, 0), amno_in(other.held));
        amno_asm_jump(as, labels->done);
    }
    amno_asm_place(as, bound);
}

void amno_translate_unify(amno_translator *t) {
    amno_assembler *as = &t->as;
    const uint16_t *names = t->state.code->registers;
    side sides[2];
    for (uint32_t i = 0; i < 2; i++) sides[i].held = load_to_resolve(t, names[i]);
    for (uint32_t i = 0; i < 2; i++) sides[i].facts = t->state.places[names[i]].facts;
    const amno_operand values[] = {amno_in(sides[0].held), amno_in(sides[1].held)};
    const bool is_choice = t->state.is_choice;
    const bool has_immediate = amno_has(&t->state.places[names[0]], AMNO_IS_IMMEDIATE) ||
                               amno_has(&t->state.places[names[1]], AMNO_IS_IMMEDIATE);
    const amno_label fail = amno_label_of(t, NULL);
    const unification labels = {amno_asm_label(as), amno_asm_label(as),
                                is_choice ? amno_commit_label(t) : amno_asm_label(as)};
    amno_asm_place(as, labels.retry);
    amno_asm_branch(as, values[0], AMNO_IF_EQUAL, values[1], labels.done);
    bind_if_point(t, sides[0], sides[1], &labels);
    bind_if_point(t, sides[1], sides[0], &labels);
    if (has_immediate) amno_asm_jump(as, fail);
    for (uint32_t i = 0; i < 2 && !has_immediate; i++)
        amno_asm_branch_on_tag(as, sides[i].held, 3, AMNO_IF_EQUAL, 0, fail);
    if (is_choice) {
        amno_asm_jump(as, labels.slow);
    } else {
        amno_asm_place(as, labels.slow);
        const uint32_t locked = t->locked;
        amno_retire(t);
        t->locked = locked;
        amno_call_helper(t, (uintptr_t)amno_unify, values, 2);
        amno_asm_branch_on_tag(as, AMNO_R_TEMPORARY, 1, AMNO_IF_EQUAL, 0, fail);
    }
    amno_asm_place(as, labels.done);
    t->state.code++;
}

#include "amno/native/matching.h"

#include "amno/native/frames.h"
#include "amno/native/paths.h"
#include "amno/native/places.h"
#include "amno/run/slow_paths.h"
#include "amno/term/unify.h"

#include <stdlib.h>

// A value that is tested as if it were bound. A test that fails then looks for a point, resolves it, and tries again.
typedef struct {
    uint32_t name;
    amno_register held;
    amno_label if_point; // zero if it cannot be one
} subject;

// An edge that is open and has no escape must be left to wait, which the interpreter does.
static amno_label unbound_label(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    if (amno_escape_of(code)) return amno_label_of(t, amno_escape_of(code));
    return code->opcode == AMNO_OP_DIFFERENT_WORD || code->opcode == AMNO_OP_DIFFERENT ? amno_stop_label(t) : 0;
}

static subject begin_test(amno_translator *t, uint32_t name) {
    amno_assembler *as = &t->as;
    if (amno_has(&t->state.places[name], AMNO_IS_BOUND)) return (subject){name, amno_load(t, name), 0};
    const amno_register held = amno_load_alone(t, name);
    t->state.places[name].facts = 0;
    const amno_label unbound = unbound_label(t), retry = amno_asm_label(as), if_point = amno_asm_begin_rare(as);
    amno_asm_move(as, amno_in(AMNO_R_TEMPORARY), amno_cell_at(held, AMNO_POINT, 0));
    if (unbound) {
        amno_asm_branch(as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_EQUAL, amno_in(held), unbound);
        amno_asm_branch(as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_EQUAL, amno_word(AMNO_WAITED), unbound);
    }
    amno_asm_move(as, amno_in(held), amno_in(AMNO_R_TEMPORARY));
    amno_asm_jump(as, retry);
    amno_asm_end_rare(as);
    amno_asm_place(as, retry);
    return (subject){name, held, if_point};
}

static amno_label mismatch_label(amno_translator *t, subject tested) {
    if (!tested.if_point) return amno_label_of(t, t->state.code->target);
    amno_learn(t, tested.name, AMNO_IS_BOUND);
    amno_path *path = amno_path_to(t, t->state.code->target);
    path->subject = tested.held;
    path->if_point = tested.if_point;
    return path->label;
}

static void require_bound(amno_translator *t, subject tested) {
    if (tested.if_point)
        amno_asm_branch_on_tag(&t->as, tested.held, AMNO_TAG_MASK, AMNO_IF_EQUAL, AMNO_POINT, tested.if_point);
    amno_learn(t, tested.name, AMNO_IS_BOUND);
}

void amno_load_children(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    const uint16_t *names = amno_operands_of(code) + 1;
    amno_retire(t);
    for (uint32_t i = 0; i < code->count; i++)
        if (amno_is_wanted(t, names[i]))
            amno_asm_move(&t->as, amno_in(amno_define(t, names[i], 0)),
                          amno_cell_at(AMNO_R_TEMPORARY, 0, i + (code->word != AMNO_LIST_HEADER)));
    t->state.code++;
}

void amno_translate_match(amno_translator *t) {
    amno_assembler *as = &t->as;
    const amno_instruction *code = t->state.code;
    const uint32_t name = amno_operands_of(code)[0];
    const amno_value header = t->state.places[name].header;
    if (header ? header != code->word : amno_has(&t->state.places[name], AMNO_IS_IMMEDIATE)) {
        amno_go_to(t, code->target);
        return;
    }
    const subject tested = begin_test(t, name);
    const bool is_list = code->word == AMNO_LIST_HEADER;
    const amno_label mismatch = header ? 0 : mismatch_label(t, tested);
    if (!header) amno_asm_branch_on_tag(as, tested.held, 3, AMNO_IF_UNEQUAL, is_list ? AMNO_LIST : AMNO_NODE, mismatch);
    amno_asm_operate(as, AMNO_AND, AMNO_R_TEMPORARY, tested.held, amno_word(~(uint64_t)AMNO_TAG_MASK));
    if (!header && !is_list)
        amno_asm_branch(as, amno_at(AMNO_R_TEMPORARY, 0), AMNO_IF_UNEQUAL, amno_word(code->word), mismatch);
    t->state.places[name].header = code->word;
    amno_load_children(t);
}

static int compare_cases(const void *left, const void *right) {
    const int64_t a = (int64_t)((const amno_case *)left)->key, b = (int64_t)((const amno_case *)right)->key;
    return (a > b) - (a < b);
}

static amno_label case_label(amno_translator *t, uint32_t name, amno_case taken) {
    amno_path *path = amno_path_to(t, taken.target);
    amno_place *place = &path->state.places[name];
    if (amno_is_constructor(taken.key) && amno_header_size(taken.key))
        place->header = taken.key;
    else if (amno_is_immediate(taken.key))
        place->facts |= amno_constant_place(taken.key).facts;
    return path->label;
}

// The key is in AMNO_R_TEMPORARY.
static void search_cases(amno_translator *t, uint32_t name, const amno_case *cases, size_t count,
                         amno_label otherwise) {
    enum { LONGEST_CHAIN = 4 };
    const amno_operand key = amno_in(AMNO_R_TEMPORARY);
    if (count > LONGEST_CHAIN) {
        const amno_label upper = amno_asm_label(&t->as);
        amno_asm_branch(&t->as, key, AMNO_IF_NOT_LESS, amno_word(cases[count / 2].key), upper);
        search_cases(t, name, cases, count / 2, otherwise);
        amno_asm_place(&t->as, upper);
        search_cases(t, name, cases + count / 2, count - count / 2, otherwise);
        return;
    }
    for (size_t i = 0; i < count; i++)
        amno_asm_branch(&t->as, key, AMNO_IF_EQUAL, amno_word(cases[i].key), case_label(t, name, cases[i]));
    amno_asm_jump(&t->as, otherwise);
}

// As amno_key_of, into AMNO_R_TEMPORARY.
static void find_key(amno_translator *t, subject tested, bool has_boxes) {
    amno_assembler *as = &t->as;
    const amno_register key = AMNO_R_TEMPORARY;
    const amno_label found = amno_asm_label(as), other = amno_asm_label(as);
    amno_asm_branch_on_tag(as, tested.held, 3, AMNO_IF_UNEQUAL, AMNO_NODE, other);
    amno_asm_operate(as, AMNO_AND, key, tested.held, amno_word(~(uint64_t)AMNO_TAG_MASK));
    amno_asm_move(as, amno_in(key), amno_at(key, 0));
    amno_asm_jump(as, found);
    amno_asm_place(as, other);
    amno_asm_move(as, amno_in(key), amno_in(tested.held));
    amno_asm_branch_on_tag(as, tested.held, 3, AMNO_IF_EQUAL, 0, found);
    require_bound(t, tested);
    if (has_boxes) {
        const amno_label list = amno_asm_label(as);
        amno_asm_branch_on_tag(as, tested.held, AMNO_LIST, AMNO_IF_UNEQUAL, 0, list);
        amno_asm_move(as, amno_in(key), amno_at(key, (int64_t)offsetof(amno_box, hash) - AMNO_BOX));
        amno_asm_operate(as, AMNO_SHIFT_UP, key, key, amno_word(3));
        amno_asm_operate(as, AMNO_OR, key, key, amno_word(AMNO_BOX));
        amno_asm_jump(as, found);
        amno_asm_place(as, list);
    } else {
        amno_asm_branch_on_tag(as, tested.held, AMNO_LIST, AMNO_IF_EQUAL, 0, found);
    }
    amno_asm_move(as, amno_in(key), amno_word(AMNO_LIST_HEADER));
    amno_asm_place(as, found);
}

void amno_translate_switch(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    const subject tested = begin_test(t, code->registers[0]);
    const amno_cases cases = amno_cases_of(code);
    bool has_boxes = false;
    for (amno_case *each = cases.items; each && each < cases.items + cases.count; each++) {
        if (code->opcode == AMNO_OP_SWITCH_CONSTRUCTOR)
            each->key = amno_constructor_header(t->program, amno_header_id(each->key));
        has_boxes |= amno_is_box(each->key);
    }
    if (cases.items) qsort(cases.items, cases.count, sizeof *cases.items, compare_cases);
    find_key(t, tested, has_boxes);
    search_cases(t, tested.name, cases.items, cases.items ? cases.count : 0, amno_label_of(t, code->target));
    free(cases.items);
    t->state.code = NULL;
}

static void compare_with_word(amno_translator *t, uint32_t name, amno_value word, bool wants_same) {
    const amno_instruction *code = t->state.code;
    const amno_place *place = &t->state.places[name];
    if (place->at.kind == AMNO_IN_CODE || place->header) {
        amno_go_to(t, amno_same_operand(place->at, amno_word(word)) == wants_same ? code + 1 : code->target);
        return;
    }
    const subject tested = begin_test(t, name);
    if (wants_same) {
        amno_asm_branch(&t->as, amno_in(tested.held), AMNO_IF_UNEQUAL, amno_word(word), mismatch_label(t, tested));
        amno_learn(t, name, amno_constant_place(word).facts);
    } else {
        require_bound(t, tested);
        amno_asm_branch(&t->as, amno_in(tested.held), AMNO_IF_EQUAL, amno_word(word), amno_label_of(t, code->target));
    }
    t->state.code++;
}

static uint64_t decide(amno_machine *machine, amno_value left, amno_value right) {
    amno_value watched[2];
    return amno_decide(machine, left, right, watched);
}

// A rare path for two values that are not the same word, and not both immediate.
static amno_label decide_slowly(amno_translator *t, const amno_operand *values, amno_label same, amno_label different) {
    const amno_instruction *code = t->state.code;
    const amno_label open = amno_escape_of(code) ? amno_label_of(t, amno_escape_of(code)) : amno_stop_label(t);
    const amno_label label = amno_asm_begin_rare(&t->as);
    amno_call_helper(t, (uintptr_t)decide, values, 2);
    amno_asm_branch(&t->as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_EQUAL, amno_word(AMNO_DIFFERENT), different);
    amno_asm_branch(&t->as, amno_in(AMNO_R_TEMPORARY), AMNO_IF_EQUAL, amno_word(AMNO_SAME), same);
    amno_asm_jump(&t->as, open);
    amno_asm_end_rare(&t->as);
    return label;
}

static bool is_immediate_constant(const amno_place *place) {
    return place->at.kind == AMNO_IN_CODE && amno_has(place, AMNO_IS_IMMEDIATE);
}

void amno_translate_likeness(amno_translator *t) {
    amno_assembler *as = &t->as;
    const amno_instruction *code = t->state.code;
    const uint16_t *names = code->registers;
    const amno_place *places = t->state.places;
    const bool wants_same = code->opcode == AMNO_OP_SAME || code->opcode == AMNO_OP_SAME_WORD;
    if (code->opcode == AMNO_OP_SAME_WORD || code->opcode == AMNO_OP_DIFFERENT_WORD) {
        compare_with_word(t, names[0], code->word, wants_same);
        return;
    }
    for (uint32_t i = 0; i < 2; i++) {
        if (!is_immediate_constant(&places[names[i]])) continue;
        compare_with_word(t, names[1 - i], (amno_value)places[names[i]].at.number, wants_same);
        return;
    }
    const amno_operand values[] = {amno_in(amno_load(t, names[0])), amno_in(amno_load(t, names[1]))};
    const bool is_open[] = {!amno_has(&places[names[0]], AMNO_IS_IMMEDIATE),
                            !amno_has(&places[names[1]], AMNO_IS_IMMEDIATE)};
    const amno_label holds = amno_asm_label(as);
    if (amno_was_slow(code) && (is_open[0] || is_open[1])) {
        t->state.must_poll = true;
        const amno_label fails = amno_label_of(t, code->target), same = wants_same ? holds : fails;
        const amno_label slow = decide_slowly(t, values, same, wants_same ? fails : holds);
        amno_asm_branch(as, values[0], AMNO_IF_EQUAL, values[1], same);
        amno_asm_operate(as, AMNO_OR, AMNO_R_TEMPORARY, values[0].base, values[1]);
        amno_asm_branch_on_tag(as, AMNO_R_TEMPORARY, 3, AMNO_IF_UNEQUAL, 0, slow);
        if (wants_same) amno_asm_jump(as, fails);
    } else if (is_open[0] || is_open[1]) {
        // Equal words never take the slow path, so the record says nothing of them.
        const amno_label stop = amno_stop_label(t), fails = amno_label_of(t, code->target);
        amno_asm_branch(as, values[0], AMNO_IF_EQUAL, values[1], wants_same ? holds : fails);
        for (uint32_t i = 0; i < 2; i++) {
            if (is_open[i]) amno_asm_branch_on_tag(as, values[i].base, 3, AMNO_IF_UNEQUAL, 0, stop);
            if (!wants_same) amno_learn(t, names[i], AMNO_IS_IMMEDIATE);
        }
        if (wants_same) amno_asm_jump(as, fails);
    } else {
        amno_asm_branch(as, values[0], wants_same ? AMNO_IF_UNEQUAL : AMNO_IF_EQUAL, values[1],
                        amno_label_of(t, code->target));
    }
    amno_asm_place(as, holds);
    t->state.code++;
}

void amno_translate_expect_bound(amno_translator *t) {
    require_bound(t, begin_test(t, t->state.code->registers[0]));
    t->state.code++;
}

// Goes to `bound` or to `unbound`.
static void test_binding(amno_translator *t, uint32_t name, amno_label bound, amno_label unbound) {
    amno_assembler *as = &t->as;
    const amno_operand value = amno_in(AMNO_R_TEMPORARY), next = amno_in(AMNO_R_SCRATCH);
    const amno_label retry = amno_asm_label(as);
    amno_asm_move(as, value, t->state.places[name].at);
    amno_asm_place(as, retry);
    amno_asm_branch_on_tag(as, value.base, AMNO_TAG_MASK, AMNO_IF_UNEQUAL, AMNO_POINT, bound);
    amno_asm_move(as, next, amno_cell_at(value.base, AMNO_POINT, 0));
    amno_asm_branch(as, next, AMNO_IF_EQUAL, value, unbound);
    amno_asm_branch(as, next, AMNO_IF_EQUAL, amno_word(AMNO_WAITED), unbound);
    amno_asm_move(as, value, next);
    amno_asm_jump(as, retry);
}

// The helper reads the machine's registers.
static void ask(amno_translator *t, bool (*helper)(amno_machine *machine, const amno_instruction *code)) {
    amno_send_home(t);
    amno_call_helper(t, (uintptr_t)helper, (amno_operand[]){amno_word((uintptr_t)t->state.code)}, 1);
}

void amno_translate_expect(amno_translator *t) {
    const amno_instruction *code = t->state.code;
    const amno_expectation expectation = (amno_expectation)code->site->operation;
    const amno_label holds = amno_asm_label(&t->as);
    if (expectation == AMNO_EXPECT_SOME_BOUND || expectation == AMNO_EXPECT_UNBOUND) {
        for (uint32_t i = 0; i < code->count; i++) {
            const amno_label next = amno_asm_label(&t->as);
            const bool wants_bound = expectation == AMNO_EXPECT_SOME_BOUND;
            test_binding(t, code->site->registers[i], wants_bound ? holds : next, wants_bound ? next : holds);
            amno_asm_place(&t->as, next);
        }
        amno_asm_jump(&t->as, amno_label_of(t, code->site->escape));
    } else {
        ask(t, amno_is_as_expected);
        amno_asm_branch_on_tag(&t->as, AMNO_R_TEMPORARY, 1, AMNO_IF_EQUAL, 0, amno_label_of(t, code->site->escape));
    }
    amno_asm_place(&t->as, holds);
    t->state.code++;
}

void amno_translate_no_row(amno_translator *t) {
    ask(t, amno_has_row);
    amno_asm_branch_on_tag(&t->as, AMNO_R_TEMPORARY, 1, AMNO_IF_UNEQUAL, 0, amno_label_of(t, t->state.code->target));
    t->state.code++;
}

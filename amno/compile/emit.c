// Steps to instructions. A direction's code starts with its reentry; the escapes to the stepper come last.
#include "amno/compile/planner.h"

#include <assert.h>
#include <stdlib.h>

// Places in the array of a SWITCH_CONSTRUCTOR, for each case.
enum { SPARSEST_SWITCH = 16 };

// An instruction whose jumps are still labels.
typedef struct {
    amno_instruction instruction;
    amno_site site;
    bool has_site;
    uint32_t target, escape;
    const amno_planned_step *step;
} pending;

typedef struct {
    amno_ir *ir;
    NETFMT_VECTOR(pending) code;
    amno_numbers places; // of labels
    NETFMT_VECTOR(uint16_t) operands;
} emitter;

static amno_value constant_use(const amno_ir *ir, const amno_planned_step *step, uint32_t use) {
    return amno_constant_in(ir, step->uses.items[use]);
}

static bool fits_in_instruction(const amno_ir *ir, const amno_planned_step *step, uint32_t use) {
    const amno_value constant = constant_use(ir, step, use);
    switch (step->kind) {
    case AMNO_STEP_FILL: return true;
    case AMNO_STEP_SAME: return use == 1 && amno_is_immediate(constant);
    case AMNO_STEP_LESS:
        return amno_is_small(constant) &&
               (use == 1 || (amno_number(constant) < NETFMT_SMALL_MAX && constant_use(ir, step, 1) == AMNO_ABSENT));
    case AMNO_STEP_SYSTEM:
        return use == 1 && amno_is_small(constant) &&
               (step->operation == NETFMT_ADD || step->operation == NETFMT_MULTIPLY ||
                ((step->operation == NETFMT_DIVIDE || step->operation == NETFMT_MODULO) && amno_number(constant) > 0));
    default: return false;
    }
}

void amno_append_step(amno_ir *ir, amno_planned_step step) {
    // A call's constants are loaded before its PUSH, so that the call and its RESUME stay two steps on.
    const bool after_push = ir->steps.count && ir->steps.items[ir->steps.count - 1].kind == AMNO_STEP_PUSH;
    const amno_planned_step push = after_push ? ir->steps.items[--ir->steps.count] : step;
    uint32_t *uses = netfmt_arena_duplicate(&ir->arena, step.uses.items, step.uses.count, sizeof *uses);
    for (uint32_t i = 0; i < step.uses.count; i++) {
        const amno_value constant = constant_use(ir, &step, i);
        if (constant == AMNO_ABSENT || fits_in_instruction(ir, &step, i)) continue;
        uses[i] = amno_new_value(ir, 0);
        NETFMT_PUSH(ir->steps, (amno_planned_step){.kind = AMNO_STEP_LOAD, .word = constant, .sets = {&uses[i], 1}});
    }
    step.uses.items = uses;
    if (after_push) NETFMT_PUSH(ir->steps, push);
    NETFMT_PUSH(ir->steps, step);
}

static void add_operands(emitter *emit, const uint16_t *registers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) NETFMT_PUSH(emit->operands, registers[i]);
}

static uint32_t new_label(emitter *emit) {
    NETFMT_PUSH(emit->places, 0);
    return (uint32_t)emit->places.count - 1;
}

static void place_label(emitter *emit, uint32_t label) {
    emit->places.items[label] = (uint32_t)emit->code.count;
}

// Takes the operands gathered so far. With `has_site`, all of them are kept there too.
static pending *add(emitter *emit, amno_opcode opcode, uint32_t count, bool has_site) {
    pending added = {.instruction = {.opcode = (uint16_t)opcode, .count = (uint16_t)count}, .has_site = has_site};
    for (size_t i = 0; i < emit->operands.count && i < AMNO_INLINE_REGISTERS; i++)
        added.instruction.registers[i] = emit->operands.items[i];
    if (has_site)
        added.site.registers = netfmt_arena_duplicate(&emit->ir->program->arena, emit->operands.items,
                                                      emit->operands.count, sizeof(uint16_t));
    emit->operands.count = 0;
    NETFMT_PUSH(emit->code, added);
    return &emit->code.items[emit->code.count - 1];
}

static pending *add_of_family(emitter *emit, amno_opcode first, uint32_t count, bool has_site) {
    return add(emit, first + (count > AMNO_UNROLLED ? AMNO_UNROLLED + 1 : count), count,
               has_site || count > AMNO_UNROLLED);
}

static pending *add_resume(emitter *emit, uint32_t count, amno_remainder remainder) {
    pending *resume = add_of_family(emit, AMNO_OP_RESUME_0, count, true);
    resume->site.map = remainder.map;
    resume->site.span = remainder.span;
    resume->site.operation = emit->ir->direction->operation;
    return resume;
}

static pending *add_reentry(emitter *emit, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) NETFMT_PUSH(emit->operands, (uint16_t)i);
    pending *resume = add_resume(emit, count, (amno_remainder){.map = emit->ir->direction->call});
    resume->site.callee = emit->ir->direction;
    return resume;
}

static void add_hand_over(emitter *emit, const amno_planned_step *step) {
    add_operands(emit, step->slots_from, step->remainder.slots.count);
    pending *added = add(emit, AMNO_OP_STEP, step->remainder.slots.count, true);
    added->instruction.cost = step->cost;
    added->site.map = step->remainder.map;
    added->site.span = step->remainder.span;
}

static pending *add_build(emitter *emit, const amno_planned_step *step) {
    const uint32_t size = amno_header_size(step->word);
    const bool is_list = step->word == AMNO_LIST_HEADER;
    uint32_t tag = (is_list ? AMNO_LIST : AMNO_NODE) | (step->known ? AMNO_KNOWN : 0);
    pending *added = NULL;
    if (step->kind == AMNO_STEP_EXTEND) {
        add_operands(emit, step->used_from, 1);
        add_operands(emit, step->set_into, 1);
        add_operands(emit, step->used_from + 1, size - 1);
        for (uint32_t place = 0; !is_list && !step->opens[place]; place++) tag += 1 << 3;
        added = add(emit,
                    is_list     ? AMNO_OP_EXTEND_LIST
                    : size == 1 ? AMNO_OP_EXTEND_UNARY
                                : AMNO_OP_EXTEND_NODE,
                    size, false);
    } else {
        add_operands(emit, step->set_into, 1);
        for (uint32_t i = 0, used = 0, set = 1; i < size; i++)
            add_operands(emit, step->opens[i] ? &step->set_into[set++] : &step->used_from[used++], 1);
        added = step->sets.count > 1 ? add(emit, AMNO_OP_BUILD_OPEN, size, true)
                : is_list            ? add(emit, AMNO_OP_BUILD_LIST, size, false)
                                     : add_of_family(emit, AMNO_OP_BUILD_0, size, false);
        if (step->sets.count > 1)
            added->site.opens = netfmt_arena_duplicate(&emit->ir->program->arena, step->opens, size, sizeof(bool));
    }
    added->instruction.tag = (uint16_t)tag;
    return added;
}

static pending *add_match(emitter *emit, const amno_planned_step *step) {
    const bool is_list = step->word == AMNO_LIST_HEADER;
    add_operands(emit, step->used_from, 1);
    add_operands(emit, step->set_into, step->sets.count);
    if (step->kind == AMNO_STEP_OPEN)
        return add(emit, is_list ? AMNO_OP_OPEN_LIST : AMNO_OP_OPEN_NODE, step->sets.count, !is_list);
    return is_list ? add(emit, AMNO_OP_MATCH_LIST, 2, false)
                   : add_of_family(emit, AMNO_OP_MATCH_0, step->sets.count, false);
}

// For steps of two uses, of which one may be in the instruction.
static pending *add_binary(emitter *emit, const amno_planned_step *step, amno_opcode on_registers,
                           amno_opcode on_word) {
    const amno_value word = constant_use(emit->ir, step, 1);
    add_operands(emit, step->used_from, word == AMNO_ABSENT ? 2 : 1);
    pending *added = add(emit, word == AMNO_ABSENT ? on_registers : on_word, 0, step->kind != AMNO_STEP_FILL);
    added->instruction.word = word;
    return added;
}

static pending *add_less(emitter *emit, const amno_planned_step *step) {
    const amno_value left = constant_use(emit->ir, step, 0);
    if (left == AMNO_ABSENT)
        return step->negated ? add_binary(emit, step, AMNO_OP_NOT_LESS, AMNO_OP_NOT_LESS_WORD)
                             : add_binary(emit, step, AMNO_OP_LESS, AMNO_OP_LESS_WORD);
    // For an integer, c < x exactly when x is not less than c + 1. The tag makes other numbers compare with c itself.
    add_operands(emit, step->used_from + 1, 1);
    pending *added = add(emit, step->negated ? AMNO_OP_LESS_WORD : AMNO_OP_NOT_LESS_WORD, 0, true);
    added->instruction.word = left + amno_small(1);
    added->instruction.tag = true;
    return added;
}

// Granlund and Montgomery's division by multiplication, exact for dividends below 2^63.
static pending *with_reciprocal(pending *added) {
    amno_instruction *instruction = &added->instruction;
    if (instruction->word == AMNO_ABSENT) return added;
    instruction->tag = (uint16_t)(63 - __builtin_clzll(instruction->word - 1));
    instruction->reciprocal = (uint64_t)(((__uint128_t)1 << (64 + instruction->tag)) / instruction->word) + 1;
    return added;
}

static pending *add_system(emitter *emit, const amno_planned_step *step) {
    add_operands(emit, step->sets.count ? step->set_into : step->used_from, 1);
    if (step->uses.count == NETFMT_MOST_SYSTEM_INPUTS) {
        add_operands(emit, step->used_from, step->uses.count);
        return add(emit, AMNO_OP_BUILTIN, 0, true);
    }
    switch (step->operation) {
    case NETFMT_ADD: return add_binary(emit, step, AMNO_OP_ADD, AMNO_OP_ADD_WORD);
    case NETFMT_SUBTRACT: return add_binary(emit, step, AMNO_OP_SUBTRACT, AMNO_OP_SUBTRACT);
    case NETFMT_MULTIPLY: return add_binary(emit, step, AMNO_OP_MULTIPLY, AMNO_OP_MULTIPLY_WORD);
    case NETFMT_DIVIDE: return with_reciprocal(add_binary(emit, step, AMNO_OP_DIVIDE, AMNO_OP_DIVIDE_WORD));
    case NETFMT_MODULO: return with_reciprocal(add_binary(emit, step, AMNO_OP_MODULO, AMNO_OP_MODULO_WORD));
    case NETFMT_MIN: return add_binary(emit, step, AMNO_OP_MIN, AMNO_OP_MIN);
    case NETFMT_MAX: return add_binary(emit, step, AMNO_OP_MAX, AMNO_OP_MAX);
    case NETFMT_BIT_AND: return add_binary(emit, step, AMNO_OP_BIT_AND, AMNO_OP_BIT_AND);
    case NETFMT_BIT_OR: return add_binary(emit, step, AMNO_OP_BIT_OR, AMNO_OP_BIT_OR);
    case NETFMT_BIT_XOR: return add_binary(emit, step, AMNO_OP_BIT_XOR, AMNO_OP_BIT_XOR);
    default: return add_binary(emit, step, AMNO_OP_SYSTEM, AMNO_OP_SYSTEM);
    }
}

static pending *add_moves(emitter *emit, amno_opcode first, const amno_planned_step *step) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < step->uses.count; i++)
        if (step->used_from[i] != i) NETFMT_PUSH(emit->operands, step->used_from[i]), count++;
    for (uint32_t i = 0; i < step->uses.count; i++)
        if (step->used_from[i] != i) NETFMT_PUSH(emit->operands, (uint16_t)i);
    pending *added = add_of_family(emit, first, count, true);
    added->instruction.cost = step->cost;
    added->instruction.result_count = (uint16_t)step->uses.count;
    added->site.callee = step->callee;
    added->site.operation = emit->ir->direction->operation;
    added->site.position = step->position;
    return added;
}

static bool is_placed_next(const amno_steps *steps, const amno_planned_step *step) {
    for (const amno_planned_step *next = step + 1; next < steps->items + steps->count && next->kind == AMNO_STEP_LABEL;
         next++)
        if (next->label == step->otherwise) return true;
    return false;
}

static pending *add_plain(emitter *emit, amno_opcode opcode, const amno_planned_step *step, bool has_site) {
    add_operands(emit, step->set_into, step->sets.count);
    add_operands(emit, step->used_from, step->uses.count);
    return add(emit, opcode, step->uses.count, has_site);
}

// A step's RETRY is the one after its label.
static const amno_planned_step *retry_of(const amno_planned_step *step) {
    const uint32_t label = step->otherwise;
    while (step->kind != AMNO_STEP_LABEL || step->label != label) step++;
    return step + 1;
}

// NULL if the step needs no instruction, or has been seen to whole.
static pending *add_step(emitter *emit, const amno_planned_step *step) {
    switch (step->kind) {
    case AMNO_STEP_LOAD: return add_plain(emit, AMNO_OP_LOAD, step, false);
    case AMNO_STEP_NEW_POINT: return add_plain(emit, AMNO_OP_NEW_POINT, step, false);
    case AMNO_STEP_RESOLVE: return add_plain(emit, AMNO_OP_RESOLVE, step, false);
    case AMNO_STEP_BUILD:
    case AMNO_STEP_EXTEND: return add_build(emit, step);
    case AMNO_STEP_FILL: return add_binary(emit, step, AMNO_OP_FILL, AMNO_OP_FILL_WORD);
    case AMNO_STEP_MATCH:
    case AMNO_STEP_OPEN: return add_match(emit, step);
    case AMNO_STEP_UNIFY: return add_plain(emit, AMNO_OP_UNIFY, step, false);
    case AMNO_STEP_SAME:
        return step->negated ? add_binary(emit, step, AMNO_OP_DIFFERENT, AMNO_OP_DIFFERENT_WORD)
                             : add_binary(emit, step, AMNO_OP_SAME, AMNO_OP_SAME_WORD);
    case AMNO_STEP_LESS: return add_less(emit, step);
    case AMNO_STEP_SYSTEM: return add_system(emit, step);
    case AMNO_STEP_NO_ROW: return add_plain(emit, AMNO_OP_NO_ROW, step, true);
    case AMNO_STEP_EXPECT_BOUND: return add_plain(emit, AMNO_OP_EXPECT_BOUND, step, false);
    case AMNO_STEP_EXPECT: return add_plain(emit, AMNO_OP_EXPECT, step, true);
    case AMNO_STEP_SWITCH: return add_plain(emit, AMNO_OP_SWITCH, step, true);
    case AMNO_STEP_CUT: return add_plain(emit, AMNO_OP_CUT, step, false);
    case AMNO_STEP_RECALL:
        add_operands(emit, step->set_into, step->sets.count);
        return add(emit, AMNO_OP_RECALL, step->sets.count, true);
    case AMNO_STEP_KEEP: add_plain(emit, AMNO_OP_KEEP, step, true)->site.callee = step->callee; break;
    case AMNO_STEP_GOTO: return is_placed_next(&emit->ir->steps, step) ? NULL : add(emit, AMNO_OP_GOTO, 0, false);
    case AMNO_STEP_FAIL: add(emit, AMNO_OP_FAIL, 0, false); break;
    case AMNO_STEP_TALLY: add(emit, AMNO_OP_TALLY, 0, false)->instruction.cost = step->cost; break;
    case AMNO_STEP_PUSH: {
        const uint32_t resume = new_label(emit);
        emit->places.items[resume] = (uint32_t)emit->code.count + 2;
        add_operands(emit, step->used_from, step->uses.count);
        add_of_family(emit, AMNO_OP_PUSH_0, step->uses.count, false)->target = resume;
        break;
    }
    case AMNO_STEP_RESUME: {
        const uint32_t results = step->callee ? step->callee->result_count : 0;
        add_operands(emit, step->set_into + results, step->sets.count - results);
        add_resume(emit, step->sets.count - results, step->remainder)->site.position = step->position;
        break;
    }
    case AMNO_STEP_TRY: {
        const amno_planned_step *retry = retry_of(step);
        add_operands(emit, retry->used_from, retry->uses.count);
        return add_of_family(emit, AMNO_OP_TRY_0, retry->uses.count, false);
    }
    case AMNO_STEP_RETRY:
        add_operands(emit, step->used_from, step->uses.count);
        add_resume(emit, step->uses.count, step->remainder);
        break;
    case AMNO_STEP_LABEL: place_label(emit, step->label); break;
    case AMNO_STEP_JUMP: add_moves(emit, AMNO_OP_JUMP_0, step); break;
    case AMNO_STEP_RETURN: add_moves(emit, AMNO_OP_RETURN_0, step); break;
    case AMNO_STEP_HAND_OVER: add_hand_over(emit, step); break;
    }
    return NULL;
}

static void add_steps(emitter *emit) {
    for (size_t i = 0; i < emit->ir->steps.count; i++) {
        const amno_planned_step *step = &emit->ir->steps.items[i];
        pending *added = add_step(emit, step);
        if (!added) continue;
        if (step->word) added->instruction.word = step->word;
        added->step = step;
        added->target = step->otherwise;
        added->escape = step->escape;
        added->site.operation = step->operation;
        added->site.position = step->position;
    }
    for (size_t i = 0, count = emit->code.count; i < count; i++) {
        const amno_planned_step *step = emit->code.items[i].step;
        if (!step || !step->may_escape || step->escape) continue;
        place_label(emit, emit->code.items[i].escape = new_label(emit));
        add_hand_over(emit, step);
    }
}

static void add_enumeration(emitter *emit, amno_opcode opcode) {
    const amno_direction *direction = emit->ir->direction;
    if (opcode != AMNO_OP_TABLE)
        emit->code.items[emit->code.count - 1].instruction.frame_kind =
            opcode == AMNO_OP_RANGE ? AMNO_FRAME_RANGE : AMNO_FRAME_ROWS;
    pending *added = add(emit, opcode, 0, true);
    added->instruction.cost = 1;
    added->instruction.result_count = (uint16_t)direction->result_count;
    added->instruction.tag = opcode == AMNO_OP_RANGE ? direction->modes[2] : 0;
    added->site.callee = direction;
}

// A choice among rows saves the span that remains and its place in the index, after the parameters.
static void add_table(emitter *emit, uint32_t rows) {
    const uint16_t parameters = emit->ir->direction->parameter_count;
    add_operands(emit, &parameters, 1);
    add(emit, AMNO_OP_LOAD, 0, false)->instruction.word = amno_span(0, rows);
    add_enumeration(emit, AMNO_OP_TABLE);
    add_reentry(emit, parameters + 2U)->site.map = amno_rows_map(emit->ir->program, emit->ir->direction);
    add_enumeration(emit, AMNO_OP_NEXT_ROW);
}

static void add_routine(emitter *emit, amno_routine *routine) {
    pending *added = add(emit, AMNO_OP_ROUTINE, 0, true);
    added->instruction.routine = routine;
    added->site.callee = emit->ir->direction;
}

static void fill_switch(const emitter *emit, const amno_planned_step *step, const amno_instruction *code,
                        amno_instruction *instruction, amno_site *site) {
    amno_program *program = emit->ir->program;
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (uint32_t i = 0; i < step->cases.count; i++) {
        const uint32_t id = amno_is_constructor(step->keys[i]) ? amno_header_id(step->keys[i]) : UINT32_MAX;
        if (id < lowest) lowest = id;
        if (id > highest) highest = id;
    }
    if (highest >= UINT16_MAX || highest - lowest > SPARSEST_SWITCH * step->cases.count) {
        for (uint32_t i = 0; i < step->cases.count; i++)
            *amno_hash_slot(&site->cases, step->keys[i]) =
                amno_tagged(code + emit->places.items[step->cases.items[i]], 0);
        NETFMT_PUSH(program->switches, site);
        return;
    }
    instruction->opcode = AMNO_OP_SWITCH_CONSTRUCTOR;
    instruction->tag = (uint16_t)lowest;
    instruction->count = (uint16_t)(highest - lowest + 1);
    const amno_instruction **cases = netfmt_arena_allocate(&program->arena, instruction->count, sizeof *cases);
    for (uint32_t i = 0; i < instruction->count; i++) cases[i] = instruction->target;
    for (uint32_t i = 0; i < step->cases.count; i++)
        cases[amno_header_id(step->keys[i]) - lowest] = code + emit->places.items[step->cases.items[i]];
    instruction->word = amno_tagged(cases, 0);
}

static void finish(const emitter *emit) {
    amno_program *program = emit->ir->program;
    amno_instruction *code = netfmt_arena_allocate(&program->arena, emit->code.count, sizeof *code);
    const uint32_t *places = emit->places.items;
    for (size_t i = 0; i < emit->code.count; i++) {
        const pending *added = &emit->code.items[i];
        code[i] = added->instruction;
        if (added->target && !code[i].reciprocal) code[i].target = code + places[added->target];
        if (!added->has_site && !added->escape) continue;
        amno_site *site = netfmt_arena_duplicate(&program->arena, &added->site, 1, sizeof *site);
        code[i].site = site;
        if (added->escape) site->escape = code + places[added->escape];
        if (code[i].opcode == AMNO_OP_SWITCH) fill_switch(emit, added->step, code, &code[i], site);
    }
    program->back_end->thread(code, emit->code.count);
    emit->ir->direction->code = code;
    emit->ir->direction->instruction_count = (uint32_t)emit->code.count;
}

void amno_emit(amno_ir *ir) {
    const amno_relation *relation = &ir->program->relations[ir->direction->operation];
    emitter emit = {.ir = ir};
    for (uint32_t label = 0; label <= ir->label_count; label++) new_label(&emit);
    add_reentry(&emit, ir->direction->parameter_count);
    if (relation->kind == AMNO_RANGE)
        add_enumeration(&emit, AMNO_OP_RANGE);
    else if (relation->kind == AMNO_TABLE)
        add_table(&emit, relation->source->rule_count);
    else if (relation->remembered)
        add_routine(&emit, ir->program->call_remembered);
    else
        add_steps(&emit);
    finish(&emit);
    free(emit.code.items);
    free(emit.places.items);
    free(emit.operands.items);
}

void amno_link(const amno_direction *direction) {
    for (amno_instruction *code = direction->code; code < direction->code + direction->instruction_count; code++)
        if (code->opcode >= AMNO_OP_JUMP_0 && code->opcode <= AMNO_OP_JUMP_MANY)
            code->target = amno_entry_of(code->site->callee);
}

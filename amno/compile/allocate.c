// Registers for an IR's values. Every jump goes forward and each value is set once on a path, so one pass backward
// finds what is live and one forward assigns. A value takes the register in which a later call wants it, if it can.
#include "amno/compile/ir.h"

#include <assert.h>
#include <stdlib.h>

// Values that no call wants keep out of the first few registers.
enum { FIRST_SPARE = 8, NO_REGISTER = UINT16_MAX };

typedef struct {
    amno_ir *ir;
    amno_names *at_labels;
    amno_numbers live;
    size_t *seen_in; // for each value, the last union that took it
    size_t unions;
    uint16_t *wanted, *registers;
} allocator;

static void add_live(allocator *allocate, amno_names names) {
    for (uint32_t i = 0; i < names.count; i++) {
        const uint32_t value = names.items[i];
        if (allocate->seen_in[value] == allocate->unions || amno_constant_in(allocate->ir, value) != AMNO_ABSENT)
            continue;
        allocate->seen_in[value] = allocate->unions;
        NETFMT_PUSH(allocate->live, value);
    }
}

static amno_names live_before(allocator *allocate, amno_planned_step *step) {
    allocate->live.count = 0;
    allocate->unions++;
    // A choice's frame starts with the parameters, which is what the map of the call expects.
    if (step->kind == AMNO_STEP_RETRY) add_live(allocate, allocate->ir->parameters);
    for (uint32_t i = 0; i < step->sets.count; i++) allocate->seen_in[step->sets.items[i]] = allocate->unions;
    add_live(allocate, step->live);
    add_live(allocate, step->uses);
    add_live(allocate, step->remainder.slots);
    const uint32_t labels[] = {step->otherwise, step->escape};
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++) add_live(allocate, allocate->at_labels[labels[i]]);
    for (uint32_t i = 0; i < step->cases.count; i++) add_live(allocate, allocate->at_labels[step->cases.items[i]]);
    const amno_names live = amno_copy_names(allocate->ir, allocate->live.items, (uint32_t)allocate->live.count);
    if (step->kind == AMNO_STEP_RETRY) step->uses = live;
    return live;
}

static bool contains(amno_names names, uint32_t value) {
    for (uint32_t i = 0; i < names.count; i++)
        if (names.items[i] == value) return true;
    return false;
}

// As one step, the new hole can take the old one's register. The first of the two becomes an unused label.
static void join_build_and_fill(amno_ir *ir, amno_planned_step *build, amno_planned_step *fill) {
    if (build->kind != AMNO_STEP_BUILD || fill->kind != AMNO_STEP_FILL || build->sets.count != 2 ||
        build->sets.items[0] != fill->uses.items[1] || contains(fill->live, build->sets.items[0]) ||
        build->uses.count + 2 > AMNO_INLINE_REGISTERS || (build->word == AMNO_LIST_HEADER && build->opens[0]))
        return;
    uint32_t uses[AMNO_INLINE_REGISTERS] = {fill->uses.items[0]};
    for (uint32_t i = 0; i < build->uses.count; i++) uses[1 + i] = build->uses.items[i];
    const amno_names live = fill->live;
    *fill = *build;
    fill->kind = AMNO_STEP_EXTEND;
    fill->live = live;
    fill->uses = amno_copy_names(ir, uses, 1 + build->uses.count);
    fill->sets = (amno_names){build->sets.items + 1, 1};
    *build = (amno_planned_step){.kind = AMNO_STEP_LABEL};
}

static void find_live_values(allocator *allocate) {
    amno_steps *steps = &allocate->ir->steps;
    amno_names live = {0};
    for (size_t i = steps->count; i-- > 0;) {
        amno_planned_step *step = &steps->items[i];
        step->live = step->kind < AMNO_STEP_JUMP ? live : (amno_names){0};
        if (i > 0) join_build_and_fill(allocate->ir, step - 1, step);
        live = live_before(allocate, step);
        if (step->kind == AMNO_STEP_LABEL && step->label) allocate->at_labels[step->label] = live;
        for (uint32_t use = 0;
             (step->kind == AMNO_STEP_JUMP || step->kind == AMNO_STEP_RETURN) && use < step->uses.count; use++)
            if (step->kind == AMNO_STEP_JUMP || allocate->wanted[step->uses.items[use]] == NO_REGISTER)
                allocate->wanted[step->uses.items[use]] = (uint16_t)use;
    }
}

static const uint16_t *registers_of(const allocator *allocate, amno_names names) {
    uint16_t *registers = netfmt_arena_allocate(&allocate->ir->arena, names.count, sizeof *registers);
    for (uint32_t i = 0; i < names.count; i++) registers[i] = allocate->registers[names.items[i]];
    return registers;
}

static void assign(allocator *allocate, const amno_planned_step *step) {
    bool taken[AMNO_RULE_REGISTERS] = {false};
    const uint32_t results = step->kind == AMNO_STEP_RESUME && step->callee ? step->callee->result_count : 0;
    for (uint32_t i = 0; i < step->sets.count; i++)
        allocate->registers[step->sets.items[i]] = i < results ? (uint16_t)i : NO_REGISTER;
    for (uint32_t i = 0; i < step->live.count; i++)
        if (allocate->registers[step->live.items[i]] != NO_REGISTER)
            taken[allocate->registers[step->live.items[i]]] = true;
    uint16_t spare = FIRST_SPARE;
    for (uint32_t i = results; i < step->sets.count; i++) {
        uint16_t chosen = allocate->wanted[step->sets.items[i]];
        while (chosen == NO_REGISTER || taken[chosen]) chosen = spare++;
        assert(chosen < AMNO_RULE_REGISTERS);
        taken[chosen] = true;
        allocate->registers[step->sets.items[i]] = chosen;
    }
}

void amno_allocate_registers(amno_ir *ir) {
    const size_t count = ir->values.count;
    allocator allocate = {.ir = ir,
                          .at_labels = netfmt_arena_allocate(&ir->arena, ir->label_count + 1, sizeof(amno_names)),
                          .seen_in = netfmt_arena_allocate(&ir->arena, count, sizeof(size_t)),
                          .wanted = netfmt_arena_allocate(&ir->arena, count, sizeof(uint16_t)),
                          .registers = netfmt_arena_allocate(&ir->arena, count, sizeof(uint16_t))};
    memset(allocate.wanted, UINT8_MAX, count * sizeof(uint16_t));
    find_live_values(&allocate);
    for (uint32_t i = 0; i < ir->parameters.count; i++) allocate.registers[i] = (uint16_t)i;
    for (size_t i = 0; i < ir->steps.count; i++) {
        amno_planned_step *step = &ir->steps.items[i];
        step->used_from = registers_of(&allocate, step->uses);
        step->slots_from = registers_of(&allocate, step->remainder.slots);
        if (step->sets.count) assign(&allocate, step);
        step->set_into = registers_of(&allocate, step->sets);
    }
    free(allocate.live.items);
}

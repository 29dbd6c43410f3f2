#include "amno/native/places.h"

#include <assert.h>

// A version leaves this many registers free for the values that it makes.
enum { SPARE_REGISTERS = 2 };

amno_place amno_constant_place(amno_value constant) {
    const uint32_t facts = amno_is_small(constant)          ? (int64_t)constant < 0 ? AMNO_IS_SMALL : AMNO_IS_NATURAL
                           : amno_is_immediate(constant)    ? AMNO_IS_IMMEDIATE
                           : amno_is_surely_known(constant) ? AMNO_IS_PROMISED
                                                            : AMNO_IS_BOUND;
    return (amno_place){amno_word(constant), amno_is_compound(constant) ? amno_header_of(constant) : 0, facts};
}

static amno_name_set names_at(const amno_state *state, amno_operand at) {
    amno_name_set found = 0;
    for (amno_name_set names = state->live; names;) {
        const uint32_t name = amno_take_name(&names);
        if (amno_same_operand(state->places[name].at, at)) found |= amno_name_bit(name);
    }
    return found;
}

static uint32_t registers_of(const amno_state *state, amno_name_set names) {
    uint32_t registers = 0;
    while (names) {
        const amno_operand *at = &state->places[amno_take_name(&names)].at;
        if (at->kind == AMNO_IN_REGISTER) registers |= 1U << at->base;
    }
    return registers;
}

static uint32_t value_registers(void) {
    return (uint32_t)((UINT64_C(1) << amno_native_target.register_count) - (1U << AMNO_R_VALUE));
}

// The one that the name had last, so that a loop needs no moves; or that in which it is passed; or the last.
static amno_register choose(const amno_state *state, uint32_t name, uint32_t free) {
    const amno_operand *old = &state->places[name % AMNO_NAMES].at;
    if (name < AMNO_NAMES && old->kind == AMNO_IN_REGISTER && (free >> old->base & 1)) return old->base;
    if (name < amno_native_target.passed && (free >> (AMNO_R_VALUE + name) & 1))
        return (amno_register)(AMNO_R_VALUE + name);
    return (amno_register)(31 - __builtin_clz(free));
}

// Frees a register that holds only slots, or else the one that has been idle longest.
static void evict(amno_translator *t) {
    amno_state *state = &t->state;
    const uint32_t unlocked = value_registers() & ~t->locked;
    const uint32_t of_slots = unlocked & ~registers_of(state, state->live & ~AMNO_SLOT_NAMES);
    assert(unlocked);
    amno_register victim = 0;
    for (uint32_t rest = of_slots ? of_slots : unlocked; rest; rest &= rest - 1)
        if (!victim || t->used_at[__builtin_ctz(rest)] < t->used_at[victim])
            victim = (amno_register)__builtin_ctz(rest);
    amno_name_set names = names_at(state, amno_in(victim));
    const uint32_t first = (uint32_t)__builtin_ctzll(names);
    amno_operand cell = amno_home_of(first < AMNO_FOLLOWED ? first : AMNO_SPILLED + first);
    for (uint32_t spill = AMNO_SPILLED + AMNO_NAMES; names_at(state, cell); spill++) cell = amno_home_of(spill);
    amno_asm_move(&t->as, cell, amno_in(victim));
    while (names) state->places[amno_take_name(&names)].at = cell;
}

static amno_register lock(amno_translator *t, amno_register held) {
    t->locked |= 1U << held;
    t->used_at[held] = t->translated;
    return held;
}

static uint32_t free_registers(const amno_translator *t) {
    return value_registers() & ~t->locked & ~registers_of(&t->state, t->state.live);
}

amno_register amno_take_register(amno_translator *t, uint32_t name) {
    if (!free_registers(t)) evict(t);
    return lock(t, choose(&t->state, name, free_registers(t)));
}

static amno_register copy(amno_translator *t, uint32_t name) {
    const amno_register taken = amno_take_register(t, name);
    amno_asm_move(&t->as, amno_in(taken), t->state.places[name].at);
    t->state.places[name].at = amno_in(taken);
    return taken;
}

amno_register amno_load(amno_translator *t, uint32_t name) {
    const amno_operand at = t->state.places[name].at;
    assert(t->state.live & amno_name_bit(name));
    return at.kind == AMNO_IN_REGISTER ? lock(t, at.base) : copy(t, name);
}

amno_register amno_load_alone(amno_translator *t, uint32_t name) {
    const amno_register held = amno_load(t, name);
    return names_at(&t->state, amno_in(held)) == amno_name_bit(name) ? held : copy(t, name);
}

amno_operand amno_operand_for(amno_translator *t, uint32_t name) {
    return t->state.places[name].at.kind == AMNO_IN_CODE ? t->state.places[name].at : amno_in(amno_load(t, name));
}

void amno_set_place(amno_translator *t, uint32_t name, amno_place place) {
    t->state.places[name] = place;
    t->state.live |= amno_name_bit(name);
}

amno_register amno_define(amno_translator *t, uint32_t name, uint32_t facts) {
    t->state.live &= ~amno_name_bit(name);
    const uint32_t locked = t->locked;
    const amno_register taken = amno_take_register(t, name);
    t->locked = locked;
    amno_set_place(t, name, (amno_place){amno_in(taken), 0, facts});
    return taken;
}

void amno_learn(amno_translator *t, uint32_t name, uint32_t facts) {
    for (amno_name_set names = names_at(&t->state, t->state.places[name].at); names;)
        t->state.places[amno_take_name(&names)].facts |= facts;
}

static amno_name_set survivors(const amno_state *state) {
    const amno_node *node = amno_node_at(state->outline, state->code);
    return state->live & ((node[1].live & ~node->sets) | AMNO_SLOT_NAMES);
}

void amno_retire(amno_translator *t) {
    t->state.live = survivors(&t->state);
    t->locked = 0;
}

bool amno_outlives_instruction(const amno_translator *t, amno_register held) {
    return registers_of(&t->state, survivors(&t->state)) >> held & 1;
}

bool amno_is_wanted(const amno_translator *t, uint32_t name) {
    return amno_node_at(t->state.outline, t->state.code)[1].live & amno_name_bit(name);
}

amno_operand amno_new_cell(const amno_translator *t, uint32_t place) {
    return amno_cell_at(AMNO_R_TOP, 0, t->state.cells + place);
}

void amno_point_to_new(amno_translator *t, amno_register to, uint32_t place, amno_value tag) {
    amno_asm_operate(&t->as, AMNO_PLUS, to, AMNO_R_TOP, amno_word((uint64_t)amno_new_cell(t, place).number + tag));
}

void amno_take_cells(amno_translator *t, uint32_t count) {
    t->state.cells += count;
    t->state.must_poll = true;
}

void amno_settle_top(amno_translator *t) {
    amno_point_to_new(t, AMNO_R_TOP, 0, 0);
    t->state.cells = 0;
}

void amno_pass_plainly(amno_state *state, amno_name_set names) {
    state->live = names;
    while (names) {
        const uint32_t name = amno_take_name(&names);
        state->places[name] =
            (amno_place){.at = name < amno_native_target.passed ? amno_in((amno_register)(AMNO_R_VALUE + name))
                                                                : amno_home_of(name)};
    }
}

static amno_operand memory_for(uint32_t name) {
    return amno_home_of(name < AMNO_FOLLOWED ? name : AMNO_SPILLED + name);
}

// Takes the names that can stay in their registers out of the set.
static void keep_registers(const amno_state *state, amno_name_set *names, uint32_t *free) {
    for (amno_name_set rest = *names; rest && __builtin_popcount(*free) > SPARE_REGISTERS;) {
        const uint32_t name = amno_take_name(&rest);
        const uint32_t held = registers_of(state, amno_name_bit(name)) & *free;
        if (held) *names &= ~amno_name_bit(name);
        *free &= ~held;
    }
}

void amno_spread(amno_state *state) {
    uint32_t free = value_registers();
    amno_name_set groups[] = {state->live & ~AMNO_SLOT_NAMES, state->live & AMNO_SLOT_NAMES};
    for (size_t group = 0; group < 2; group++) {
        keep_registers(state, &groups[group], &free);
        while (groups[group]) {
            const uint32_t name = amno_take_name(&groups[group]);
            amno_operand *at = &state->places[name].at;
            if (__builtin_popcount(free) <= SPARE_REGISTERS || (group && at->kind == AMNO_IN_MEMORY)) {
                *at = memory_for(name);
                continue;
            }
            const uint32_t unused = free & ~registers_of(state, state->live);
            *at = amno_in(choose(state, name, unused ? unused : free));
            free &= ~(1U << at->base);
        }
    }
}

typedef struct {
    amno_operand to, from;
} move;

static bool is_read(const move *moves, uint32_t count, amno_operand at) {
    for (uint32_t i = 0; i < count; i++)
        if (amno_same_operand(moves[i].from, at)) return true;
    return false;
}

// As if all were read before any is written.
static void move_all(amno_assembler *as, move *moves, uint32_t count) {
    while (count) {
        const uint32_t before = count;
        for (uint32_t i = count; i-- > 0;) {
            const bool is_idle = amno_same_operand(moves[i].to, moves[i].from);
            if (!is_idle && is_read(moves, count, moves[i].to)) continue;
            if (!is_idle) amno_asm_move(as, moves[i].to, moves[i].from);
            moves[i] = moves[--count];
        }
        if (count < before) continue;
        amno_asm_move(as, amno_in(AMNO_R_TEMPORARY), moves[0].to);
        for (uint32_t i = 0; i < count; i++)
            if (amno_same_operand(moves[i].from, moves[0].to)) moves[i].from = amno_in(AMNO_R_TEMPORARY);
    }
}

void amno_conform(amno_translator *t, const amno_state *wanted) {
    move moves[AMNO_NAMES];
    uint32_t count = 0;
    for (amno_name_set names = wanted->live & t->state.live; names;) {
        const uint32_t name = amno_take_name(&names);
        moves[count++] = (move){wanted->places[name].at, t->state.places[name].at};
    }
    move_all(&t->as, moves, count);
}

void amno_send_home(amno_translator *t) {
    amno_state wanted = t->state;
    for (amno_name_set names = wanted.live; names;) {
        const uint32_t name = amno_take_name(&names);
        wanted.places[name].at = memory_for(name);
    }
    amno_conform(t, &wanted);
    t->state = wanted;
}

void amno_call_helper(amno_translator *t, uintptr_t function, const amno_operand *arguments, uint32_t count) {
    const uint32_t saved = registers_of(&t->state, t->state.live) & ~amno_native_target.preserved;
    for (amno_register held = 0; held < amno_native_target.register_count; held++)
        if (saved >> held & 1) amno_asm_move(&t->as, amno_home_of(AMNO_SAVED + held), amno_in(held));
    amno_asm_operate(&t->as, AMNO_PLUS, AMNO_R_SCRATCH, AMNO_R_TOP, amno_word((uint64_t)amno_new_cell(t, 0).number));
    amno_asm_move(&t->as, AMNO_FIELD(top), amno_in(AMNO_R_SCRATCH));
    move moves[4] = {{amno_in(amno_native_target.arguments[0]), amno_in(AMNO_R_MACHINE)}};
    for (uint32_t i = 0; i < count; i++)
        moves[1 + i] = (move){amno_in(amno_native_target.arguments[1 + i]), arguments[i]};
    move_all(&t->as, moves, 1 + count);
    amno_asm_call_c(&t->as, function);
    for (amno_register held = 0; held < amno_native_target.register_count; held++)
        if (saved >> held & 1) amno_asm_move(&t->as, amno_in(held), amno_home_of(AMNO_SAVED + held));
    t->state.must_poll = true;
}

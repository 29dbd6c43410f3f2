// Where the values are. Whatever takes a register may move another value, so an instruction takes all that it needs
// before it writes a branch to code that was made for the state.
#pragma once

#include "amno/native/translator.h"

amno_place amno_constant_place(amno_value constant);

// These lock the register until the next instruction.
amno_register amno_load(amno_translator *t, uint32_t name);
// A register that no other name shares, so that the value may be resolved in it.
amno_register amno_load_alone(amno_translator *t, uint32_t name);
// A free register, if possible that which suits the name. AMNO_NAMES stands for no name.
amno_register amno_take_register(amno_translator *t, uint32_t name);
// Takes a register for the name's new value.
amno_register amno_define(amno_translator *t, uint32_t name, uint32_t facts);

// A constant as it is, and any other value in a register.
amno_operand amno_operand_for(amno_translator *t, uint32_t name);
void amno_set_place(amno_translator *t, uint32_t name, amno_place place);
// For all names that share the value.
void amno_learn(amno_translator *t, uint32_t name, uint32_t facts);
// Frees the registers of the values that the instruction in hand is the last to use, or sets anew.
void amno_retire(amno_translator *t);
bool amno_outlives_instruction(const amno_translator *t, amno_register held);
bool amno_is_wanted(const amno_translator *t, uint32_t name);

// The cell at this place after those taken so far; and its tagged address, into a register.
amno_operand amno_new_cell(const amno_translator *t, uint32_t place);
void amno_point_to_new(amno_translator *t, amno_register to, uint32_t place, amno_value tag);
void amno_take_cells(amno_translator *t, uint32_t count);
void amno_settle_top(amno_translator *t);

// The state in which code is entered from outside: the first names in registers, and the rest at home.
void amno_pass_plainly(amno_state *state, amno_name_set names);
// Gives each value a place of its own that is not in the code.
void amno_spread(amno_state *state);
// Moves each value to its place in `wanted`. It does not change the state.
void amno_conform(amno_translator *t, const amno_state *wanted);
// Moves each value to memory; that of a register to its home.
void amno_send_home(amno_translator *t);

// Calls a C function of the machine and up to three more arguments, and keeps the values as they are.
void amno_call_helper(amno_translator *t, uintptr_t function, const amno_operand *arguments, uint32_t count);

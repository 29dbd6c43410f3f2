// Lookups that would come out empty in silence: of a number in a table's column of codes, such as "01067", and of such
// a code in a column of numbers. Both are type errors.
#pragma once

#include "amno/core/machine.h"

// Notes the program's codes, and sets `checks_keys` on the tables that need it.
void amno_find_codes(amno_program *program);

static inline bool amno_is_code(const amno_program *program, amno_value value) {
    return amno_is_box(value) && amno_hash_get(&program->codes, amno_key_of(value)) == NETFMT_COLUMN_CODES;
}

// The first column in which the goal looks up a value of the wrong kind, or NETFMT_NONE.
uint32_t amno_find_wrong_key(const amno_machine *machine, amno_value goal);

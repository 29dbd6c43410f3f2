// The cells of a table, and the hash by which its indexes know a value.
#pragma once

#include "amno/builtin/date_check.h"
#include "amno/term/number.h"

enum { AMNO_HASHED_ELEMENTS = 48 };

static inline amno_value amno_table_cell(const amno_program *program, const amno_relation *table, uint32_t row,
                                         uint32_t column) {
    const size_t cell = (size_t)row * table->count + column;
    return table->rows ? table->rows[cell] : amno_literal_value(program, table->source->cells[cell]);
}

// Of a known value; only the first few elements of a term count.
static inline uint64_t amno_mix_value(uint64_t hash, amno_value value) {
    if (!amno_is_compound(value)) return amno_mix(hash, amno_key_of(value));
    amno_value queue[AMNO_HASHED_ELEMENTS] = {value};
    for (uint32_t at = 0, count = 1; at < count; at++) {
        hash = amno_mix(hash, amno_key_of(queue[at]));
        for (uint32_t i = 0;
             amno_is_compound(queue[at]) && i < amno_child_count(queue[at]) && count < AMNO_HASHED_ELEMENTS; i++)
            queue[count++] = amno_resolve(amno_children(queue[at])[i]);
    }
    return hash;
}

static inline uint64_t amno_hash_of_row(const amno_program *program, const amno_relation *table, uint32_t row,
                                        uint64_t columns) {
    uint64_t hash = 0;
    for (; columns; columns &= columns - 1)
        hash = amno_mix_value(hash, amno_table_cell(program, table, row, (uint32_t)__builtin_ctzll(columns)));
    return hash;
}

// `<` compares two values of one of the first two sorts. Any other pair may be a type error.
typedef enum { AMNO_NUMBERS, AMNO_STRINGS, AMNO_UNORDERED } amno_sort_of_value;

static inline amno_sort_of_value amno_sort_of(const amno_program *program, amno_value value) {
    if (amno_is_number(value)) return AMNO_NUMBERS;
    return amno_is_string(value) && !amno_stray_date_of(program, value) ? AMNO_STRINGS : AMNO_UNORDERED;
}

// Two numbers or two strings, for a caller that has no machine to charge.
int32_t amno_compare_constants(amno_value left, amno_value right);

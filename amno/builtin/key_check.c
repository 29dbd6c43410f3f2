#include "amno/builtin/key_check.h"

#include "amno/builtin/date_check.h"
#include "amno/term/number.h"

#include <ctype.h>

// A word such as "n/a" may stand among codes, and among numbers too.
static bool looks_like_number(amno_value cell) {
    const netfmt_bytes text = amno_is_string(cell) ? amno_text_of(cell) : (netfmt_bytes){0};
    const size_t start = text.length > 1 && (text.data[0] == '-' || text.data[0] == '+');
    return text.length && isdigit(text.data[start]);
}

// Marks each such cell in the columns of this kind as a code, or as none. True if there is such a column.
static bool mark_cells(amno_program *program, netfmt_column_kind kind) {
    bool has_column = false;
    for (size_t i = 0; i < program->grammar->relations.count; i++) {
        const netfmt_relation *table = &program->grammar->relations.items[i];
        const uint32_t width = table->inputs + table->outputs;
        for (uint32_t column = 0; table->origin && column < width; column++) {
            if (table->origin->columns[column].kind != kind) continue;
            has_column = program->relations[AMNO_FIRST_RELATION + i].checks_keys = true;
            for (size_t row = 0; row < table->rule_count; row++) {
                const amno_value cell = amno_literal_value(program, table->cells[row * width + column]);
                if (looks_like_number(cell) && (kind == NETFMT_COLUMN_CODES || amno_is_code(program, cell)))
                    *amno_hash_slot(&program->codes, amno_key_of(cell)) = kind;
            }
        }
    }
    return has_column;
}

void amno_find_codes(amno_program *program) {
    if (mark_cells(program, NETFMT_COLUMN_CODES)) mark_cells(program, NETFMT_COLUMN_NUMBERS);
}

uint32_t amno_find_wrong_key(const amno_machine *machine, amno_value goal) {
    const netfmt_column_origin *columns = amno_relation_of(machine, goal)->source->origin->columns;
    for (uint32_t i = 0; i < amno_goal_count(goal); i++) {
        const amno_value key = amno_resolve(amno_goal_points(goal)[i]);
        const netfmt_column_kind kind = columns[i].kind;
        if ((kind == NETFMT_COLUMN_CODES && amno_is_number(key)) ||
            (kind == NETFMT_COLUMN_NUMBERS && amno_is_code(machine->program, key)) ||
            (kind == NETFMT_COLUMN_DATES && amno_is_respelt(machine->program, key)))
            return i;
    }
    return NETFMT_NONE;
}

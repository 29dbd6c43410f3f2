// Tables, and the lookups and comparisons that they make type errors.
#include "netfmt/csv/written_date.h"
#include "tests/reference/net.h"

static bool column_holds(reference_machine *machine, const netfmt_relation *table, uint32_t column, const term *key) {
    for (size_t r = 0; r < table->rule_count && spend(machine, 1); r++) {
        const term *cell = new_literal(machine, table->cells[r * (table->inputs + table->outputs) + column]);
        if (compare_tuples(machine, &cell, &key, 1) == 0) return true;
    }
    return false;
}

static bool is_code(reference_machine *machine, const term *key) {
    if (key->kind != TERM_STRING || key->string.data[0] < '0' || key->string.data[0] > '9') return false;
    for (size_t i = 0; i < machine->grammar->relations.count; i++) {
        const netfmt_relation *table = &machine->grammar->relations.items[i];
        for (uint32_t column = 0; table->origin && column < table->inputs + table->outputs; column++)
            if (table->origin->columns[column].kind == NETFMT_COLUMN_CODES && column_holds(machine, table, column, key))
                return true;
    }
    return false;
}

static bool is_respelt_date(const term *value) {
    netfmt_written_date date;
    return value->kind == TERM_STRING && netfmt_scan_date(value->string, &date) && !date.is_iso;
}

static bool is_stray_date(reference_machine *machine, const term *string) {
    const size_t length = string->string.length < strlen("1970-01-01") ? string->string.length : strlen("1970-01-01");
    if (day_of_date(machine, new_string(machine, (netfmt_bytes){string->string.data, length}))) return false;
    for (size_t i = 0; i < machine->grammar->relations.count; i++) {
        const netfmt_relation *table = &machine->grammar->relations.items[i];
        for (uint32_t column = 0; table->origin && column < table->inputs + table->outputs; column++)
            if (table->origin->columns[column].kind == NETFMT_COLUMN_DATES &&
                (is_respelt_date(string) || column_holds(machine, table, column, string)))
                return true;
    }
    return false;
}

// The T or the blank before its time, or 0.
static uint8_t time_mark_of(const term *value) {
    netfmt_written_date date;
    return value->kind == TERM_STRING && netfmt_scan_date(value->string, &date) && date.is_iso ? date.before_time : 0;
}

static bool has_times_with(reference_machine *machine, uint8_t mark) {
    for (size_t i = 0; i < machine->grammar->relations.count; i++) {
        const netfmt_relation *table = &machine->grammar->relations.items[i];
        const uint32_t width = table->inputs + table->outputs;
        for (size_t cell = 0; table->origin && cell < (size_t)table->rule_count * width; cell++)
            if (table->origin->columns[cell % width].kind == NETFMT_COLUMN_DATES &&
                time_mark_of(new_literal(machine, table->cells[cell])) == mark)
                return true;
    }
    return false;
}

static bool is_respelt_time(reference_machine *machine, const term *value) {
    const uint8_t mark = time_mark_of(value);
    return mark && !has_times_with(machine, mark) && has_times_with(machine, mark == 'T' ? ' ' : 'T');
}

bool is_stray_beside_date(reference_machine *machine, const term *stray, const term *date) {
    if (stray->kind != TERM_STRING || date->kind != TERM_STRING || date->string.length < 4) return false;
    if (time_mark_of(stray) && time_mark_of(date) && time_mark_of(stray) != time_mark_of(date))
        return memcmp(stray->string.data, date->string.data, strlen("1970-01-01")) == 0 &&
               (has_times_with(machine, 'T') || has_times_with(machine, ' '));
    for (size_t i = 0; i < 4; i++)
        if (date->string.data[i] < '0' || date->string.data[i] > '9') return false;
    return (date->string.length == 4 || date->string.data[4] == '-') && is_stray_date(machine, stray) &&
           !is_stray_date(machine, date);
}

certainty table_tuples(reference_machine *machine, const net *in, const net_element *element, tuple_list *out) {
    const netfmt_relation *table = &machine->grammar->relations.items[element->source->id];
    const uint32_t width = table->inputs + table->outputs;
    for (uint32_t column = 0; table->origin && column < width; column++) {
        const term *key = follow(in, element->points[column]);
        const netfmt_column_kind kind = table->origin->columns[column].kind;
        if (kind == NETFMT_COLUMN_CODES && key->kind == TERM_NUMBER) return MISTYPED;
        if (kind == NETFMT_COLUMN_DATES && (is_respelt_date(key) || is_respelt_time(machine, key))) return MISTYPED;
        if (kind == NETFMT_COLUMN_NUMBERS && is_code(machine, key) && !column_holds(machine, table, column, key))
            return MISTYPED;
    }
    for (size_t r = 0; r < table->rule_count && spend(machine, 1); r++) {
        const term **row = new_tuple(machine, width);
        for (size_t i = 0; i < width; i++) row[i] = new_literal(machine, table->cells[r * width + i]);
        NETFMT_PUSH(*out, row);
    }
    machine->result.substitutions += table->rule_count;
    return CERTAIN;
}

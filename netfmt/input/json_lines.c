#include "netfmt/input/json_lines.h"

#include "netfmt/csv/cell.h"
#include "netfmt/csv/rows.h"
#include "netfmt/date.h"
#include "netfmt/input/json_line.h"
#include "netfmt/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { MESSAGE_SIZE = 1024, MOST_ROWS = (1 << 30) - 1 };

typedef struct {
    const netfmt_column *wanted;
    uint32_t own_steps;   // those from here on start at an item of the spread array; 0 if the column has no `[]`
    netfmt_literal value; // in the current row
    bool was_found, has_number, has_numeral_as_text;
    size_t dates, words; // among its strings; missing values are neither
} field;

typedef struct {
    const netfmt_source *file;
    netfmt_pool *pool;
    netfmt_table *table;
    netfmt_buffer *diagnostics;
    field *fields;
    size_t width;
    const field *spreader; // a column with `[]`, or NULL
    netfmt_json_line json;
    uint32_t line, rows, last_line;
    netfmt_buffer text;
} reading;

// Always false.
__attribute__((format(printf, 5, 6))) static bool report(const reading *self, uint32_t line, uint32_t column,
                                                         const char *severity, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    netfmt_put_diagnostic_in(self->diagnostics, self->file, line, column, severity, message);
    return false;
}

// NULL if there is no such value.
static json_t *follow(json_t *value, const netfmt_step *step, const netfmt_step *end) {
    for (; value && step < end; step++)
        value = step->name ? json_object_get(value, step->name) : json_array_get(value, step->number - 1);
    return value;
}

// The file's text is in NFC, but what its escapes stand for need not be.
static netfmt_literal string_of(const reading *self, netfmt_bytes text) {
    size_t ascii = 0;
    while (ascii < text.length && text.data[ascii] < 0x80) ascii++;
    if (ascii == text.length) return netfmt_pool_add(self->pool, (netfmt_constant){NETFMT_STRING, text});
    uint8_t *normal = NULL;
    const utf8proc_ssize_t length =
        utf8proc_map(text.data, (utf8proc_ssize_t)text.length, &normal, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (length < 0) netfmt_out_of_memory();
    const netfmt_literal literal =
        netfmt_pool_add(self->pool, (netfmt_constant){NETFMT_STRING, {normal, (size_t)length}});
    free(normal);
    return literal;
}

static bool take_number(reading *self, field *column, netfmt_bytes numeral) {
    column->has_number = true;
    return netfmt_json_number(&self->json, numeral, self->pool, &column->value) ||
           report(self, self->line, 1, "error",
                  "the exponent of the field '%s' is past the limit; TEXT before the column keeps it as it is written",
                  (const char *)column->wanted->name.data);
}

// A code such as "01067" spells a number too.
static netfmt_bytes without_leading_zeros(netfmt_bytes text) {
    while (text.length > 1 && text.data[0] == '0' && isdigit(text.data[1])) text.data++, text.length--;
    return text;
}

static bool take_value(reading *self, field *column, json_t *value) {
    const netfmt_column_marker marker = column->wanted->marker;
    column->was_found |= value != NULL;
    if (json_is_real(value) && marker != NETFMT_AS_TEXT)
        return take_number(self, column, netfmt_json_numeral_of(&self->json, value));
    if (json_is_integer(value) && marker != NETFMT_AS_TEXT) {
        column->has_number = true;
        column->value = 2 * json_integer_value(value);
        return true;
    }
    self->text.count = 0;
    if (value && !json_is_string(value) && !json_is_null(value)) netfmt_put_json(&self->json, value, &self->text);
    const netfmt_bytes text = json_is_string(value)
                                  ? (netfmt_bytes){(const uint8_t *)json_string_value(value), json_string_length(value)}
                                  : netfmt_bytes_of(&self->text);
    const netfmt_bytes numeral = without_leading_zeros(text);
    if (netfmt_is_json_numeral(numeral)) {
        if (marker == NETFMT_AS_NUMBER) return take_number(self, column, numeral);
        column->has_numeral_as_text = true;
    } else if (marker == NETFMT_UNMARKED && netfmt_starts_with_date(text)) {
        column->dates++;
    } else {
        column->words += !netfmt_is_missing(text);
    }
    column->value = string_of(self, text);
    return true;
}

// Takes the columns that start at the line's value, or else those that start at an item of its array.
static bool take_fields(reading *self, json_t *start, bool is_item) {
    for (field *column = self->fields; column < self->fields + self->width; column++) {
        const netfmt_step *path = column->wanted->path;
        if ((column->own_steps > 0) == is_item &&
            !take_value(self, column, follow(start, path + column->own_steps, path + column->wanted->path_length)))
            return false;
    }
    return true;
}

static bool add_row(reading *self) {
    if (self->rows == MOST_ROWS) return report(self, self->line, 1, "error", "a table may have %d rows", MOST_ROWS);
    for (size_t i = 0; i < self->width; i++) NETFMT_PUSH(self->table->cells, self->fields[i].value);
    if (self->rows == 0 || self->line != self->last_line + 1)
        NETFMT_PUSH(self->table->lines, (netfmt_line_run){self->rows, self->line});
    self->last_line = self->line;
    self->rows++;
    return true;
}

static bool spread(reading *self) {
    const netfmt_step *path = self->spreader->wanted->path;
    const json_t *array = follow(self->json.value, path, path + self->spreader->own_steps - 1);
    if (array && !json_is_array(array) && !json_is_null(array))
        return report(self, self->line, 1, "error",
                      "the column '%s' needs an array, but this line has another value there",
                      (const char *)self->spreader->wanted->name.data);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!take_fields(self, json_array_get(array, i), true) || !add_row(self)) return false;
    return true;
}

static bool take_line(reading *self, netfmt_bytes whole) {
    const netfmt_bytes text = netfmt_trim(whole);
    if (text.length == 0) return true;
    json_error_t error;
    if (!netfmt_json_line_parse(&self->json, text, &error)) {
        const uint32_t column = netfmt_count_characters(whole.data, text.data + error.position);
        return report(self, self->line, column ? column : 1, "error",
                      "this line is not JSON: %s; each line must hold one whole value", error.text);
    }
    const bool wants_object = self->fields[0].wanted->path[0].name != NULL;
    if (wants_object ? !json_is_object(self->json.value) : !json_is_array(self->json.value))
        return report(self, self->line, 1, "error", "this line holds no %s, so it has no '%s'%s",
                      wants_object ? "object" : "array", (const char *)self->fields[0].wanted->name.data,
                      json_is_array(self->json.value) ? "; to take a row from each item, write [].name" : "");
    return take_fields(self, self->json.value, false) && (self->spreader ? spread(self) : add_row(self));
}

static netfmt_column_kind kind_of(const field *column) {
    if (column->has_number != column->has_numeral_as_text)
        return column->has_number ? NETFMT_COLUMN_NUMBERS : NETFMT_COLUMN_CODES;
    return !column->has_number && column->dates && column->dates >= column->words ? NETFMT_COLUMN_DATES
                                                                                  : NETFMT_COLUMN_ANY;
}

// A field that no line has may be rare, or misspelt.
static void conclude(const reading *self, bool has_values) {
    for (const field *column = self->fields; column < self->fields + self->width; column++) {
        NETFMT_PUSH(self->table->kinds, kind_of(column));
        if (has_values && !column->was_found)
            (void)report(self, 0, 1, "warning", "no line has the field '%s'; letter case counts",
                         (const char *)column->wanted->name.data);
    }
}

bool netfmt_read_json_lines(const netfmt_source *file, const netfmt_table_format *format, netfmt_pool *pool,
                            netfmt_table *table, netfmt_buffer *diagnostics) {
    reading self = {.file = file, .pool = pool, .table = table, .diagnostics = diagnostics};
    self.width = (size_t)format->inputs + format->outputs;
    self.fields = netfmt_allocate(self.width, sizeof *self.fields);
    for (size_t i = 0; i < self.width; i++) {
        self.fields[i] = (field){.wanted = &format->columns[i], .own_steps = netfmt_steps_to_item(&format->columns[i])};
        if (self.fields[i].own_steps) self.spreader = &self.fields[i];
    }
    *table = (netfmt_table){0};
    bool sound = true;
    const uint8_t *end = netfmt_reader_of(file->text).end;
    for (const uint8_t *at = file->text.data; sound && at < end;) {
        const uint8_t *stop = netfmt_line_stop(at, end);
        self.line++;
        sound = take_line(&self, (netfmt_bytes){at, (size_t)(stop - at)});
        at = netfmt_next_line(stop, end);
    }
    if (sound) {
        conclude(&self, self.json.value != NULL);
    } else {
        netfmt_table_free(table);
        *table = (netfmt_table){0};
    }
    netfmt_json_line_free(&self.json);
    free(self.text.items);
    free(self.fields);
    return sound;
}

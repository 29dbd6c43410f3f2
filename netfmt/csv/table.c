#include "netfmt/csv/reading.h"
#include "netfmt/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool starts_with(const uint8_t *at, const uint8_t *end, const char *text) {
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

static void skip_line(csv_reading *reading) {
    reading->body.at = netfmt_next_line(netfmt_line_stop(reading->body.at, reading->end), reading->end);
    reading->body.line++;
}

// A table that was copied from Markdown with its fence.
static void skip_fence(csv_reading *reading) {
    static const char FENCE[] = "```";
    const netfmt_bytes text = netfmt_trim(reading->file->text);
    if (text.length <= 2 * strlen(FENCE) || !starts_with(reading->body.at, reading->end, FENCE)) return;
    const uint8_t *closing = text.data + text.length - strlen(FENCE);
    if (!starts_with(closing, reading->end, FENCE) || (closing[-1] != '\n' && closing[-1] != '\r')) return;
    reading->end = closing;
    skip_line(reading);
}

// Excel's way to state the separator: a first line such as `sep=;`.
static void take_separator_line(csv_reading *reading) {
    static const char START[] = "sep=";
    const uint8_t *at = reading->body.at;
    if (!starts_with(at, reading->end, START) || netfmt_line_stop(at, reading->end) != at + sizeof START ||
        !strchr(",;\t|", at[strlen(START)]))
        return;
    if (!reading->knows_separator) reading->separator = at[strlen(START)];
    reading->knows_separator = true;
    skip_line(reading);
}

static csv_column column_of(csv_reading *reading, const netfmt_column *wanted) {
    if (reading->is_named) return (csv_column){.marker = wanted->marker, .label = csv_quote(reading, wanted->name)};
    char *label = netfmt_arena_allocate(&reading->arena, sizeof "4294967295", 1);
    (void)snprintf(label, sizeof "4294967295", "%" PRIu32, wanted->number);
    return (csv_column){.cell = wanted->number - 1, .marker = wanted->marker, .label = label};
}

static bool find_body(csv_reading *reading, csv_sheet *sheet) {
    const netfmt_table_format *format = reading->format;
    skip_fence(reading);
    take_separator_line(reading);
    size_t needed_width = 0;
    for (size_t i = 0; i < sheet->column_count; i++)
        if (format->columns[i].number > needed_width) needed_width = format->columns[i].number;
    if (reading->is_named ? !csv_find_named_header(reading, sheet)
                          : !reading->knows_separator && !csv_find_separator(reading, needed_width))
        return false;
    if (format->header_rows > reading->is_named) csv_skip_header_rows(reading, format->header_rows - reading->is_named);
    csv_take_sample(reading, sheet);
    return csv_skip_heading(reading, sheet);
}

static bool read_sheet(csv_reading *reading, csv_sheet *sheet) {
    // Spans have 32 bits, and decoding may have made the text longer than its file.
    if (reading->file->text.length > NETFMT_FILE_BYTES_LIMIT)
        return csv_fail(reading, 0, "as UTF-8, the table is over the limit of 2 GB");
    if (!find_body(reading, sheet) || !csv_gather_body(reading, sheet)) return false;
    NETFMT_RESERVE(sheet->cells, sheet->lines.count * sheet->column_count);
    for (size_t column = 0; column < sheet->column_count; column++)
        if (!csv_convert_column(reading, sheet, column)) return false;
    if (!csv_drop_totals(reading, sheet)) return false;
    for (size_t column = 0; column < reading->format->inputs; column++)
        if (!csv_check_keys(reading, sheet, column)) return false;
    return true;
}

static void hand_over(csv_sheet *sheet, netfmt_table *table) {
    table->cells = sheet->cells;
    table->cells.count = sheet->lines.count * sheet->column_count;
    sheet->cells = (netfmt_cells){0};
    const uint32_t *lines = sheet->lines.items;
    for (uint32_t row = 0; row < sheet->lines.count; row++)
        if (row == 0 || lines[row] != lines[row - 1] + 1) NETFMT_PUSH(table->lines, (netfmt_line_run){row, lines[row]});
    for (size_t i = 0; i < sheet->column_count; i++) NETFMT_PUSH(table->kinds, sheet->columns[i].kind);
}

bool netfmt_read_table(const netfmt_source *file, const netfmt_table_format *format, netfmt_pool *pool,
                       netfmt_table *table, netfmt_buffer *diagnostics) {
    csv_reading reading = {.file = file,
                           .format = format,
                           .pool = pool,
                           .diagnostics = diagnostics,
                           .is_named = format->columns[0].name.data != NULL,
                           .body = netfmt_first_place(file->text),
                           .end = netfmt_reader_of(file->text).end,
                           .separator = format->separator,
                           .knows_separator = format->states_separator};
    csv_sheet sheet = {.column_count = (size_t)format->inputs + format->outputs};
    sheet.columns = netfmt_arena_allocate(&reading.arena, sheet.column_count, sizeof *sheet.columns);
    for (size_t i = 0; i < sheet.column_count; i++) sheet.columns[i] = column_of(&reading, &format->columns[i]);
    const bool sound = read_sheet(&reading, &sheet);
    *table = (netfmt_table){0};
    if (sound) hand_over(&sheet, table);
    csv_sheet_free(&sheet);
    free(reading.sample.items);
    free(reading.scratch.items);
    netfmt_arena_free(&reading.arena);
    return sound;
}

void netfmt_table_free(netfmt_table *table) {
    free(table->cells.items);
    free(table->lines.items);
    free(table->kinds.items);
}

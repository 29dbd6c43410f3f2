#include "netfmt/input/input.h"

#include "netfmt/input/json_lines.h"
#include "netfmt/text.h"

#include <stdlib.h>

static void read_lines(netfmt_bytes text, netfmt_pool *pool, netfmt_table *table) {
    const uint8_t *end = netfmt_reader_of(text).end;
    for (const uint8_t *at = text.data; at < end;) {
        const uint8_t *stop = netfmt_line_stop(at, end);
        const netfmt_literal line = netfmt_pool_add(pool, (netfmt_constant){NETFMT_STRING, {at, (size_t)(stop - at)}});
        NETFMT_PUSH(table->cells, line);
        at = netfmt_next_line(stop, end);
    }
    if (table->cells.count) NETFMT_PUSH(table->lines, (netfmt_line_run){0, 1});
    NETFMT_PUSH(table->kinds, NETFMT_COLUMN_ANY);
}

// The cells move from the last one back, so the table widens in place.
static void add_row_numbers(const netfmt_table_format *format, netfmt_table *table) {
    const size_t width = (size_t)format->inputs + format->outputs, rows = table->cells.count / table->kinds.count;
    size_t cells = table->cells.count, kinds = table->kinds.count;
    NETFMT_RESERVE(table->cells, rows * width - cells);
    NETFMT_RESERVE(table->kinds, width - kinds);
    table->cells.count = rows * width;
    table->kinds.count = width;
    for (size_t row = rows; row-- > 0;)
        for (size_t column = width; column-- > 0;)
            table->cells.items[row * width + column] =
                format->columns[column].is_row_number ? 2 * (netfmt_literal)(row + 1) : table->cells.items[--cells];
    for (size_t column = width; column-- > 0;)
        table->kinds.items[column] =
            format->columns[column].is_row_number ? NETFMT_COLUMN_ANY : table->kinds.items[--kinds];
}

bool netfmt_read_input(const netfmt_source *file, const netfmt_table_format *format, netfmt_pool *pool,
                       netfmt_table *table, netfmt_buffer *diagnostics) {
    const uint32_t width = format->inputs + format->outputs;
    netfmt_column *columns = netfmt_allocate(width, sizeof *columns);
    netfmt_table_format stored = *format;
    stored.columns = columns;
    stored.inputs = stored.outputs = 0;
    for (uint32_t i = 0; i < width; i++) {
        if (format->columns[i].is_row_number) continue;
        columns[stored.inputs + stored.outputs] = format->columns[i];
        ++*(i < format->inputs ? &stored.inputs : &stored.outputs);
    }
    *table = (netfmt_table){0};
    bool sound = true;
    switch (format->kind) {
    case NETFMT_CSV_FILE: sound = netfmt_read_table(file, &stored, pool, table, diagnostics); break;
    case NETFMT_JSON_LINES_FILE: sound = netfmt_read_json_lines(file, &stored, pool, table, diagnostics); break;
    case NETFMT_TEXT_FILE: read_lines(file->text, pool, table); break;
    }
    if (sound && table->kinds.count > 0 && table->kinds.count < width) add_row_numbers(format, table);
    free(columns);
    return sound;
}

// Any bytes, read with each kind of column, give whole rows or an error.
#include "netfmt/csv/table.h"
#include "netfmt/text.h"
#include "tests/fuzz/target.h"

#include <assert.h>
#include <stdlib.h>

static void read_format(const netfmt_buffer *text, const netfmt_table_format *format) {
    netfmt_pool pool = {0};
    netfmt_table table;
    netfmt_buffer diagnostics = {0};
    const netfmt_source file = {"fuzz.csv", netfmt_bytes_of(text)};
    const size_t width = format->inputs + format->outputs;
    const bool sound = netfmt_read_table(&file, format, &pool, &table, &diagnostics);
    assert(sound == (diagnostics.count == 0));
    assert(sound ? table.cells.count % width == 0 && table.kinds.count == width : table.cells.count == 0);
    for (size_t i = 0; i < table.cells.count; i++) {
        if (netfmt_pool_is_string(&pool, table.cells.items[i])) {
            const netfmt_bytes string = netfmt_pool_constant(&pool, table.cells.items[i]).bytes;
            assert(netfmt_utf8_prefix(string) == string.length);
        } else {
            assert(table.kinds.items[i % width] == NETFMT_COLUMN_NUMBERS);
        }
    }
    for (size_t i = 0; i < table.lines.count; i++) {
        const netfmt_line_run *run = &table.lines.items[i];
        assert(i ? run->row > run[-1].row && run->line - run->row > run[-1].line - run[-1].row : run->row == 0);
    }
    netfmt_pool_free(&pool);
    netfmt_table_free(&table);
    free(diagnostics.items);
}

// `choice` picks a marker and what is stated of the file.
static void read_columns(const netfmt_buffer *text, const netfmt_column *columns, uint32_t count, size_t choice) {
    static const uint8_t separators[] = {',', ';', '\t', ' ', 0};
    read_format(text, &(netfmt_table_format){.columns = columns, .inputs = 1, .outputs = count - 1});
    netfmt_column marked[] = {columns[0], columns[1]};
    marked[count - 1].marker = (netfmt_column_marker)(choice % (NETFMT_AS_SERIAL_DATE + 1));
    read_format(text, &(netfmt_table_format){.columns = marked,
                                             .outputs = count,
                                             .quotes = (netfmt_statement)(choice % 3),
                                             .comments = (netfmt_statement)(choice / 3 % 3),
                                             .totals = (netfmt_statement)(choice / 9 % 3),
                                             .states_separator = choice % 7 < sizeof separators,
                                             .separator = separators[choice % sizeof separators],
                                             .states_header = choice % 11 < 3,
                                             .header_rows = choice % 11 < 3 ? (uint32_t)(choice % 11) : 0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const netfmt_column named[] = {{.name = {(const uint8_t *)"a", 1}}, {.name = {(const uint8_t *)"b", 1}}};
    static const netfmt_column numbered[] = {{.number = 1}, {.number = 2}};
    netfmt_buffer text = {0}, diagnostics = {0};
    netfmt_put(&text, data, size);
    const bool is_text = netfmt_decode_text(&text, NULL, "fuzz.csv", &diagnostics);
    for (uint32_t count = 1; is_text && count <= 2; count++) {
        read_columns(&text, named, count, size);
        read_columns(&text, numbered, count, size);
    }
    free(text.items);
    free(diagnostics.items);
    return 0;
}

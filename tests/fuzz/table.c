// Any bytes, read with each kind of column, give whole rows or an error.
#include "netfmt/table.h"
#include "netfmt/text.h"
#include "tests/fuzz/target.h"

#include <assert.h>
#include <stdlib.h>

static void read_columns(const netfmt_buffer *text, const netfmt_column *columns, uint32_t count) {
    netfmt_pool pool = {0};
    netfmt_cells cells = {0};
    netfmt_buffer diagnostics = {0};
    const netfmt_source file = {"fuzz.csv", netfmt_bytes_of(text)};
    const bool sound = netfmt_read_table(&file, columns, count, &pool, &cells, &diagnostics);
    assert(sound ? cells.count % count == 0 : diagnostics.count > 0);
    for (size_t i = 0; i < cells.count; i++) {
        if (!netfmt_pool_is_string(&pool, cells.items[i])) continue;
        const netfmt_bytes string = netfmt_pool_constant(&pool, cells.items[i]).bytes;
        assert(netfmt_utf8_prefix(string) == string.length);
    }
    netfmt_pool_free(&pool);
    free(cells.items);
    free(diagnostics.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const netfmt_column named[] = {{.name = {(const uint8_t *)"a", 1}}, {.name = {(const uint8_t *)"b", 1}}};
    static const netfmt_column numbered[] = {{.number = 1}, {.number = 2}};
    netfmt_buffer text = {0}, diagnostics = {0};
    netfmt_put(&text, data, size);
    const bool is_text = netfmt_decode_text(&text, NULL, "fuzz.csv", &diagnostics);
    for (uint32_t count = 1; is_text && count <= 2; count++) {
        read_columns(&text, named, count);
        read_columns(&text, numbered, count);
    }
    free(text.items);
    free(diagnostics.items);
    return 0;
}

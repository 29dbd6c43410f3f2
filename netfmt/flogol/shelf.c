#include "netfmt/flogol/shelf.h"

#include "netfmt/text.h"

#include <stdlib.h>

void netfmt_shelved_files_free(netfmt_shelved_files *files) {
    for (size_t i = 0; i < files->texts.count; i++) free(files->texts.items[i].items);
    for (size_t i = 0; i < files->tables.count; i++) netfmt_table_free(&files->tables.items[i]);
    free(files->texts.items);
    free(files->tables.items);
    netfmt_interner_free(&files->paths);
    netfmt_interner_free(&files->table_keys);
    netfmt_interner_free(&files->warnings);
    *files = (netfmt_shelved_files){0};
}

bool netfmt_read_shelved_file(netfmt_shelf *shelf, const char *path, netfmt_buffer *text) {
    if (!shelf) return netfmt_read_file(path, text);
    netfmt_shelved_files *files = &shelf->files;
    const uint32_t number = netfmt_interned(&files->paths, path, strlen(path));
    if (number != NETFMT_NONE) {
        netfmt_put(text, files->texts.items[number].items, files->texts.items[number].count);
        return true;
    }
    if (!netfmt_read_file(path, text)) return false;
    netfmt_buffer copy = {0};
    netfmt_put(&copy, text->items, text->count);
    NETFMT_PUSH(files->texts, copy);
    (void)netfmt_intern(&files->paths, path, strlen(path));
    return true;
}

static netfmt_buffer key_of(const char *path, const netfmt_table_format *format) {
    netfmt_buffer key = {0};
    netfmt_put(&key, path, strlen(path) + 1);
    const uint64_t numbers[] = {
        format->inputs,           format->outputs,       format->quotes,    format->comments,    format->totals,
        format->states_separator, format->states_header, format->separator, format->header_rows, format->kind};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(&key, numbers[i]);
    for (uint32_t i = 0; i < format->inputs + format->outputs; i++) {
        const netfmt_column *column = &format->columns[i];
        netfmt_put_bytes(&key, column->name);
        netfmt_put_unsigned(&key, column->number);
        netfmt_put_unsigned(&key, column->marker);
        netfmt_put_unsigned(&key, column->is_row_number);
        netfmt_put_unsigned(&key, column->path_length);
    }
    return key;
}

const netfmt_table *netfmt_shelved_table(const netfmt_shelf *shelf, const char *path,
                                         const netfmt_table_format *format) {
    if (!shelf) return NULL;
    const netfmt_buffer key = key_of(path, format);
    const uint32_t number = netfmt_interned(&shelf->files.table_keys, key.items, key.count);
    free(key.items);
    return number == NETFMT_NONE ? NULL : &shelf->files.tables.items[number];
}

bool netfmt_shelve_table(netfmt_shelf *shelf, const char *path, const netfmt_table_format *format, netfmt_table table) {
    if (!shelf) return false;
    const netfmt_buffer key = key_of(path, format);
    NETFMT_PUSH(shelf->files.tables, table);
    (void)netfmt_intern(&shelf->files.table_keys, key.items, key.count);
    free(key.items);
    return true;
}

bool netfmt_note_warning(netfmt_shelf *shelf, netfmt_bytes text) {
    if (!shelf) return true;
    const size_t known = shelf->files.warnings.keys.count;
    return netfmt_intern(&shelf->files.warnings, text.data, text.length) == known;
}

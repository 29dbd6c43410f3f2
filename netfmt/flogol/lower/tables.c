#define _POSIX_C_SOURCE 200809L
#include "netfmt/flogol/lower/tables.h"

#include "netfmt/flogol/report.h"
#include "netfmt/input/input.h"
#include "netfmt/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

// Without data after an error, which is reported once for each file.
static netfmt_bytes text_of(flogol_compiler *compiler, const flogol_node *node) {
    const char *path = node->table->path;
    netfmt_buffer text = {0}, diagnostics = {0};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists) {
        const uint64_t identity[] = {status.st_dev, status.st_ino};
        const uint32_t file = netfmt_intern(&compiler->table_files, identity, sizeof identity);
        if (file < compiler->table_texts.count) return netfmt_bytes_of(&compiler->table_texts.items[file]);
    }
    bool sound = exists && netfmt_read_file(path, &text);
    if (!sound)
        flogol_error(compiler, node->position, "cannot read the table %s: %s", path, netfmt_read_failure(errno));
    sound = sound && netfmt_decode_text(&text, compiler->request->encoding, path, &diagnostics);
    flogol_adopt_diagnostics(compiler, node->position, &diagnostics, true);
    if (!sound) {
        free(text.items);
        text = (netfmt_buffer){0};
    }
    if (exists) NETFMT_PUSH(compiler->table_texts, text);
    return netfmt_bytes_of(&text);
}

static const char *label_of(netfmt_arena *arena, const netfmt_column *column) {
    netfmt_buffer label = {0};
    if (column->is_row_number)
        netfmt_put_text(&label, "#");
    else if (column->name.data)
        netfmt_put(&label, column->name.data, column->name.length);
    else
        netfmt_put_format(&label, "%" PRIu32, column->number);
    NETFMT_PUSH(label, 0);
    const char *kept = netfmt_arena_duplicate(arena, label.items, label.count, 1);
    free(label.items);
    return kept;
}

static const netfmt_table_origin *origin_of(netfmt_arena *arena, const flogol_table *table) {
    const netfmt_table *contents = &table->contents;
    netfmt_column_origin *columns = netfmt_arena_allocate(arena, contents->kinds.count, sizeof *columns);
    for (size_t i = 0; i < contents->kinds.count; i++)
        columns[i] = (netfmt_column_origin){label_of(arena, &table->format.columns[i]), contents->kinds.items[i]};
    // A path need not be UTF-8, but a name in a grammar must.
    char *file = netfmt_arena_duplicate(arena, table->path, strlen(table->path) + 1, 1);
    for (size_t at = 0, length = strlen(file);
         (at += netfmt_utf8_prefix((netfmt_bytes){(const uint8_t *)file + at, length - at})) < length;)
        file[at] = '?';
    const netfmt_table_origin origin = {
        file, columns,
        netfmt_arena_duplicate(arena, contents->lines.items, contents->lines.count, sizeof *contents->lines.items),
        (uint32_t)contents->lines.count};
    return netfmt_arena_duplicate(arena, &origin, 1, sizeof origin);
}

void flogol_read_table(flogol_compiler *compiler, const flogol_node *node) {
    flogol_table *table = node->table;
    if (table->was_read) return;
    table->was_read = true;
    netfmt_shelf *shelf = compiler->request->shelf;
    const netfmt_table *shelved = netfmt_shelved_table(shelf, table->path, &table->format);
    if (shelved) table->contents = *shelved;
    const netfmt_source file = {table->path, shelved ? (netfmt_bytes){0} : text_of(compiler, node)};
    netfmt_buffer diagnostics = {0};
    if (shelved ||
        (file.text.data && netfmt_read_input(&file, &table->format, &compiler->pool, &table->contents, &diagnostics))) {
        table->origin = origin_of(&compiler->grammar->arena, table);
        table->is_shelved = shelved || netfmt_shelve_table(shelf, table->path, &table->format, table->contents);
    }
    flogol_adopt_diagnostics(compiler, node->position, &diagnostics, !table->origin);
}

void flogol_free_tables(flogol_compiler *compiler) {
    for (size_t i = 0; i < compiler->tables.count; i++)
        if (!compiler->tables.items[i]->is_shelved) netfmt_table_free(&compiler->tables.items[i]->contents);
    for (size_t i = 0; i < compiler->table_texts.count; i++) free(compiler->table_texts.items[i].items);
    free(compiler->tables.items);
    free(compiler->table_texts.items);
    netfmt_interner_free(&compiler->table_files);
}

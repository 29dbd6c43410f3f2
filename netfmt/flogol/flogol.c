// Applies the options, and runs the stages of compiler.h.
#include "netfmt/flogol/flogol.h"

#include "netfmt/flogol/check/instances.h"
#include "netfmt/flogol/lower/tables.h"
#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/parse/modules.h"
#include "netfmt/flogol/parse/parse.h"
#include "netfmt/flogol/parse/symbols.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/spelling.h"
#include "netfmt/flogol/stages.h"

#include <stdlib.h>

static bool has_table(const flogol_symbol *symbol) {
    const flogol_definition *definition = symbol->first;
    while (definition && definition->body->kind != NODE_TABLE) definition = definition->next;
    return definition;
}

// The main file's table of that name, or else the only one among the modules. `qualifier` may be NETFMT_NONE.
static const flogol_symbol *find_table(flogol_compiler *compiler, uint32_t qualifier, const flogol_token *name) {
    const flogol_symbol *found = NULL, *rival = NULL;
    for (const flogol_symbol *symbol = compiler->words.items[name->word].namesakes; symbol; symbol = symbol->namesake) {
        const flogol_module *module = symbol->module;
        if (!has_table(symbol) ||
            (qualifier != NETFMT_NONE && qualifier != module->name && qualifier != module->declared_name))
            continue;
        if (module->id == 0) return symbol;
        rival = found;
        found = symbol;
    }
    const char *spelling = flogol_spelling(compiler, name->word);
    if (rival) {
        flogol_error(compiler, name->position, "two modules have a table '%s'; write %s.%s or %s.%s", spelling,
                     flogol_spelling(compiler, found->module->name), spelling,
                     flogol_spelling(compiler, rival->module->name), spelling);
    } else if (!found && compiler->error_count == 0) {
        flogol_spelling_search search = flogol_search_near(compiler, name->word);
        for (size_t i = 0; i < compiler->symbols.count; i++)
            if (has_table(compiler->symbols.items[i])) flogol_consider(&search, compiler->symbols.items[i]->name);
        flogol_error(compiler, name->position, "the program defines no CSV table '%s'%s", spelling,
                     flogol_suggestion(&search));
    }
    return rival ? NULL : found;
}

// `T` and `M.T` may be one table.
static bool has_other_data(const flogol_compiler *compiler, const flogol_table *table, const char *path) {
    const netfmt_strings data = compiler->request->data;
    for (size_t i = 0; i < data.count; i++) {
        if (table->path == data.items[i] + strcspn(data.items[i], "=") + 1) return strcmp(table->path, path) != 0;
    }
    return false;
}

// Only the name is read as source; the path keeps its bytes.
static void replace_data(flogol_compiler *compiler, const char *option) {
    const size_t name_length = strcspn(option, "=");
    const char *text = memcpy(netfmt_arena_allocate(&compiler->arena, name_length + 1, 1), option, name_length);
    const uint32_t source = flogol_add_option_source(compiler, "--data", text);
    if (source == NETFMT_NONE) return;
    flogol_lexer lexer = flogol_lexer_of(compiler, source);
    flogol_token name, after;
    uint32_t qualifier = NETFMT_NONE;
    flogol_next_token(&lexer, &name);
    flogol_next_token(&lexer, &after);
    if (name.kind == TOKEN_NAME && after.kind == TOKEN_DOT) {
        qualifier = name.word;
        flogol_next_token(&lexer, &name);
        flogol_next_token(&lexer, &after);
    }
    if (name.kind != TOKEN_NAME || after.kind != TOKEN_END_OF_TEXT || strlen(option) <= name_length + 1) {
        flogol_error(compiler, name.position, "expected NAME=FILE, where NAME is that of a table");
        return;
    }
    const flogol_symbol *symbol = find_table(compiler, qualifier, &name);
    for (const flogol_definition *definition = symbol ? symbol->first : NULL; definition;
         definition = definition->next) {
        if (definition->body->kind != NODE_TABLE) continue;
        flogol_table *table = definition->body->table;
        if (has_other_data(compiler, table, option + name_length + 1))
            flogol_error(compiler, name.position, "another --data reads this table from %s", table->path);
        table->path = option + name_length + 1;
    }
}

static void list_tables(const flogol_compiler *compiler) {
    netfmt_buffer *paths = compiler->request->table_paths;
    for (size_t i = 0; paths && i < compiler->tables.count; i++) {
        const char *path = compiler->tables.items[i]->path;
        if (path) netfmt_put(paths, path, strlen(path) + 1);
    }
}

static void apply_options(flogol_compiler *compiler, flogol_module *main) {
    const netfmt_flogol_request *request = compiler->request;
    for (size_t i = 0; i < request->data.count; i++) replace_data(compiler, request->data.items[i]);
    for (size_t i = 0; i < request->defines.count; i++) {
        const uint32_t source = flogol_add_option_source(compiler, "-D", request->defines.items[i]);
        if (source != NETFMT_NONE) flogol_parse_define(compiler, main, source);
    }
}

// NULL unless the symbol has a sound definition without parameters.
static flogol_instance *plain_instance(flogol_compiler *compiler, flogol_symbol *symbol) {
    const flogol_definition *definition = symbol->is_broken ? NULL : symbol->first;
    while (definition && definition->parameter_count) definition = definition->next;
    return definition ? flogol_instance_of(compiler, symbol, NULL, 0, definition->position) : NULL;
}

// NULL after an error.
static flogol_instance *find_query(flogol_compiler *compiler, flogol_module *main) {
    static const char QUERY[] = "QUERY";
    if (compiler->request->query) {
        const uint32_t source = flogol_add_option_source(compiler, "-q", compiler->request->query);
        if (source == NETFMT_NONE) return NULL;
        return flogol_anonymous_instance(compiler, flogol_parse_query(compiler, source),
                                         &(flogol_scope){.module = main}, "-q");
    }
    const uint32_t name = flogol_word_of(compiler, QUERY, strlen(QUERY));
    flogol_symbol *symbol = flogol_find_symbol(compiler, main, name);
    flogol_instance *query = symbol ? plain_instance(compiler, symbol) : NULL;
    if (query || (symbol ? symbol->is_broken : main->is_incomplete)) return query;
    if (symbol) {
        flogol_error(compiler, symbol->position, "QUERY must be a relation without parameters");
        return NULL;
    }
    flogol_spelling_search search = flogol_search_near(compiler, name);
    for (size_t i = 0; i < main->symbols.count; i++) flogol_consider(&search, main->symbols.items[i]->name);
    flogol_error(compiler, (netfmt_position){.source = main->source},
                 "there is nothing to compute: define QUERY, or give a relation with -q");
    if (search.nearest != NETFMT_NONE)
        flogol_note(compiler, flogol_find_symbol(compiler, main, search.nearest)->position,
                    "this is spelt '%s', not QUERY", flogol_spelling(compiler, search.nearest));
    return NULL;
}

static void compile(flogol_compiler *compiler) {
    flogol_add_system_symbols(compiler);
    flogol_module *main = flogol_read_program(compiler);
    if (!main || compiler->is_halted) return;
    list_tables(compiler); // before --data replaces any
    apply_options(compiler, main);
    flogol_instance *query = find_query(compiler, main);
    list_tables(compiler);
    for (size_t i = 0; i < main->symbols.count; i++) {
        flogol_instance *instance = plain_instance(compiler, main->symbols.items[i]);
        if (instance) flogol_use_instance(compiler, instance);
    }
    if (query) flogol_use_instance(compiler, query);

    flogol_expand(compiler);
    if (compiler->is_halted) return;
    flogol_infer_arities(compiler);
    flogol_check_widths(compiler);
    if (compiler->error_count == 0) flogol_rewrite(compiler);
    if (compiler->error_count == 0) flogol_find_captures(compiler);
    if (compiler->error_count) return;

    flogol_suspects suspects = {0};
    flogol_lower(compiler, query, &suspects);
    if (compiler->error_count == 0 && suspects.count) flogol_warn_of_several_values(compiler, &suspects);
    free(suspects.items);
}

static void free_compiler(flogol_compiler *compiler) {
    for (size_t i = 0; i < compiler->modules.count; i++) {
        free(compiler->modules.items[i]->uses.items);
        free(compiler->modules.items[i]->symbols.items);
    }
    for (size_t i = 0; i < compiler->facts.count; i++) {
        free(compiler->facts.items[i]->cells.items);
        free(compiler->facts.items[i]->positions.items);
    }
    flogol_free_tables(compiler);
    void *const vectors[] = {
        compiler->system->symbols.items, compiler->words.items, compiler->modules.items,  compiler->symbols.items,
        compiler->used_modules.items,    compiler->facts.items, compiler->patterns.items, compiler->instances.items,
        compiler->awaited.items,         compiler->used.items,  compiler->reports.items,  compiler->report_text.items};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) free(vectors[i]);
    netfmt_interner *const interners[] = {&compiler->constructors,  &compiler->spellings, &compiler->module_files,
                                          &compiler->symbol_keys,   &compiler->use_keys,  &compiler->pattern_keys,
                                          &compiler->instance_keys, &compiler->reported};
    for (size_t i = 0; i < sizeof interners / sizeof *interners; i++) netfmt_interner_free(interners[i]);
    netfmt_pool_free(&compiler->pool);
    free(compiler->digits.items);
    netfmt_arena_free(&compiler->arena);
}

netfmt_grammar *netfmt_flogol_load(const netfmt_flogol_request *request, netfmt_buffer *diagnostics) {
    netfmt_grammar *grammar = netfmt_allocate(1, sizeof *grammar);
    flogol_compiler compiler = {.request = request, .grammar = grammar};
    compile(&compiler);
    flogol_put_reports(&compiler, diagnostics);
    free_compiler(&compiler);
    if (compiler.error_count == 0) return grammar;
    netfmt_grammar_free(grammar);
    return NULL;
}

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

static bool is_file(const flogol_definition *definition) {
    return definition->body->kind == NODE_TABLE && definition->body->table->path;
}

static bool has_table(const flogol_symbol *symbol) {
    const flogol_definition *definition = symbol->first;
    while (definition && !is_file(definition)) definition = definition->next;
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
            if (compiler->symbols.items[i] && has_table(compiler->symbols.items[i]))
                flogol_consider(&search, compiler->symbols.items[i]->name);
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
        if (!is_file(definition)) continue;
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

// NULL after an error, as is the next.
static flogol_instance *instance_in_text(flogol_compiler *compiler, flogol_module *main, const char *name,
                                         const char *text, netfmt_term_query *term) {
    const uint32_t source = flogol_add_option_source(compiler, term ? "query" : name, text);
    if (source == NETFMT_NONE) return NULL;
    if (text == compiler->request->pair) compiler->pair_source = source;
    flogol_node *node =
        term ? flogol_parse_question(compiler, source, &term->is_term) : flogol_parse_query(compiler, source);
    for (const flogol_node *input = term && term->is_term && node->kind == NODE_GRAPH ? node->first->first : NULL;
         input; input = input->next)
        netfmt_put_format(&term->variables, "%s%c", flogol_spelling(compiler, input->variable.name), 0);
    return flogol_anonymous_instance(compiler, node, &(flogol_scope){.module = main}, name);
}

static flogol_instance *find_query(flogol_compiler *compiler, flogol_module *main) {
    static const char QUERY[] = "QUERY";
    const netfmt_flogol_request *request = compiler->request;
    if (request->query) return instance_in_text(compiler, main, "-q", request->query, request->term);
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
                 "there is nothing to compute: define QUERY, or give a %s",
                 request->shelf ? "query" : "relation with -q");
    if (search.nearest != NETFMT_NONE)
        flogol_note(compiler, flogol_find_symbol(compiler, main, search.nearest)->position,
                    "this is spelt '%s', not QUERY", flogol_spelling(compiler, search.nearest));
    return NULL;
}

static void put_names_of(const flogol_compiler *compiler, const flogol_module *module, bool is_own) {
    for (size_t i = 0; module && i < module->symbols.count; i++) {
        const flogol_symbol *symbol = module->symbols.items[i];
        if (is_own || !symbol->is_private)
            netfmt_put_format(compiler->request->names, "%s\n", flogol_spelling(compiler, symbol->name));
    }
}

static void list_names(const flogol_compiler *compiler, const flogol_module *main) {
    if (!compiler->request->names) return;
    put_names_of(compiler, main, true);
    for (size_t i = 0; i < main->uses.count; i++) put_names_of(compiler, main->uses.items[i].module, false);
    put_names_of(compiler, compiler->system, false);
}

static void check_pair(flogol_compiler *compiler, const flogol_instance *query, const flogol_instance *pair) {
    if (pair->inputs == query->inputs && pair->outputs == query->outputs) return;
    flogol_error(compiler, pair->anonymous->position, "this has the arity (%u:%u), but the query has (%u:%u)",
                 pair->inputs, pair->outputs, query->inputs, query->outputs);
}

static void compile(flogol_compiler *compiler) {
    const netfmt_flogol_request *request = compiler->request;
    flogol_add_system_symbols(compiler);
    flogol_module *main = flogol_read_program(compiler);
    if (!main || compiler->is_halted) return;
    main->is_incomplete |= request->task == NETFMT_CHECK_SO_FAR;
    list_tables(compiler); // before --data replaces any
    apply_options(compiler, main);
    const bool only_checks = request->task >= NETFMT_CHECK;
    flogol_instance *query = only_checks ? NULL : find_query(compiler, main);
    flogol_instance *pair = request->pair ? instance_in_text(compiler, main, "pair", request->pair, NULL) : NULL;
    list_tables(compiler);
    list_names(compiler, main);
    for (size_t i = 0; request->task != NETFMT_COMPILE_QUERY && i < main->symbols.count; i++) {
        flogol_instance *instance = plain_instance(compiler, main->symbols.items[i]);
        if (instance) flogol_use_instance(compiler, instance);
    }
    if (query) flogol_use_instance(compiler, query);
    if (pair) flogol_use_instance(compiler, pair);

    flogol_expand(compiler);
    if (compiler->is_halted) return;
    flogol_infer_arities(compiler);
    flogol_check_widths(compiler);
    if (request->task == NETFMT_CHECK_SO_FAR) return;
    if (compiler->error_count == 0 && query && pair) check_pair(compiler, query, pair);
    if (compiler->error_count == 0) flogol_rewrite(compiler);
    if (compiler->error_count == 0) flogol_find_captures(compiler);
    if (compiler->error_count || only_checks) return;

    flogol_suspects suspects = {0};
    flogol_lower(compiler, query, pair, &suspects);
    if (compiler->error_count == 0 && suspects.count) flogol_warn_of_several_values(compiler, &suspects);
    free(suspects.items);
}

static void exchange_pools(flogol_compiler *compiler) {
    netfmt_shelf *shelf = compiler->request->shelf;
    if (!shelf) return;
    const netfmt_pool own = compiler->pool;
    compiler->pool = shelf->pool;
    shelf->pool = own;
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
    flogol_compiler compiler = {.request = request, .grammar = grammar, .pair_source = NETFMT_NONE};
    exchange_pools(&compiler);
    compile(&compiler);
    exchange_pools(&compiler);
    flogol_put_reports(&compiler, diagnostics);
    free_compiler(&compiler);
    if (compiler.error_count == 0) return grammar;
    netfmt_grammar_free(grammar);
    return NULL;
}

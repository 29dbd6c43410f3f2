#include "netfmt/flogol/parse/symbols.h"

#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/spelling.h"

#include <ctype.h>

flogol_symbol *flogol_find_symbol(const flogol_compiler *compiler, const flogol_module *module, uint32_t name) {
    // Most often the name is of the module that was read last, which spares a search.
    flogol_symbol *latest = compiler->words.items[name].namesakes;
    if (!latest || latest->module == module) return latest;
    const uint32_t key[] = {module->id, name};
    const uint32_t found = netfmt_interned(&compiler->symbol_keys, key, sizeof key);
    return found == NETFMT_NONE ? NULL : compiler->symbols.items[found];
}

flogol_symbol *flogol_add_symbol(flogol_compiler *compiler, flogol_module *module, uint32_t name,
                                 flogol_symbol_kind kind, netfmt_position position) {
    flogol_word *word = &compiler->words.items[name];
    flogol_symbol *symbol = FLOGOL_NEW(compiler, flogol_symbol);
    *symbol = (flogol_symbol){
        .kind = kind, .name = name, .position = position, .module = module, .namesake = word->namesakes};
    word->namesakes = symbol;
    word->namesake_count++;
    const uint32_t key[] = {module->id, name};
    const uint32_t number = netfmt_intern(&compiler->symbol_keys, key, sizeof key);
    if (number == compiler->symbols.count) NETFMT_PUSH(compiler->symbols, NULL);
    compiler->symbols.items[number] = symbol;
    NETFMT_PUSH(module->symbols, symbol);
    return symbol;
}

void flogol_remove_symbol(flogol_compiler *compiler, flogol_module *main, uint32_t name) {
    const flogol_symbol *symbol = flogol_find_symbol(compiler, main, name);
    if (!symbol) return;
    flogol_word *word = &compiler->words.items[name];
    word->namesakes = symbol->namesake;
    word->namesake_count--;
    const uint32_t key[] = {main->id, name};
    compiler->symbols.items[netfmt_interned(&compiler->symbol_keys, key, sizeof key)] = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < main->symbols.count; i++)
        if (main->symbols.items[i] != symbol) main->symbols.items[kept++] = main->symbols.items[i];
    main->symbols.count = kept;
}

uint32_t flogol_constructor_of(flogol_compiler *compiler, uint32_t name, uint32_t inputs) {
    const uint32_t key[] = {name, inputs};
    const uint32_t id = netfmt_intern(&compiler->constructors, key, sizeof key);
    netfmt_grammar *grammar = compiler->grammar;
    if (id == grammar->constructors.count) {
        const netfmt_bytes spelling = compiler->spellings.keys.items[name];
        const char *kept = netfmt_arena_duplicate(&grammar->arena, spelling.data, spelling.length + 1, 1);
        NETFMT_PUSH(grammar->constructors, (netfmt_constructor){kept, inputs});
    }
    return id;
}

static flogol_symbol *add_system_symbol(flogol_compiler *compiler, const char *name, flogol_symbol_kind kind) {
    return flogol_add_symbol(compiler, compiler->system, flogol_word_of(compiler, name, strlen(name)), kind,
                             (netfmt_position){0});
}

void flogol_add_system_symbols(flogol_compiler *compiler) {
    static const char *const searches[] = {[NETFMT_NOT] = "Not",
                                           [NETFMT_SET] = "Set",
                                           [NETFMT_BAG] = "Bag",
                                           [NETFMT_CLOSURE] = "Closure",
                                           [NETFMT_DISTANCE] = "Distance",
                                           [NETFMT_MEMO] = "Memo",
                                           [NETFMT_LEAST] = "Least",
                                           [NETFMT_GREATEST] = "Greatest",
                                           [NETFMT_COUNT] = "Count",
                                           [NETFMT_TOTAL] = "Total",
                                           [NETFMT_ANY] = "Any"};
    compiler->system = FLOGOL_NEW(compiler, flogol_module);
    compiler->system->id = NETFMT_NONE;
    flogol_symbol *nil = add_system_symbol(compiler, "Nil", SYMBOL_CONSTRUCTOR);
    nil->id = flogol_constructor_of(compiler, nil->name, 0);
    flogol_symbol *cons = add_system_symbol(compiler, "LCons", SYMBOL_CONSTRUCTOR);
    cons->id = flogol_constructor_of(compiler, cons->name, 2);
    for (uint32_t id = 0; id < NETFMT_SYSTEM_COUNT; id++)
        if (isalpha((unsigned char)*netfmt_system_relations[id].spelling) &&
            !strchr(netfmt_system_relations[id].spelling, '.'))
            add_system_symbol(compiler, netfmt_system_relations[id].spelling, SYMBOL_SYSTEM)->id = id;
    for (uint32_t kind = NETFMT_NOT; kind < sizeof searches / sizeof *searches; kind++)
        add_system_symbol(compiler, searches[kind], SYMBOL_SEARCH)->id = kind;
}

static uint32_t word_of(flogol_compiler *compiler, const char *name) {
    return flogol_word_of(compiler, name, strlen(name));
}

static flogol_symbol *add_built_in(flogol_compiler *compiler, flogol_module *module, const char *name,
                                   flogol_symbol_kind kind) {
    flogol_symbol *symbol =
        flogol_add_symbol(compiler, module, word_of(compiler, name), kind, (netfmt_position){.source = module->source});
    symbol->is_private = name[strlen(name) - 1] == '_';
    return symbol;
}

void flogol_add_standard_symbols(flogol_compiler *compiler, flogol_module *module) {
    const char *own = flogol_spelling(compiler, module->name);
    const size_t length = strlen(own);
    for (uint32_t id = 0; id < NETFMT_SYSTEM_COUNT; id++) {
        const char *spelling = netfmt_system_relations[id].spelling;
        if (strncmp(spelling, own, length) == 0 && spelling[length] == '.')
            add_built_in(compiler, module, spelling + length + 1, SYMBOL_SYSTEM)->id = id;
    }
    if (strcmp(own, "Maps") != 0) return;
    const uint32_t map = flogol_constructor_of(compiler, word_of(compiler, NETFMT_MAP_NAME), 1);
    add_built_in(compiler, module, "Map_", SYMBOL_CONSTRUCTOR)->id = map;
    (void)flogol_constructor_of(compiler, word_of(compiler, NETFMT_TRIE_NAME), NETFMT_TRIE_WIDTH);
}

// A use is recorded by the name, and again by the module's own number, as a file may go by several names.
enum { BY_NAME, BY_NUMBER };

static void record_use(flogol_compiler *compiler, const uint32_t key[3], flogol_module *used) {
    if (netfmt_intern_is_new(&compiler->use_keys, key, 3 * sizeof *key)) NETFMT_PUSH(compiler->used_modules, used);
}

static flogol_module *recorded_use(const flogol_compiler *compiler, const uint32_t key[3]) {
    const uint32_t found = netfmt_interned(&compiler->use_keys, key, 3 * sizeof *key);
    return found == NETFMT_NONE ? NULL : compiler->used_modules.items[found];
}

void flogol_add_use(flogol_compiler *compiler, const flogol_module *user, uint32_t name, flogol_module *used) {
    record_use(compiler, (uint32_t[]){user->id, BY_NAME, name}, used);
    record_use(compiler, (uint32_t[]){user->id, BY_NUMBER, used->id}, used);
}

// NULL unless `user` uses a module by that name.
static flogol_module *used_module(const flogol_compiler *compiler, const flogol_module *user, uint32_t name) {
    return recorded_use(compiler, (uint32_t[]){user->id, BY_NAME, name});
}

static bool is_used_by(const flogol_compiler *compiler, const flogol_module *module, const flogol_module *user) {
    return recorded_use(compiler, (uint32_t[]){user->id, BY_NUMBER, module->id});
}

static void consider_names(flogol_spelling_search *search, const flogol_module *module, bool private_too) {
    for (size_t i = 0; i < module->symbols.count; i++)
        if (private_too || !module->symbols.items[i]->is_private)
            flogol_consider(search, module->symbols.items[i]->name);
}

static void report_private(flogol_compiler *compiler, const flogol_node *reference, const flogol_symbol *symbol) {
    flogol_error(compiler, reference->position, "'%s' is private to the module %s",
                 flogol_spelling(compiler, symbol->name), flogol_spelling(compiler, symbol->module->name));
    flogol_note(compiler, symbol->position, "it is defined here");
}

static void suggest_visible_name(flogol_compiler *compiler, const flogol_node *reference, const flogol_scope *scope) {
    flogol_spelling_search search = flogol_search_near(compiler, reference->reference.name);
    for (const flogol_binding *fold = scope->folds; fold; fold = fold->outer) flogol_consider(&search, fold->name);
    for (uint32_t i = 0; scope->definition && i < scope->definition->parameter_count; i++)
        if (scope->definition->parameters[i].name != NETFMT_NONE)
            flogol_consider(&search, scope->definition->parameters[i].name);
    consider_names(&search, scope->module, true);
    for (size_t i = 0; i < scope->module->uses.count; i++)
        consider_names(&search, scope->module->uses.items[i].module, false);
    consider_names(&search, compiler->system, false);
    // In a graph, a name is followed by its arguments; with none, it may be a variable as Prolog writes them.
    const bool stands_alone =
        !reference->first && reference->next && reference->next->kind == NODE_TUPLE && !reference->next->first;
    flogol_error(compiler, reference->position, "unknown name '%s'%s",
                 flogol_spelling(compiler, reference->reference.name),
                 search.nearest == NETFMT_NONE && stands_alone
                     ? "; a variable starts with a small letter, and a constructor is declared, as in (0:1) Red;"
                     : flogol_suggestion(&search));
}

static bool may_have_lost_names(const flogol_module *module) {
    for (size_t i = 0; i < module->uses.count; i++)
        if (!module->uses.items[i].module || module->uses.items[i].module->is_incomplete) return true;
    return module->is_incomplete;
}

static void report_unknown(flogol_compiler *compiler, const flogol_node *reference, const flogol_scope *scope) {
    if (!flogol_would_show_error(compiler, reference->position) || may_have_lost_names(scope->module)) return;
    const uint32_t name = reference->reference.name;
    compiler->read_unused_modules(compiler);
    const flogol_symbol *elsewhere = NULL;
    for (const flogol_symbol *other = compiler->words.items[name].namesakes; other; other = other->namesake) {
        if (is_used_by(compiler, other->module, scope->module)) {
            report_private(compiler, reference, other);
            return;
        }
        if (!other->is_private && other->module->name != NETFMT_NONE) elsewhere = other;
    }
    if (!elsewhere) {
        suggest_visible_name(compiler, reference, scope);
        return;
    }
    const char *module = flogol_spelling(compiler, elsewhere->module->name);
    flogol_error(compiler, reference->position, "unknown name '%s'; the module %s has it, so add 'USE %s;'",
                 flogol_spelling(compiler, name), module, module);
}

// An answer may hold the maps and constructors of any module, so the pair that `why` explains may name them.
static flogol_symbol *find_for_pair(const flogol_compiler *compiler, const flogol_node *reference) {
    if (reference->position.source != compiler->pair_source) return NULL;
    const uint32_t qualifier = reference->reference.module;
    for (flogol_symbol *symbol = compiler->words.items[reference->reference.name].namesakes; symbol;
         symbol = symbol->namesake)
        if (qualifier == NETFMT_NONE ? symbol->kind == SYMBOL_CONSTRUCTOR
                                     : qualifier == symbol->module->name && !symbol->is_private)
            return symbol;
    return NULL;
}

static flogol_symbol *look_up_qualified(flogol_compiler *compiler, const flogol_node *reference,
                                        const flogol_module *user) {
    const uint32_t qualifier = reference->reference.module, name = reference->reference.name;
    const char *module_name = flogol_spelling(compiler, qualifier);
    const flogol_module *module = used_module(compiler, user, qualifier);
    if (!module && (qualifier == user->declared_name || qualifier == user->name)) module = user;
    flogol_symbol *symbol = module ? flogol_find_symbol(compiler, module, name) : find_for_pair(compiler, reference);
    if (symbol && (module == user || !symbol->is_private)) return symbol;
    if (!flogol_would_show_error(compiler, reference->position) || may_have_lost_names(user)) return NULL;

    flogol_spelling_search search = flogol_search_near(compiler, module ? name : qualifier);
    if (symbol) {
        report_private(compiler, reference, symbol);
    } else if (module) {
        consider_names(&search, module, module == user);
        flogol_error(compiler, reference->position, "the module %s has no name '%s'%s", module_name,
                     flogol_spelling(compiler, name), flogol_suggestion(&search));
    } else {
        for (size_t i = 0; i < user->uses.count; i++) flogol_consider(&search, user->uses.items[i].name);
        if (search.nearest == NETFMT_NONE)
            flogol_error(compiler, reference->position, "this file does not use a module %s; add 'USE %s;'",
                         module_name, module_name);
        else
            flogol_error(compiler, reference->position, "this file does not use a module %s%s", module_name,
                         flogol_suggestion(&search));
    }
    return NULL;
}

// The public symbols of one name in used modules: one of them, and another that means something else.
typedef struct {
    flogol_symbol *found, *rival;
} imports;

// The standard names that are so common that a reader would take a namesake for them.
static const char *const core_names[] = {"All", "Append",      "Distinct", "Fold",   "Length", "Map", "Member",
                                         "Nth", "Permutation", "Reverse",  "Select", "Sort",   "Sum", "Upto"};

// The others give way to a name of the user's own.
static bool gives_way(const flogol_compiler *compiler, const flogol_symbol *symbol, const flogol_symbol *other) {
    for (size_t i = 0; i < sizeof core_names / sizeof *core_names; i++)
        if (strcmp(flogol_spelling(compiler, symbol->name), core_names[i]) == 0) return false;
    return !symbol->module->folder && other->module->folder;
}

static void offer(const flogol_compiler *compiler, imports *seen, flogol_symbol *symbol) {
    if (!symbol || symbol->is_private || symbol == seen->found) return;
    if (seen->found && gives_way(compiler, symbol, seen->found)) return;
    if (seen->found && gives_way(compiler, seen->found, symbol)) *seen = (imports){0};
    if (!seen->found)
        seen->found = symbol;
    else if (symbol->kind != SYMBOL_CONSTRUCTOR || seen->found->kind != SYMBOL_CONSTRUCTOR ||
             symbol->id != seen->found->id)
        seen->rival = symbol;
}

// Goes through the shorter list: the modules used, or the modules that have the name.
static imports find_imports(const flogol_compiler *compiler, const flogol_module *user, uint32_t name) {
    imports seen = {0};
    const flogol_word *word = &compiler->words.items[name];
    if (word->namesake_count < user->uses.count) {
        for (flogol_symbol *symbol = word->namesakes; symbol; symbol = symbol->namesake)
            if (is_used_by(compiler, symbol->module, user)) offer(compiler, &seen, symbol);
    } else {
        for (size_t i = 0; i < user->uses.count; i++)
            if (user->uses.items[i].module)
                offer(compiler, &seen, flogol_find_symbol(compiler, user->uses.items[i].module, name));
    }
    return seen;
}

flogol_symbol *flogol_look_up(flogol_compiler *compiler, const flogol_node *reference, const flogol_scope *scope) {
    if (reference->reference.module != NETFMT_NONE) return look_up_qualified(compiler, reference, scope->module);
    const uint32_t name = reference->reference.name;
    flogol_symbol *symbol = flogol_find_symbol(compiler, scope->module, name);
    if (symbol) return symbol;
    const imports seen = find_imports(compiler, scope->module, name);
    if (seen.rival) {
        const char *spelling = flogol_spelling(compiler, name);
        flogol_error(compiler, reference->position, "'%s' is in two modules; write %s.%s or %s.%s", spelling,
                     flogol_spelling(compiler, seen.found->module->name), spelling,
                     flogol_spelling(compiler, seen.rival->module->name), spelling);
        return NULL;
    }
    symbol = seen.found ? seen.found : flogol_find_symbol(compiler, compiler->system, name);
    if (!symbol) symbol = find_for_pair(compiler, reference);
    if (!symbol) report_unknown(compiler, reference, scope);
    return symbol;
}

void flogol_report_undefined(flogol_compiler *compiler, const flogol_module *main, uint32_t name,
                             netfmt_position position) {
    flogol_spelling_search search = flogol_search_near(compiler, name);
    consider_names(&search, main, true);
    flogol_error(compiler, position, "%s has no definition of '%s' to replace%s", compiler->request->path,
                 flogol_spelling(compiler, name), flogol_suggestion(&search));
}

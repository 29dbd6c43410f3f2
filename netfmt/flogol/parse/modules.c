#define _POSIX_C_SOURCE 200809L
#include "netfmt/flogol/parse/modules.h"

#include "netfmt/flogol/parse/lexer.h"
#include "netfmt/flogol/parse/parse.h"
#include "netfmt/flogol/parse/path.h"
#include "netfmt/flogol/parse/symbols.h"
#include "netfmt/flogol/report.h"
#include "netfmt/flogol/spelling.h"
#include "netfmt/flogol/standard.h"
#include "netfmt/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <utf8proc.h>

// A hint is not worth more reading than this.
enum { UNUSED_MODULE_LIMIT = 200, UNUSED_MODULE_BYTES = 1 << 18 };

static const char SUFFIX[] = ".flg";

// What makes two files the same, by whatever paths they are reached.
typedef struct {
    uint64_t is_standard, device, number;
} file_identity;

static const char *folder_of(flogol_compiler *compiler, const char *path) {
    const char *slash = strrchr(path, '/');
    const size_t length = slash ? (size_t)(slash + 1 - path) : 0;
    return memcpy(netfmt_arena_allocate(&compiler->arena, length + 1, 1), path, length);
}

static uint32_t add_source(flogol_compiler *compiler, const char *name, netfmt_bytes text) {
    netfmt_grammar *grammar = compiler->grammar;
    const netfmt_source source = {netfmt_arena_duplicate(&grammar->arena, name, strlen(name) + 1, 1),
                                  {netfmt_arena_duplicate(&grammar->arena, text.data, text.length, 1), text.length}};
    NETFMT_PUSH(grammar->sources, source);
    return (uint32_t)grammar->sources.count - 1;
}

// Takes over `text`. NETFMT_NONE after an error, which is listed at `wanted_at`.
static uint32_t add_decoded_source(flogol_compiler *compiler, const char *name, netfmt_buffer *text,
                                   const char *encoding, netfmt_position wanted_at) {
    netfmt_buffer complaint = {0};
    uint32_t source = NETFMT_NONE;
    if (netfmt_decode_text(text, encoding, name, &complaint))
        source = add_source(compiler, name, netfmt_bytes_of(text));
    flogol_adopt_diagnostics(compiler, wanted_at, &complaint, true);
    free(text->items);
    return source;
}

uint32_t flogol_add_option_source(flogol_compiler *compiler, const char *option, const char *text) {
    netfmt_buffer copy = {0};
    netfmt_put_text(&copy, text);
    return add_decoded_source(compiler, option, &copy, NULL, (netfmt_position){0});
}

static flogol_module *known_module(const flogol_compiler *compiler, file_identity identity) {
    const uint32_t id = netfmt_interned(&compiler->module_files, &identity, sizeof identity);
    return id == NETFMT_NONE ? NULL : compiler->modules.items[id];
}

// A module whose source is NETFMT_NONE stays empty; it is kept so that its error is given once.
static flogol_module *add_module(flogol_compiler *compiler, file_identity identity, uint32_t name, uint32_t source,
                                 const char *folder) {
    flogol_module *module = FLOGOL_NEW(compiler, flogol_module);
    *module = (flogol_module){.id = netfmt_intern(&compiler->module_files, &identity, sizeof identity),
                              .source = source,
                              .name = name,
                              .declared_name = NETFMT_NONE,
                              .folder = folder,
                              .is_incomplete = source == NETFMT_NONE};
    NETFMT_PUSH(compiler->modules, module);
    if (identity.is_standard) flogol_add_standard_symbols(compiler, module);
    if (source != NETFMT_NONE) flogol_parse_module(compiler, module);
    return module;
}

static flogol_module *standard_module(flogol_compiler *compiler, size_t index) {
    const file_identity identity = {.is_standard = true, .number = index};
    flogol_module *module = known_module(compiler, identity);
    if (module) return module;
    const netfmt_source *standard = &flogol_standard_modules[index];
    const uint32_t source =
        add_source(compiler, flogol_path_in(compiler, NETFMT_STANDARD_FOLDER, standard->name, SUFFIX), standard->text);
    return add_module(compiler, identity, flogol_word_of(compiler, standard->name, strlen(standard->name)), source,
                      NULL);
}

static flogol_module *module_in_file(flogol_compiler *compiler, const char *path, const struct stat *status,
                                     const flogol_use *use) {
    const file_identity identity = {.device = status->st_dev, .number = status->st_ino};
    flogol_module *module = known_module(compiler, identity);
    if (module) {
        if (module->name == NETFMT_NONE) module->name = use->name;
        return module;
    }
    netfmt_buffer text = {0};
    uint32_t source = NETFMT_NONE;
    if (netfmt_read_shelved_file(compiler->request->shelf, path, &text)) {
        source = add_decoded_source(compiler, path, &text, compiler->request->encoding, use->position);
    } else {
        flogol_error(compiler, use->position, "cannot read %s: %s", path, netfmt_read_failure(errno));
        free(text.items);
    }
    return add_module(compiler, identity, use->name, source, folder_of(compiler, path));
}

// The folders in which the modules of `user` are looked for, in order; NULL after the last.
static const char *search_folder(const flogol_compiler *compiler, const flogol_module *user, size_t place) {
    const netfmt_strings includes = compiler->request->includes;
    if (!user->folder || place > includes.count) return NULL;
    return place ? includes.items[place - 1] : user->folder;
}

// Calls `visit` with each file named like a module, or like one but for its case, in the search folders of `user`.
static void list_module_files(flogol_compiler *compiler, const flogol_module *user,
                              void (*visit)(flogol_compiler *, const char *folder, uint32_t name, void *),
                              void *context) {
    const char *folder = NULL;
    for (size_t place = 0; (folder = search_folder(compiler, user, place)); place++) {
        DIR *listing = opendir(*folder ? folder : ".");
        if (!listing) continue;
        for (const struct dirent *entry; (entry = readdir(listing));) {
            const char *dot = strchr(entry->d_name, '.');
            if (!dot || dot == entry->d_name || strcmp(dot, SUFFIX) != 0) continue;
            const netfmt_bytes stem = {(const uint8_t *)entry->d_name, (size_t)(dot - entry->d_name)};
            if (netfmt_utf8_prefix(stem) == stem.length)
                visit(compiler, folder, flogol_word_of(compiler, stem.data, stem.length), context);
        }
        closedir(listing);
    }
}

static void consider_file(flogol_compiler *compiler, const char *folder, uint32_t name, void *search) {
    (void)compiler;
    (void)folder;
    flogol_consider(search, name);
}

static bool is_capitalised(const char *name) {
    int32_t initial = 0;
    (void)utf8proc_iterate((const uint8_t *)name, -1, &initial);
    return utf8proc_isupper(initial);
}

static void report_missing_module(flogol_compiler *compiler, const flogol_module *user, const flogol_use *use) {
    flogol_spelling_search search = flogol_search_near(compiler, use->name);
    for (size_t i = 0; i < flogol_standard_module_count; i++) {
        const char *name = flogol_standard_modules[i].name;
        flogol_consider(&search, flogol_word_of(compiler, name, strlen(name)));
    }
    list_module_files(compiler, user, consider_file, &search);
    const char *name = flogol_spelling(compiler, use->name);
    if (search.nearest != NETFMT_NONE && !is_capitalised(flogol_spelling(compiler, search.nearest)))
        flogol_error(compiler, use->position, "there is no file %s%s; if %s%s is the module, rename it", name, SUFFIX,
                     flogol_spelling(compiler, search.nearest), SUFFIX);
    else
        flogol_error(compiler, use->position,
                     "there is no %s%s beside this file, in an -I folder or among the standard modules%s", name, SUFFIX,
                     flogol_suggestion(&search));
}

static flogol_module *find_module(flogol_compiler *compiler, const flogol_module *user, const flogol_use *use) {
    const char *name = flogol_spelling(compiler, use->name), *folder = NULL;
    for (size_t place = 0; (folder = search_folder(compiler, user, place)); place++) {
        const char *path = flogol_path_in(compiler, folder, name, SUFFIX);
        struct stat status;
        if (stat(path, &status) == 0) return module_in_file(compiler, path, &status, use);
    }
    for (size_t i = 0; i < flogol_standard_module_count; i++)
        if (strcmp(flogol_standard_modules[i].name, name) == 0) return standard_module(compiler, i);
    report_missing_module(compiler, user, use);
    return NULL;
}

static flogol_module *read_main_file(flogol_compiler *compiler) {
    const netfmt_flogol_request *request = compiler->request;
    netfmt_buffer text = {0};
    if (request->text) {
        netfmt_put_text(&text, request->text);
    } else if (!netfmt_read_shelved_file(request->shelf, request->path, &text)) {
        const char *cause = netfmt_read_failure(errno);
        const netfmt_position whole_file = {.source = add_source(compiler, request->path, (netfmt_bytes){0})};
        flogol_error(compiler, whole_file, "cannot read the file: %s", cause);
        free(text.items);
        return NULL;
    }
    const uint32_t source =
        add_decoded_source(compiler, request->path, &text, request->text && request->shelf ? NULL : request->encoding,
                           (netfmt_position){0});
    if (source == NETFMT_NONE) return NULL;
    struct stat status;
    file_identity identity = {0};
    if (stat(request->path, &status) == 0) identity = (file_identity){.device = status.st_dev, .number = status.st_ino};
    return add_module(compiler, identity, NETFMT_NONE, source, folder_of(compiler, request->path));
}

static void read_unused_file(flogol_compiler *compiler, const char *folder, uint32_t name, void *count) {
    if (!is_capitalised(flogol_spelling(compiler, name)) || ++*(size_t *)count > UNUSED_MODULE_LIMIT) return;
    const char *path = flogol_path_in(compiler, folder, flogol_spelling(compiler, name), SUFFIX);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= UNUSED_MODULE_BYTES)
        (void)module_in_file(compiler, path, &status, &(flogol_use){.name = name});
}

static void read_unused_modules(flogol_compiler *compiler) {
    if (compiler->has_read_unused_modules) return;
    compiler->has_read_unused_modules = compiler->is_muted = true;
    for (size_t i = 0; i < flogol_standard_module_count; i++) (void)standard_module(compiler, i);
    size_t count = 0;
    list_module_files(compiler, compiler->modules.items[0], read_unused_file, &count);
    compiler->is_muted = false;
}

flogol_module *flogol_read_program(flogol_compiler *compiler) {
    compiler->read_unused_modules = read_unused_modules;
    flogol_module *main = read_main_file(compiler);
    for (size_t i = 0; main && i < compiler->request->amendment_count; i++) {
        const netfmt_amendment *amendment = &compiler->request->amendments[i];
        const uint32_t source = flogol_add_option_source(compiler, "input", amendment->text);
        if (source != NETFMT_NONE) flogol_parse_amendment(compiler, main, source, amendment);
    }
    for (size_t id = 0; id < compiler->modules.count; id++) {
        flogol_module *user = compiler->modules.items[id];
        for (size_t i = 0; i < user->uses.count && !compiler->is_halted; i++) {
            flogol_use *use = &user->uses.items[i];
            use->module = find_module(compiler, user, use);
            if (use->module) flogol_add_use(compiler, user, use->name, use->module);
        }
    }
    return main;
}

#include "library/session.h"

#include "library/shelter.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *first, *second;
} texts;

typedef struct {
    libamno_session *session;
    bool (*task)(libamno_session *session, void *context);
    void *context;
    bool is_sound;
} call;

const char *libamno_version(void) {
    return AMNO_VERSION;
}

libamno_session *libamno_new(void) {
    libamno_session *session = calloc(1, sizeof *session);
    if (session) session->options.command = ENGINE_PROMPT;
    return session;
}

static void free_amendment(const netfmt_amendment *amendment) {
    free(amendment->text);
    free(amendment->cells.items);
}

static void free_setting(const library_setting *setting) {
    free(setting->name);
    free(setting->value);
}

void libamno_free(libamno_session *session) {
    if (!session) return;
    for (size_t i = 0; i < session->settings.count; i++) free_setting(&session->settings.items[i]);
    for (size_t i = 0; i < session->amendments.count; i++) free_amendment(&session->amendments.items[i]);
    engine_options_free(&session->options);
    netfmt_shelved_files_free(&session->shelf.files);
    netfmt_pool_free(&session->shelf.pool);
    void *const blocks[] = {session->path,
                            session->text,
                            session->settings.items,
                            session->amendments.items,
                            session->messages.items,
                            session->names.items,
                            session};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

const char *libamno_messages(const libamno_session *session) {
    if (session->is_broken) return NETFMT_NO_MEMORY_MESSAGE;
    return session->messages.count ? (const char *)session->messages.items : "";
}

const char *libamno_names(const libamno_session *session) {
    return session->names.count && !session->is_broken ? (const char *)session->names.items : "";
}

// Replaced tables and past queries leave their constants behind. Sweeps get rarer as they get dearer.
static void sweep_pool(libamno_session *session) {
    enum { LEAST_SWEPT = 1 << 10, CELLS_FOR_A_CONSTANT = 16 };
    netfmt_shelf *shelf = &session->shelf;
    if (shelf->pool.constants.keys.count < session->next_sweep + LEAST_SWEPT) return;
    netfmt_pool live = {0};
    size_t cells = 0;
    for (size_t i = 0; i < session->amendments.count; i++)
        cells += netfmt_pool_move(&shelf->pool, &session->amendments.items[i].cells, &live);
    for (size_t i = 0; i < shelf->files.tables.count; i++)
        cells += netfmt_pool_move(&shelf->pool, &shelf->files.tables.items[i].cells, &live);
    netfmt_pool_free(&shelf->pool);
    shelf->pool = live;
    session->next_sweep = 2 * live.constants.keys.count + cells / CELLS_FOR_A_CONSTANT;
}

static void do_call(void *context) {
    call *self = context;
    self->session->messages.count = 0;
    self->is_sound = self->task(self->session, self->context);
    NETFMT_PUSH(self->session->messages, 0);
    sweep_pool(self->session);
}

libamno_status library_call(libamno_session *session, bool (*task)(libamno_session *session, void *context),
                            void *context) {
    call self = {session, task, context, false};
    session->is_broken = session->is_broken || !library_shelter(do_call, &self);
    return session->is_broken ? LIBAMNO_NO_MEMORY : self.is_sound ? LIBAMNO_OK : LIBAMNO_ERROR;
}

bool library_refuse(libamno_session *session, const char *format, ...) {
    netfmt_put_text(&session->messages, "amno: error: ");
    va_list arguments;
    va_start(arguments, format);
    netfmt_put_vformat(&session->messages, format, arguments);
    va_end(arguments);
    netfmt_put_text(&session->messages, "\n");
    return false;
}

static char *copy_of(const char *text) {
    return text ? netfmt_duplicate(text, strlen(text) + 1, 1) : NULL;
}

netfmt_flogol_request library_request_of(libamno_session *session, netfmt_flogol_task task) {
    netfmt_flogol_request request = engine_request_of(&session->options);
    request.path = session->path ? session->path : "input";
    request.text = session->path ? session->text : "";
    request.task = task;
    request.shelf = &session->shelf;
    request.amendments = session->amendments.items;
    request.amendment_count = session->amendments.count;
    return request;
}

static bool check(libamno_session *session, netfmt_flogol_task task) {
    netfmt_flogol_request request = library_request_of(session, task);
    netfmt_buffer names = {0};
    request.names = &names;
    netfmt_grammar *grammar = netfmt_flogol_load(&request, &session->messages);
    if (!grammar) {
        free(names.items);
        return false;
    }
    netfmt_grammar_free(grammar);
    NETFMT_PUSH(names, 0);
    free(session->names.items);
    session->names = names;
    return true;
}

static bool check_whole(libamno_session *session, void *context) {
    (void)context;
    return check(session, NETFMT_CHECK);
}

libamno_status libamno_check(libamno_session *session) {
    return library_call(session, check_whole, NULL);
}

// Folders add up, and so do the bindings of different names.
static bool is_replaced(const library_setting *old, const texts *setting) {
    if (strcmp(old->name, setting->first) != 0) return false;
    const bool is_binding = strcmp(old->name, "define") == 0 || strcmp(old->name, "data") == 0;
    if (!setting->second || (!is_binding && strcmp(old->name, "include") != 0)) return true;
    if (!is_binding) return strcmp(old->value, setting->second) == 0;
    return strncmp(old->value, setting->second, strcspn(old->value, "=") + 1) == 0;
}

static bool is_setting_sound(libamno_session *session, const texts *setting) {
    engine_options trial = {.command = ENGINE_PROMPT};
    netfmt_buffer error = {0};
    (void)engine_options_take(&trial, setting->first, setting->second, &error);
    engine_options_free(&trial);
    const bool is_sound =
        error.count == 0 || library_refuse(session, "%.*s", (int)error.count, (const char *)error.items);
    free(error.items);
    return is_sound;
}

static bool set(libamno_session *session, void *context) {
    const texts *setting = context;
    if (!setting->first) return library_refuse(session, "no option is named");
    if (!is_setting_sound(session, setting)) return false;
    size_t kept = 0;
    for (size_t i = 0; i < session->settings.count; i++) {
        if (is_replaced(&session->settings.items[i], setting))
            free_setting(&session->settings.items[i]);
        else
            session->settings.items[kept++] = session->settings.items[i];
    }
    session->settings.count = kept;
    if (setting->second) {
        const library_setting copy = {copy_of(setting->first), copy_of(setting->second)};
        NETFMT_PUSH(session->settings, copy);
    }
    engine_options_free(&session->options);
    session->options = (engine_options){.command = ENGINE_PROMPT};
    for (size_t i = 0; i < session->settings.count; i++)
        (void)engine_options_take(&session->options, session->settings.items[i].name, session->settings.items[i].value,
                                  &session->messages);
    if (strcmp(setting->first, "encoding") == 0) netfmt_shelved_files_free(&session->shelf.files);
    return true;
}

libamno_status libamno_set(libamno_session *session, const char *name, const char *value) {
    return library_call(session, set, &(texts){name, value});
}

// What was forgotten of one file says nothing of another. It must still hide what was defined before it.
static void drop_forgetting(libamno_session *session) {
    size_t kept = 0;
    for (size_t i = 0; i < session->amendments.count; i++) {
        const netfmt_amendment amendment = session->amendments.items[i];
        bool is_needed = amendment.kind != NETFMT_FORGET_NAME;
        for (size_t earlier = 0; earlier < kept && !is_needed; earlier++)
            is_needed = strstr(session->amendments.items[earlier].text, amendment.text);
        if (is_needed)
            session->amendments.items[kept++] = amendment;
        else
            free_amendment(&amendment);
    }
    session->amendments.count = kept;
}

static bool load(libamno_session *session, void *context) {
    const texts *file = context;
    if (!file->first) return library_refuse(session, "no file is named");
    char *const path = copy_of(file->first), *const text = copy_of(file->second);
    libamno_session other = {.path = session->path, .text = session->text, .shelf.files = session->shelf.files};
    session->path = path;
    session->text = text;
    session->shelf.files = (netfmt_shelved_files){0};
    const bool is_sound = check(session, NETFMT_CHECK_SO_FAR);
    if (is_sound && (!other.path || strcmp(other.path, path) != 0)) {
        drop_forgetting(session);
        session->messages.count = 0;
        (void)check(session, NETFMT_CHECK_SO_FAR); // for the names
    }
    libamno_session *loser = is_sound ? &other : session;
    free(loser->path);
    free(loser->text);
    netfmt_shelved_files_free(&loser->shelf.files);
    if (is_sound) return true;
    session->path = other.path;
    session->text = other.text;
    session->shelf.files = other.shelf.files;
    return false;
}

libamno_status libamno_load(libamno_session *session, const char *path, const char *text) {
    return library_call(session, load, &(texts){path, text});
}

// A table that has been replaced or forgotten need not be kept.
static void drop_earlier_tables(libamno_session *session) {
    const netfmt_amendment last = session->amendments.items[session->amendments.count - 1];
    size_t kept = 0;
    for (size_t i = 0; i + 1 < session->amendments.count; i++) {
        const netfmt_amendment *earlier = &session->amendments.items[i];
        if (last.kind != NETFMT_ADD_ITEMS && earlier->kind == NETFMT_SET_TABLE && strcmp(earlier->text, last.text) == 0)
            free_amendment(earlier);
        else
            session->amendments.items[kept++] = *earlier;
    }
    session->amendments.items[kept] = last;
    session->amendments.count = kept + 1;
}

bool library_amend(libamno_session *session, netfmt_amendment amendment) {
    NETFMT_PUSH(session->amendments, amendment);
    const bool is_sound = check(session, NETFMT_CHECK_SO_FAR);
    if (is_sound)
        drop_earlier_tables(session);
    else
        free_amendment(&session->amendments.items[--session->amendments.count]);
    return is_sound;
}

static bool define(libamno_session *session, void *context) {
    const char *text = ((const texts *)context)->first;
    if (!text) return library_refuse(session, "no definition is given");
    return library_amend(session, (netfmt_amendment){.kind = NETFMT_ADD_ITEMS, .text = copy_of(text)});
}

libamno_status libamno_define(libamno_session *session, const char *text) {
    return library_call(session, define, &(texts){.first = text});
}

static bool forget(libamno_session *session, void *context) {
    const char *name = ((const texts *)context)->first;
    if (!name) return library_refuse(session, "no name is given");
    return library_amend(session, (netfmt_amendment){.kind = NETFMT_FORGET_NAME, .text = copy_of(name)});
}

libamno_status libamno_forget(libamno_session *session, const char *name) {
    return library_call(session, forget, &(texts){.first = name});
}

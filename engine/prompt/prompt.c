#include "engine/prompt/prompt.h"

#include "engine/base/console.h"
#include "engine/prompt/entry.h"
#include "engine/prompt/terminal.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    libamno_session *session;
    engine_terminal *terminal;
    char *path, *last_query; // or NULL
    engine_status status;    // the worst so far
    bool has_ended;
    bool has_program;
} prompt;

static const char BLANKS[] = " \t\r\n";

static atomic_bool is_interrupted;
static libamno_query *_Atomic running;

// The library's threads take no signals, so this never runs beside the closing of the query.
static void interrupt(int signal_number) {
    (void)signal_number;
    is_interrupted = true;
    libamno_query *query = running;
    if (query) libamno_cancel(query); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only sets a flag
}

static void replace_text(char **kept, const char *text) {
    char *copy = netfmt_duplicate(text, strlen(text) + 1, 1);
    free(*kept);
    *kept = copy;
}

static bool note_status(prompt *self, libamno_status status) {
    if (status == LIBAMNO_ERROR) self->status = ENGINE_FAILURE;
    if (status > LIBAMNO_DONE && self->status == ENGINE_SUCCESS) self->status = ENGINE_INCOMPLETE;
    return status == LIBAMNO_OK;
}

static bool heed(prompt *self, libamno_status status) {
    if (status == LIBAMNO_NO_MEMORY) netfmt_out_of_memory();
    fputs(libamno_messages(self->session), stderr);
    return note_status(self, status);
}

// False if the user or the reader wants no more.
static bool print_lines(prompt *self, const char *text, uint64_t *rows) {
    do {
        const size_t length = strcspn(text, "\n");
        if (*rows == 0) *rows = engine_ask_for_more(self->terminal);
        if (*rows == 0 || is_interrupted) return false;
        const uint64_t taken = *rows == UINT64_MAX ? 0 : engine_rows_taken_by(text, length);
        *rows -= taken < *rows ? taken : *rows;
        fwrite(text, 1, length, stdout);
        putchar('\n');
        text += length;
    } while (*text++);
    return !ferror(stdout);
}

static void check_output(prompt *self) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return;
    if (errno != EPIPE) self->status = engine_fail(ENGINE_FAILURE, "cannot write the answers: %s", strerror(errno));
    self->has_ended = true;
}

static void sum_up(const prompt *self, libamno_status status, uint64_t count) {
    if (status == LIBAMNO_CANCELLED || status == LIBAMNO_OK)
        fprintf(stderr, "amno: stopped after %" PRIu64 " answer%s\n", count, count == 1 ? "" : "s");
    else if (status == LIBAMNO_DONE && count == 0)
        fputs(engine_is_interactive(self->terminal) ? "No answers. Type `why` to see how far it got.\n"
                                                    : "No answers.\n",
              stderr);
}

static void show_answers(prompt *self, libamno_query *query, bool are_counted) {
    running = query;
    if (is_interrupted) libamno_cancel(query);
    uint64_t rows = engine_rows_in_a_page(self->terminal), count = 0;
    size_t told = 0;
    libamno_status status = LIBAMNO_OK;
    while ((status = libamno_next(query)) == LIBAMNO_OK) {
        const char *text = libamno_text(query);
        if (!text) continue;
        // With a goal, the best answer so far comes after the interruption.
        is_interrupted = is_interrupted && count > 0;
        if (!print_lines(self, text, &rows)) break;
        count++;
        if (libamno_is_ready(query)) continue;
        if (fflush(stdout) != 0) break;
        told += (size_t)fprintf(stderr, "%s", libamno_query_messages(query) + told);
    }
    running = NULL;
    check_output(self);
    if (is_interrupted && engine_is_interactive(self->terminal)) fputs("\n", stderr);
    fputs(libamno_query_messages(query) + (status == LIBAMNO_NO_MEMORY ? 0 : told), stderr);
    if (are_counted && !self->has_ended) sum_up(self, status, count);
    if (!self->has_ended) (void)note_status(self, status == LIBAMNO_OK ? LIBAMNO_CANCELLED : status);
    libamno_close(query);
}

static void ask(prompt *self, const char *text) {
    libamno_query *query = NULL;
    if (!heed(self, libamno_ask(self->session, text, &query))) return;
    replace_text(&self->last_query, text);
    show_answers(self, query, true);
}

static void why(prompt *self, const char *rest) {
    const bool is_pair = *rest == '{';
    libamno_query *query = NULL;
    if (heed(self,
             libamno_why(self->session, is_pair || !*rest ? self->last_query : rest, is_pair ? rest : NULL, &query)))
        show_answers(self, query, false);
}

// `reload` then reads the program in use; or this file, if there is none.
static bool load_file(prompt *self, const char *path) {
    const bool is_loaded = heed(self, libamno_load(self->session, path, NULL));
    if (path != self->path && (is_loaded || !self->has_program)) replace_text(&self->path, path);
    self->has_program |= is_loaded;
    return is_loaded && heed(self, libamno_check(self->session));
}

static void reload(prompt *self, const char *rest) {
    if (*rest || self->path)
        (void)load_file(self, *rest ? rest : self->path);
    else
        self->status = engine_fail(ENGINE_FAILURE, "no file has been loaded: type `load FILE`");
}

static void forget(prompt *self, const char *rest) {
    (void)heed(self, libamno_forget(self->session, rest));
}

static void set(prompt *self, const char *rest) {
    rest += strspn(rest, "-");
    const size_t length = strcspn(rest, " \t=");
    char *name = memcpy(netfmt_allocate(length + 1, 1), rest, length);
    (void)heed(self, libamno_set(self->session, name, rest + length + strspn(rest + length, " \t=")));
    free(name);
}

static void unset(prompt *self, const char *rest) {
    (void)heed(self, libamno_set(self->session, rest + strspn(rest, "-"), NULL));
}

static void quit(prompt *self, const char *rest) {
    (void)rest;
    self->has_ended = true;
}

static void help(prompt *self, const char *rest);

// Function, word, operand, help.
#define COMMANDS(X) \
    X(why, "why", "[{PAIR} | QUERY]", "explain a pair of the last query, its first answer, or another query") \
    X(reload, "load", "FILE", "make FILE the main file") \
    X(reload, "reload", "", "read the files and tables again; what was typed stays") \
    X(forget, "forget", "NAME", "drop the definitions of NAME, to type new ones") \
    X(set, "set", "OPTION [VALUE]", "such as `set time-limit 10`; see `amno prompt --help`") \
    X(unset, "unset", "OPTION", "take an option back") \
    X(help, "help", "", "print this") \
    X(quit, "quit", "", "leave, as Ctrl-D does")

static const struct {
    void (*act)(prompt *self, const char *rest);
    const char *word, *operand, *help;
} commands[] = {
#define X(...) {__VA_ARGS__},
    COMMANDS(X)
#undef X
};

static void help(prompt *self, const char *rest) {
    (void)rest;
    puts("Name = {x : x+1};       a definition, which adds to those of its name\n"
         "Name(1)=x               a query: a term, or a relation such as QUERY");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        printf("%-6s %-16s %s\n", commands[i].word, commands[i].operand, commands[i].help);
    check_output(self);
}

// The place of the command that the text begins with; SIZE_MAX if it has none. `why=1` speaks of a variable.
static size_t find_command(const char *text, const char **rest) {
    text += *text == ':';
    const size_t length = strcspn(text, " \t\r\n{;");
    *rest = text + length + strspn(text + length, BLANKS);
    for (size_t i = 0; i < sizeof commands / sizeof *commands && **rest != '='; i++)
        if (strlen(commands[i].word) == length && memcmp(commands[i].word, text, length) == 0) return i;
    return SIZE_MAX;
}

// A file's name or an option's value may hold any sign.
static bool ends_with_line(const engine_entry *entry) {
    const char *rest = NULL;
    const size_t command = entry->last ? find_command(engine_words_of(entry), &rest) : SIZE_MAX;
    return command != SIZE_MAX && commands[command].act != why;
}

// So a comment after one needs a blank before it.
static const char *end_of_operand(const char *at) {
    while (*at && !(at[0] == '/' && at[1] == '/' && strchr(BLANKS, at[-1]))) at++;
    return at;
}

static void act(prompt *self, engine_entry *entry) {
    engine_remember_entry(self->terminal, (const char *)entry->text.items);
    if (engine_is_definition(entry)) {
        netfmt_put_format(&entry->text, "%s%c", entry->last == ';' ? "" : "\n;", 0);
        (void)heed(self, libamno_define(self->session, (const char *)entry->text.items));
        return;
    }
    char *text = (char *)entry->text.items;
    const char *rest = NULL;
    if (find_command(engine_words_of(entry), &rest) != SIZE_MAX && (ends_with_line(entry) || *rest == '/'))
        text[entry->text.count = (size_t)(end_of_operand(rest) - text)] = 0;
    while (entry->text.count > entry->start + 1 && strchr(" \t\r\n;", text[entry->text.count - 1]))
        text[--entry->text.count] = 0;
    const size_t command = find_command(engine_words_of(entry), &rest);
    if (command != SIZE_MAX)
        commands[command].act(self, rest);
    else
        ask(self, engine_words_of(entry));
}

// False if it is to be dropped. On a terminal an empty line ends it, whatever it lacks.
static bool read_entry(prompt *self, engine_entry *entry) {
    const bool is_interactive = engine_is_interactive(self->terminal);
    do {
        size_t length = 0;
        const char *line = engine_read_line(self->terminal, entry->text.count > 0, &length);
        if (!line && is_interactive) fputs("\n", stderr);
        if (!line) self->has_ended = !is_interactive || !is_interrupted;
        if (!line) return !is_interactive;
        if (strlen(line) != length) {
            self->status = engine_fail(ENGINE_FAILURE, "the input has a zero byte: it must be text, in UTF-8");
            self->has_ended = true;
            return false;
        }
        if (is_interactive && *line == '\n') break;
        engine_entry_add_line(entry, line);
    } while (!engine_is_whole(entry) && !ends_with_line(entry));
    return true;
}

static void converse(prompt *self) {
    if (engine_is_interactive(self->terminal)) {
        // A read is not restarted, so that Ctrl-C also drops the line that is being typed.
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);
        fprintf(stderr, "amno %s. Type `help` for help.\n", libamno_version());
    }
    while (!self->has_ended) {
        engine_entry entry = {0};
        is_interrupted = false;
        if (read_entry(self, &entry) && entry.last) act(self, &entry);
        free(entry.text.items);
    }
}

engine_status engine_prompt(const engine_options *options) {
#define X(act, word, ...) word "\n"
    static const char words[] = COMMANDS(X);
#undef X
    prompt self = {.session = libamno_new()};
    if (!self.session) netfmt_out_of_memory();
    self.terminal = engine_terminal_open(self.session, words);
    for (const engine_given_option *given = options->given.items; given < options->given.items + options->given.count;
         given++)
        (void)heed(&self, libamno_set(self.session, given->name, given->value ? given->value : ""));
    const bool is_sound = options->file ? load_file(&self, options->file) : heed(&self, libamno_check(self.session));
    const bool is_interactive = engine_is_interactive(self.terminal);
    if (is_sound || is_interactive) converse(&self);
    engine_terminal_close(self.terminal);
    libamno_free(self.session);
    free(self.path);
    free(self.last_query);
    return is_interactive ? ENGINE_SUCCESS : self.status;
}

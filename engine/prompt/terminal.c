#include "engine/prompt/terminal.h"

#include "netfmt/text.h"

#include <ctype.h>
#include <histedit.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { REMEMBERED_ENTRIES = 1000, USUAL_ROWS = 24, USUAL_COLUMNS = 80 };

struct engine_terminal {
    const libamno_session *session;
    const char *commands;
    EditLine *editor; // NULL unless it is interactive
    History *history;
    char *history_path;
    char prompt[sizeof "amno> "];
    char *line;
    size_t capacity;
};

static engine_terminal *terminal_of(EditLine *editor) {
    engine_terminal *terminal = NULL;
    el_get(editor, EL_CLIENTDATA, &terminal);
    return terminal;
}

static char *prompt_of(EditLine *editor) {
    return terminal_of(editor)->prompt;
}

typedef struct {
    netfmt_bytes typed, common;
    netfmt_buffer listing;
    size_t count;
} completion;

static void consider_words(completion *found, const char *words) {
    for (size_t length = 0; *words; words += length + 1) {
        length = strcspn(words, "\n");
        if (length < found->typed.length || memcmp(words, found->typed.data, found->typed.length) != 0) continue;
        if (found->count++ == 0) found->common = (netfmt_bytes){(const uint8_t *)words, length};
        size_t same = 0;
        while (same < found->common.length && found->common.data[same] == (uint8_t)words[same]) same++;
        found->common.length = netfmt_utf8_prefix((netfmt_bytes){found->common.data, same});
        netfmt_put_format(&found->listing, "%.*s  ", (int)length, words);
    }
}

static unsigned char complete(EditLine *editor, int key) {
    (void)key;
    const engine_terminal *terminal = terminal_of(editor);
    const LineInfo *line = el_line(editor);
    const char *start = line->cursor;
    while (start > line->buffer && (isalnum((unsigned char)start[-1]) || start[-1] == '_' || start[-1] & 0x80)) start--;
    // Pasted text has tabs too.
    if (start == line->cursor) return el_insertstr(editor, "    ") == 0 ? CC_REFRESH : CC_ERROR;
    completion found = {.typed = {(const uint8_t *)start, (size_t)(line->cursor - start)}};
    consider_words(&found, libamno_names(terminal->session));
    if (start == line->buffer) consider_words(&found, terminal->commands);
    const bool extends = found.common.data && found.common.length > found.typed.length;
    if (extends) {
        found.listing.count = 0;
        netfmt_put(&found.listing, found.common.data + found.typed.length, found.common.length - found.typed.length);
    }
    NETFMT_PUSH(found.listing, 0);
    if (extends) el_insertstr(editor, (const char *)found.listing.items);
    if (!extends && found.count > 1) fprintf(stderr, "\n%s\n", (const char *)found.listing.items);
    free(found.listing.items);
    return extends ? CC_REFRESH : found.count > 1 ? CC_REDISPLAY : CC_REFRESH_BEEP;
}

static void open_history(engine_terminal *terminal) {
    HistEvent event;
    terminal->history = history_init();
    if (!terminal->history) netfmt_out_of_memory();
    history(terminal->history, &event, H_SETSIZE, REMEMBERED_ENTRIES);
    history(terminal->history, &event, H_SETUNIQUE, 1);
    const char *home = getenv("HOME");
    if (home && asprintf(&terminal->history_path, "%s/.amno_history", home) < 0) netfmt_out_of_memory();
    if (home) history(terminal->history, &event, H_LOAD, terminal->history_path);
}

engine_terminal *engine_terminal_open(const libamno_session *session, const char *commands) {
    engine_terminal *terminal = netfmt_allocate(1, sizeof *terminal);
    *terminal = (engine_terminal){.session = session, .commands = commands};
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO)) return terminal;
    setlocale(LC_CTYPE, "C.UTF-8"); // programs are UTF-8, and in the plain locale the editor would drop other letters
    open_history(terminal);
    EditLine *editor = terminal->editor = el_init("amno", stdin, stderr, stderr);
    if (!editor) netfmt_out_of_memory();
    el_set(editor, EL_CLIENTDATA, terminal);
    el_set(editor, EL_PROMPT, prompt_of);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, terminal->history);
    el_set(editor, EL_ADDFN, "complete", "Complete a name", complete);
    el_set(editor, EL_BIND, "^I", "complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(editor, NULL);
    return terminal;
}

void engine_terminal_close(engine_terminal *terminal) {
    if (terminal->editor) el_end(terminal->editor);
    if (terminal->history) history_end(terminal->history);
    free(terminal->history_path);
    free(terminal->line);
    free(terminal);
}

bool engine_is_interactive(const engine_terminal *terminal) {
    return terminal->editor;
}

const char *engine_read_line(engine_terminal *terminal, bool continues, size_t *length) {
    if (!terminal->editor) {
        const ssize_t read = getline(&terminal->line, &terminal->capacity, stdin);
        *length = (size_t)read;
        return read > 0 ? terminal->line : NULL;
    }
    memcpy(terminal->prompt, continues ? " ...> " : "amno> ", sizeof terminal->prompt);
    int count = 0;
    const char *line = el_gets(terminal->editor, &count);
    *length = line ? strlen(line) : 0;
    return line;
}

void engine_remember_entry(engine_terminal *terminal, const char *text) {
    if (!terminal->editor) return;
    HistEvent event;
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '\n') length--;
    char *entry = strndup(text, length);
    if (entry) history(terminal->history, &event, H_ENTER, entry);
    free(entry);
    if (terminal->history_path) history(terminal->history, &event, H_SAVE, terminal->history_path);
}

static struct winsize size_of_window(void) {
    struct winsize size;
    const bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1 && size.ws_col > 0;
    return is_known ? size : (struct winsize){.ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS};
}

uint64_t engine_rows_in_a_page(const engine_terminal *terminal) {
    return terminal->editor && isatty(STDOUT_FILENO) ? size_of_window().ws_row - 1U : UINT64_MAX;
}

uint64_t engine_rows_taken_by(const char *text, size_t length) {
    const uint8_t *bytes = (const uint8_t *)text;
    return 1 + netfmt_count_characters(bytes, bytes + length) / size_of_window().ws_col;
}

uint64_t engine_ask_for_more(const engine_terminal *terminal) {
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) != 0) return 0;
    struct termios by_keys = usual;
    by_keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    by_keys.c_cc[VMIN] = 1;
    by_keys.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &by_keys);
    const int width = fprintf(stderr, "-- Space: more, Enter: one, a: all, q: stop --");
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1) key = 'q';
    fprintf(stderr, "\r%*s\r", width, "");
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    return key == ' ' ? engine_rows_in_a_page(terminal) : key == '\n' ? 1 : key == 'a' ? UINT64_MAX : 0;
}

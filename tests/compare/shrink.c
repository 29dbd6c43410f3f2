// Making a failing program small. It cuts text blindly, and keeps a cut if the rest compiles and fails the same way.
#include "netfmt/flogol/flogol.h"
#include "tests/compare/compare.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_SECONDS = 30 };

typedef struct {
    const char *path;
    settings options;
    finding sought;
    time_t deadline;
    netfmt_buffer text; // with its terminator
} shrinker;

static const char *text_of(const shrinker *state) {
    return (const char *)state->text.items;
}

// Most cuts do not compile, and this finds that without a process.
static bool compiles(const char *path, const char *text) {
    netfmt_buffer diagnostics = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&(netfmt_flogol_request){.path = path, .text = text}, &diagnostics);
    free(diagnostics.items);
    if (!grammar) return false;
    netfmt_grammar_free(grammar);
    return true;
}

// Puts `with` for the text from `start` to `end`, if that is shorter and still fails.
static bool try_cut(shrinker *state, size_t start, size_t end, const char *with, size_t length) {
    if (length >= end - start || time(NULL) > state->deadline) return false;
    netfmt_buffer cut = {0};
    netfmt_put(&cut, state->text.items, start);
    netfmt_put(&cut, with, length);
    netfmt_put(&cut, state->text.items + end, state->text.count - end);
    const char *text = (const char *)cut.items;
    const bool fails =
        compiles(state->path, text) && judge(state->path, text, &state->options, true).found == state->sought;
    free(fails ? state->text.items : cut.items);
    if (fails) state->text = cut;
    return fails;
}

// From the end, since a definition uses earlier ones. Those of one name, which stand together, may go at once.
static void cut_lines(shrinker *state) {
    for (size_t end = state->text.count - 1; end > 0;) {
        const char *text = text_of(state);
        size_t start = end - 1;
        while (start > 0 && text[start - 1] != '\n') start--;
        const size_t name_length = strcspn(text + start, "=\n");
        size_t first = start;
        for (size_t at = start; at-- > 0;)
            if (at == 0 || text[at - 1] == '\n') {
                if (strncmp(text + at, text + start, name_length) != 0) break;
                first = at;
            }
        if (first < start && try_cut(state, first, end, "", 0))
            start = first;
        else
            try_cut(state, start, end, "", 0);
        end = start;
    }
}

static bool starts_word(const char *text) {
    return isalnum((unsigned char)*text) || *text == '_';
}

// The end of the word, string, sign or bracketed group at `at`, with a call's arguments; `at` itself if none may begin.
static size_t end_of_item(const char *text, size_t at) {
    const size_t start = at;
    for (uint32_t depth = 0; text[at] && text[at] != '\n';) {
        const bool opens = strchr("([{", text[at]) || strncmp(text + at, "IF ", 3) == 0;
        const bool closes = strchr(")]}", text[at]) || strncmp(text + at, "END", 3) == 0;
        if (closes && depth == 0) return start;
        depth = depth + opens - closes;
        if (text[at] == '"') {
            for (at++; text[at] && text[at] != '"'; at++) at += text[at] == '\\';
            at += text[at] != 0;
        } else if (starts_word(text + at)) {
            while (starts_word(text + at)) at++;
            if (!closes && text[at] == '(') continue;
        } else {
            at++;
        }
        if (depth == 0) break;
    }
    return at;
}

static bool cut_from(shrinker *state, size_t start) {
    static const char *const simplest[] = {"0", "1", "[]", "Z", "_"};
    const char *text = text_of(state);
    size_t ends[64], count = 0;
    for (size_t at = start, end; count < 64 && (end = end_of_item(text, at)) > at; at = end) ends[count++] = end;
    if (count == 0) return false;
    // A run of items that begins or ends with a separator, longest first.
    for (size_t i = count; i-- > 0;)
        if ((strchr("&|,?+-*/%=", text[start]) || strchr("&|,", text[ends[i] - 1])) &&
            try_cut(state, start, ends[i], "", 0))
            return true;
    for (size_t i = 0; i < sizeof simplest / sizeof *simplest; i++)
        if (try_cut(state, start, ends[0], simplest[i], strlen(simplest[i]))) return true;
    // A group without its brackets, or one item inside it.
    if (text[start] == '(' && try_cut(state, start, ends[0], text + start + 1, ends[0] - start - 2)) return true;
    for (size_t at = start + 1; at < ends[0]; at++)
        if (!starts_word(text + at - 1) && (starts_word(text + at) || strchr("([@", text[at])) &&
            end_of_item(text, at) > at && try_cut(state, start, ends[0], text + at, end_of_item(text, at) - at))
            return true;
    return false;
}

static void cut_terms(shrinker *state) {
    for (size_t at = 0; at + 1 < state->text.count; at++) {
        const char *text = text_of(state);
        if (text[at] == ' ' || (at && starts_word(text + at - 1) && starts_word(text + at))) continue;
        while (cut_from(state, at)) {
        }
    }
}

char *shrink(const char *path, const char *text, const settings *options, const verdict *failure) {
    shrinker state = {.path = path, .options = *options, .sought = failure->found};
    state.options.modes = 1U << failure->failed_mode;
    state.deadline = time(NULL) + MOST_SECONDS;
    netfmt_put(&state.text, text, strlen(text) + 1);
    for (size_t before = 0; before != state.text.count;) {
        before = state.text.count;
        cut_lines(&state);
        cut_terms(&state);
    }
    return (char *)state.text.items;
}

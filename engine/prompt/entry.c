#include "engine/prompt/entry.h"

#include "netfmt/text.h"

#include <ctype.h>
#include <utf8proc.h>

static const char BLANKS[] = " \t\r\n";

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '\'' || byte & 0x80;
}

static bool is_word(const char *at, const char *word) {
    return starts_with(at, word) && !is_in_word(at[strlen(word)]);
}

static int64_t nesting_at(const char *at) {
    return strchr("([{", *at) || is_word(at, "IF") ? 1 : strchr(")]}", *at) || is_word(at, "END") ? -1 : 0;
}

// A string ends with its line at the latest.
static const char *end_of_string(const char *at) {
    for (at++; *at && *at != '"' && *at != '\n'; at++) at += *at == '\\' && at[1];
    return at - (*at != '"');
}

void engine_entry_add_line(engine_entry *entry, const char *line) {
    const size_t offset = entry->text.count;
    netfmt_put(&entry->text, line, strlen(line) + 1);
    entry->text.count--;
    for (const char *at = line; *at; at++) {
        if (starts_with(at, entry->is_in_comment ? "*/" : "/*")) {
            entry->is_in_comment = !entry->is_in_comment;
            at++;
        } else if (entry->is_in_comment || strchr(BLANKS, *at)) {
            continue;
        } else if (starts_with(at, "//")) {
            at += strcspn(at, "\n") - 1;
        } else if (starts_with(at, "\xEF\xBB\xBF")) {
            at += 2;
        } else {
            if (!entry->last) entry->start = offset + (size_t)(at - line);
            entry->depth += nesting_at(at);
            while (is_in_word(*at) && is_in_word(at[1])) at++;
            entry->last = *at;
            if (*at == '"') at = end_of_string(at);
        }
    }
}

static const char *after_brackets(const char *at) {
    for (int64_t depth = 0; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth == 0) return at + 1;
    }
    return at;
}

static bool is_arity(const char *at) {
    if (*at != '(') return false;
    at += 1 + strspn(at + 1, " 0123456789");
    return *at == ':';
}

// Names begin with a capital, of any script. `Length([])=n` is a query, and so is `n=1`.
bool engine_is_definition(const engine_entry *entry) {
    const char *const start = engine_words_of(entry), *at = start;
    if (is_arity(start) || is_word(start, "USE") || is_word(start, "PRIVATE")) return true;
    while (is_in_word(*at)) at++;
    const size_t length = (size_t)(at - start);
    netfmt_bytes name = {(const uint8_t *)start, length};
    if (length == 0 || !utf8proc_isupper(netfmt_take_character(&name))) return false;
    at += strspn(at, BLANKS);
    if (*at == '[') at = after_brackets(at);
    return at[strspn(at, BLANKS)] == '=';
}

bool engine_is_whole(const engine_entry *entry) {
    if (entry->is_in_comment || entry->depth > 0) return false;
    if (!entry->last || entry->last == ';' || entry->depth < 0) return true;
    return !engine_is_definition(entry) && !strchr("|&,=?:+-*/%<>#~.", entry->last);
}

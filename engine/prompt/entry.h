// Where one thing that is typed at the prompt ends, and what it is.
#pragma once

#include "netfmt/bytes.h"

// All zeros is the empty one; free(text.items) ends it.
typedef struct {
    netfmt_buffer text; // with a zero after its count
    size_t start;       // of its first word, past blanks and comments
    int64_t depth;      // of brackets and IFs
    char last;          // of its words and signs; zero until there is one
    bool is_in_comment;
} engine_entry;

void engine_entry_add_line(engine_entry *entry, const char *line);
static inline const char *engine_words_of(const engine_entry *entry) {
    return (const char *)entry->text.items + entry->start;
}
bool engine_is_definition(const engine_entry *entry);
// A definition ends with a semicolon, and a query with a line that leaves no bracket or operator open.
bool engine_is_whole(const engine_entry *entry);

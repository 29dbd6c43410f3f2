// The prompt's input: a terminal, with editing, history and completion; or else plain lines.
#pragma once

#include "library/libamno.h"

typedef struct engine_terminal engine_terminal;

// `commands` has a line for each, as the session's names do.
engine_terminal *engine_terminal_open(const libamno_session *session, const char *commands);
void engine_terminal_close(engine_terminal *terminal);
bool engine_is_interactive(const engine_terminal *terminal);

// With its line feed. NULL at the end, or if a signal comes. `length` counts any zero bytes too.
const char *engine_read_line(engine_terminal *terminal, bool continues, size_t *length);
void engine_remember_entry(engine_terminal *terminal, const char *text);

// How many rows of output may come before the user is asked, as is the next. UINT64_MAX if there is nobody to ask.
uint64_t engine_rows_in_a_page(const engine_terminal *terminal);
// Zero if the user wants no more.
uint64_t engine_ask_for_more(const engine_terminal *terminal);
uint64_t engine_rows_taken_by(const char *text, size_t length);

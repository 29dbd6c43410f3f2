// Dealing with other programs: words for a shell, and text for a program's standard input.
#pragma once

#include "netfmt/bytes.h"

// Appends the text as one word that bash reads back unchanged. It is always on one line, and valid UTF-8.
void engine_put_shell_word(netfmt_buffer *out, const char *text);

// Runs a program from PATH, with no shell, gives it `input`, and waits for it. It shares our standard output and
// error. `arguments` ends with NULL. False, with a message in `error`, unless the program ends with status 0.
bool engine_run_with_input(const char *const *arguments, netfmt_bytes input, netfmt_buffer *error);

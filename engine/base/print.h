// Standard output and error, for the commands that run no search.
#pragma once

#include "netfmt/bytes.h"

// Writes to standard output and flushes it. A failure appends a message to `error`, unless a pipe's reader has gone.
bool engine_print(netfmt_bytes text, netfmt_buffer *error);

// Writes `amno: severity: message` to standard error, unless the message is empty.
void engine_say(const char *severity, const netfmt_buffer *message);

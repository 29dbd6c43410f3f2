// Failing with a message, and writing a finished text, each in one call.
#pragma once

#include "engine/base/status.h"
#include "netfmt/bytes.h"

// Prints `amno: error: ` and a line, and returns `status`.
__attribute__((format(printf, 2, 3))) engine_status engine_fail(engine_status status, const char *format, ...);
// The same for a message in a buffer, which it frees.
engine_status engine_fail_with(engine_status status, netfmt_buffer *message);

// To standard error, and to standard output. Both free the text. A closed pipe is no failure: the reader has what it
// wanted.
void engine_report(netfmt_buffer *text);
engine_status engine_output(netfmt_buffer *text);

// Errors and warnings. One place gets one message, however many instances pass through it.
#pragma once

#include "netfmt/flogol/compiler.h"

#define FLOGOL_FORMAT __attribute__((format(printf, 3, 4)))

// An error is followed by the chain of instances that led to it.
FLOGOL_FORMAT void flogol_error(flogol_compiler *compiler, netfmt_position position, const char *format, ...);
FLOGOL_FORMAT void flogol_warning(flogol_compiler *compiler, netfmt_position position, const char *format, ...);
// Adds to the last error or warning.
FLOGOL_FORMAT void flogol_note(flogol_compiler *compiler, netfmt_position position, const char *format, ...);

// Takes over diagnostics about another file, and frees them. They are listed as if they were at `position`.
void flogol_adopt_diagnostics(flogol_compiler *compiler, netfmt_position position, netfmt_buffer *text, bool is_error);

// Whether a message would be shown, and so is worth the search for a hint.
bool flogol_would_show_error(const flogol_compiler *compiler, netfmt_position position);
bool flogol_would_show_warning(const flogol_compiler *compiler);

// Counts against FLOGOL_EXPANSION_LIMIT or FLOGOL_CONNECTION_LIMIT, and halts the compiler past it.
void flogol_spend_expansion(flogol_compiler *compiler, netfmt_position position, uint64_t amount);
void flogol_spend_connections(flogol_compiler *compiler, netfmt_position position, uint64_t amount);

// Appends every message, in the order of the source.
void flogol_put_reports(flogol_compiler *compiler, netfmt_buffer *out);

static inline const char *flogol_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

// Users' text on its way in: from a file's bytes to UTF-8 in NFC.
#pragma once

#include "netfmt/grammar.h"

// A row takes two bytes at least, so a table from one file has fewer than the 2^30 rows that the machine can number.
enum { NETFMT_FILE_BYTES_LIMIT = 2000000000 };

// Appends a file of text; a long run of zero bytes may end the reading early. False, with errno set, on failure.
bool netfmt_read_file(const char *path, netfmt_buffer *contents);
// Words for that errno.
const char *netfmt_read_failure(int error);

// Rewrites `text` from `encoding` (NULL for UTF-8) as UTF-8 in NFC, without a leading byte order mark.
// If it is not text in that encoding, appends an error about the file `name` and gives false.
bool netfmt_decode_text(netfmt_buffer *text, const char *encoding, const char *name, netfmt_buffer *diagnostics);

// Takes one character off the front. -1, taking nothing, if the text is empty or does not begin with UTF-8.
int32_t netfmt_take_character(netfmt_bytes *text);

// The length of the longest beginning of `bytes` that is UTF-8.
size_t netfmt_utf8_prefix(netfmt_bytes bytes);

// Where the line that holds `at` stops: at its line end, or at `end`.
static inline const uint8_t *netfmt_line_stop(const uint8_t *at, const uint8_t *end) {
    while (at < end && *at != '\n' && *at != '\r') at++;
    return at;
}

// Steps over the LF, CR or CR LF at `stop`, unless that is `end`.
static inline const uint8_t *netfmt_next_line(const uint8_t *stop, const uint8_t *end) {
    if (stop == end) return end;
    return stop + (stop[0] == '\r' && stop + 1 < end && stop[1] == '\n' ? 2 : 1);
}

static inline bool netfmt_starts_character(uint8_t byte) {
    return (byte & 0xC0) != 0x80;
}

uint32_t netfmt_count_characters(const uint8_t *from, const uint8_t *to);

// Spaces of every script, tabs, line ends and U+FEFF.
bool netfmt_is_blank(int32_t character);

// Appends UTF-8 text with its letter case folded away.
void netfmt_put_folded(netfmt_buffer *out, netfmt_bytes text);

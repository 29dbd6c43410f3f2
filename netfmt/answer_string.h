// Strings in the formats that answers print in. Each call gives false, with nothing appended, unless it gets UTF-8.
#pragma once

#include "netfmt/bytes.h"

// Takes one character off the front. -1, taking nothing, if the text is empty or does not begin with UTF-8.
int32_t netfmt_take_character(netfmt_bytes *text);

bool netfmt_put_json_string(netfmt_buffer *out, netfmt_bytes string);
// Always in quotes, and with an apostrophe in front if a spreadsheet would take it for a formula.
bool netfmt_put_csv_string(netfmt_buffer *out, netfmt_bytes string);
// The text in quotes, its own quotes doubled. It need not be UTF-8.
void netfmt_put_csv_quoted(netfmt_buffer *out, const char *prefix, netfmt_bytes text);

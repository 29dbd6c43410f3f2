// Strings in the formats that answers print in. Each call gives false, with nothing appended, unless it gets UTF-8.
#pragma once

#include "netfmt/bytes.h"

// As S-FLOGOL writes it, with its quotes.
bool netfmt_put_quoted(netfmt_buffer *out, netfmt_bytes string);
bool netfmt_put_json_string(netfmt_buffer *out, netfmt_bytes string);
// Always in quotes, and with an apostrophe in front if a spreadsheet would take it for a formula.
bool netfmt_put_csv_string(netfmt_buffer *out, netfmt_bytes string);
// The text in quotes, its own quotes doubled. It need not be UTF-8.
void netfmt_put_csv_quoted(netfmt_buffer *out, const char *prefix, netfmt_bytes text);

// Reads the wanted fields of a JSON Lines file as literals; docs/tables.md has the rules.
#pragma once

#include "netfmt/csv/table.h"

// As netfmt_read_table. With true, `diagnostics` may have got warnings.
bool netfmt_read_json_lines(const netfmt_source *file, const netfmt_table_format *format, netfmt_pool *pool,
                            netfmt_table *table, netfmt_buffer *diagnostics);

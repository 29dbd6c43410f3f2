// Reads a table from a file of any kind, and numbers its rows.
#pragma once

#include "netfmt/csv/table.h"

// As netfmt_read_table. With true, `diagnostics` may have got warnings.
bool netfmt_read_input(const netfmt_source *file, const netfmt_table_format *format, netfmt_pool *pool,
                       netfmt_table *table, netfmt_buffer *diagnostics);

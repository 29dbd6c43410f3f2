// Reads the wanted columns of a CSV file as literals.
#pragma once

#include "netfmt/literals.h"

// Either every column of a table has a name, or none has.
typedef struct {
    netfmt_bytes name; // in UTF-8; `data` is NULL for a column that goes by its number
    uint32_t number;   // from 1
} netfmt_column;

// `file` is text as netfmt_decode_text leaves it. Appends a cell for each column to `cells`, row after row, and
// errors and warnings to `diagnostics`. False after an error.
bool netfmt_read_table(const netfmt_source *file, const netfmt_column *columns, uint32_t column_count,
                       netfmt_pool *pool, netfmt_cells *cells, netfmt_buffer *diagnostics);

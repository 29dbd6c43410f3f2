#include "netfmt/grammar.h"

#include <stdlib.h>

void netfmt_grammar_free(netfmt_grammar *grammar) {
    if (!grammar) return;
    free(grammar->sources.items);
    free(grammar->constructors.items);
    free(grammar->constants.items);
    free(grammar->relations.items);
    netfmt_arena_free(&grammar->arena);
    free(grammar);
}

uint32_t netfmt_line_of_row(const netfmt_table_origin *origin, uint32_t row) {
    uint32_t low = 0;
    for (uint32_t high = origin->run_count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(origin->runs[middle].row <= row ? &low : &high) = middle;
    }
    return origin->run_count ? origin->runs[low].line + (row - origin->runs[low].row) : 0;
}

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

const char *netfmt_standard_file_of(const netfmt_grammar *grammar, netfmt_position position) {
    static const char folder[] = NETFMT_STANDARD_FOLDER "/";
    const char *name = position.source < grammar->sources.count ? grammar->sources.items[position.source].name : "";
    return strncmp(name, folder, strlen(folder)) == 0 ? name + strlen(folder) : NULL;
}

static int compare_constructors(const void *left, const void *right) {
    const netfmt_constructor *a = *(const netfmt_constructor *const *)left,
                             *b = *(const netfmt_constructor *const *)right;
    if (a->inputs != b->inputs) return a->inputs < b->inputs ? -1 : 1;
    return strcmp(a->name, b->name);
}

void netfmt_rank_constructors(const netfmt_constructor *constructors, size_t count, uint32_t *ranks) {
    const netfmt_constructor **sorted = netfmt_allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) sorted[i] = &constructors[i];
    qsort(sorted, count, sizeof *sorted, compare_constructors);
    for (uint32_t i = 0; i < count; i++) ranks[sorted[i] - constructors] = i;
    free(sorted);
}

#include "netfmt/grammar.h"

#include <stdlib.h>

const netfmt_system_relation netfmt_system_relations[NETFMT_SYSTEM_COUNT] = {
#define X(name, spelling, inputs, outputs) {spelling, inputs, outputs},
    NETFMT_SYSTEM_RELATIONS(X)
#undef X
};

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
    netfmt_line_run run = {0};
    for (uint32_t i = 0; i < origin->run_count && origin->runs[i].row <= row; i++) run = origin->runs[i];
    return run.line + (row - run.row);
}

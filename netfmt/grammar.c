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

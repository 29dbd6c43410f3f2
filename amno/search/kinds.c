#include "amno/search/kinds.h"

#include "amno/builtin/repeats.h"
#include "amno/term/trace.h"

static const amno_search_kind *const kinds[] = {
    [NETFMT_NOT] = &amno_not_search,         [NETFMT_SET] = &amno_set_search,          [NETFMT_BAG] = &amno_bag_search,
    [NETFMT_CLOSURE] = &amno_closure_search, [NETFMT_DISTANCE] = &amno_closure_search, [NETFMT_ANY] = &amno_any_search,
};

const amno_search_kind *amno_kind_of_search(const amno_machine *machine, amno_value goal) {
    if (amno_goal_operation(goal) == AMNO_RESUME_VISITED_SET) return &amno_closure_search;
    const netfmt_relation *source = amno_relation_of(machine, goal)->source;
    const amno_search_kind *kind = source && source->kind < sizeof kinds / sizeof *kinds ? kinds[source->kind] : NULL;
    return kind == &amno_closure_search ? NULL : kind;
}

void amno_begin_inner_search(amno_machine *machine, amno_value goal) {
    if (machine->program->options.trace) amno_trace_find_elm(machine, goal);
    const netfmt_relation *source = amno_relation_of(machine, goal)->source;
    const amno_search_kind *kind = source ? kinds[source->kind] : &amno_closure_search;
    const bool may_repeat = kind == &amno_not_search || kind == &amno_set_search || kind == &amno_bag_search;
    if (may_repeat && amno_recall_search(machine, goal)) return;
    kind->begin(machine, kind, goal);
}

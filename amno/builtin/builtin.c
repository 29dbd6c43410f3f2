#include "amno/builtin/builtin.h"

#include "amno/term/heap.h"
#include "amno/term/map.h"
#include "amno/term/number.h"
#include "amno/term/trace.h"
#include "netfmt/date.h"

static amno_builtin *const functions[NETFMT_SYSTEM_COUNT] = {
#define X(name, spelling, inputs, outputs, function, ...) amno_builtin_##function,
    NETFMT_SYSTEM_RELATIONS(X)
#undef X
};

static bool is_date(amno_value bound) {
    netfmt_date date;
    return amno_is_string(bound) && netfmt_read_iso_date(amno_text_of(bound), &date);
}

static inline bool is_of_kind(const amno_program *program, amno_value bound, netfmt_kind kind) {
    switch (kind) {
    case NETFMT_KIND_NUMBER: return amno_is_number(bound);
    case NETFMT_KIND_INTEGER: return amno_is_integer(bound);
    case NETFMT_KIND_STRING: return amno_is_string(bound);
    case NETFMT_KIND_DATE: return is_date(bound);
    case NETFMT_KIND_ORDERED: return amno_is_number(bound) || amno_is_string(bound);
    case NETFMT_KIND_LIST: return bound == AMNO_NIL || amno_is_list(bound);
    case NETFMT_KIND_MAP: return amno_is_map(program, bound);
    case NETFMT_KIND_BOUND:
    case NETFMT_KIND_PARTIAL:
    case NETFMT_KIND_KNOWN: break;
    }
    return true;
}

bool amno_is_of_kind(const amno_program *program, amno_value bound, netfmt_kind kind) {
    return is_of_kind(program, bound, kind);
}

uint32_t amno_find_wrong_kind(const amno_program *program, netfmt_system relation, const amno_value *inputs) {
    const netfmt_system_relation *row = &netfmt_system_relations[relation];
    for (uint32_t i = 0; i < row->inputs; i++) {
        // Nearly all inputs are numbers where numbers belong.
        const bool is_plain_number = amno_is_small(inputs[i]) || amno_is_decimal(inputs[i]);
        if (row->kinds[i] == NETFMT_KIND_NUMBER && is_plain_number) continue;
        if (row->kinds[i] == NETFMT_KIND_KNOWN) continue;
        if (!is_of_kind(program, inputs[i], (netfmt_kind)row->kinds[i]) && !amno_is_point(inputs[i])) return i;
    }
    // Of a number and a string, the string is the likelier slip.
    if (row->kinds[0] == NETFMT_KIND_ORDERED && amno_is_string(inputs[0]) != amno_is_string(inputs[1]))
        return amno_is_string(inputs[1]);
    return NETFMT_NONE;
}

amno_outcome amno_compute(amno_machine *machine, netfmt_system relation, const amno_value *inputs, amno_value *result) {
    if (amno_find_wrong_kind(machine->program, relation, inputs) != NETFMT_NONE) return AMNO_WRONG_KIND;
    return functions[relation](machine, inputs, result);
}

amno_outcome amno_complain(amno_machine *machine, const char *before, amno_value value, const char *after) {
    // Only a step's first error is raised.
    if (machine->roots[AMNO_ROOT_MISTYPED] != AMNO_NIL) return AMNO_COMPLAINS;
    netfmt_buffer *text = &machine->scratch.complaint;
    text->count = 0;
    netfmt_put_text(text, before);
    amno_put_term(machine->program, NULL, value, text);
    netfmt_put_text(text, after);
    machine->scratch.complaint_key = amno_key_of(value);
    return AMNO_COMPLAINS;
}

bool amno_collect_for_builtin(amno_machine *machine, size_t cells, size_t bytes) {
    enum { UNCHECKED_BYTES = 1 << 16 };
    bytes += cells * sizeof(amno_value);
    if (bytes > UNCHECKED_BYTES && !amno_make_affordable(machine, bytes)) return false;
    if (cells) amno_reserve(machine, cells);
    return true;
}

void amno_refuse_result(amno_machine *machine, amno_value position) {
    machine->out_of_memory = true;
    machine->memory_culprit = position;
    amno_interrupt(machine);
}

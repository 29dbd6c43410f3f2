#include "amno/builtin/builtin.h"

#include "amno/term/number.h"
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

bool amno_is_of_kind(amno_value bound, netfmt_kind kind) {
    switch (kind) {
    case NETFMT_KIND_NUMBER: return amno_is_number(bound);
    case NETFMT_KIND_INTEGER: return amno_is_integer(bound);
    case NETFMT_KIND_STRING: return amno_is_string(bound);
    case NETFMT_KIND_DATE: return is_date(bound);
    case NETFMT_KIND_ORDERED: return amno_is_number(bound) || amno_is_string(bound);
    case NETFMT_KIND_LIST: return bound == AMNO_NIL || amno_is_list(bound);
    case NETFMT_KIND_BOUND:
    case NETFMT_KIND_KNOWN: break;
    }
    return true;
}

uint32_t amno_find_wrong_kind(netfmt_system relation, const amno_value *inputs) {
    const netfmt_system_relation *row = &netfmt_system_relations[relation];
    for (uint32_t i = 0; i < row->inputs; i++) {
        // Nearly all inputs are numbers where numbers belong.
        const bool is_plain_number = amno_is_small(inputs[i]) || amno_is_decimal(inputs[i]);
        if (row->kinds[i] == NETFMT_KIND_NUMBER && is_plain_number) continue;
        if (!amno_is_of_kind(inputs[i], (netfmt_kind)row->kinds[i])) return i;
    }
    // Of a number and a string, the string is the likelier slip.
    if (row->kinds[0] == NETFMT_KIND_ORDERED && amno_is_string(inputs[0]) != amno_is_string(inputs[1]))
        return amno_is_string(inputs[1]);
    return NETFMT_NONE;
}

amno_outcome amno_compute(amno_machine *machine, netfmt_system relation, const amno_value *inputs, amno_value *result) {
    if (amno_find_wrong_kind(relation, inputs) != NETFMT_NONE) return AMNO_WRONG_KIND;
    return functions[relation](machine, inputs, result);
}

void amno_refuse_result(amno_machine *machine, amno_value position) {
    machine->out_of_memory = true;
    machine->memory_culprit = position;
    amno_interrupt(machine);
}

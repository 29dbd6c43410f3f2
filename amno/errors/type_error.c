#include "amno/errors/type_error.h"

#include "amno/codec/element.h"
#include "amno/errors/blame.h"
#include "amno/errors/probe.h"
#include "amno/operations/normalize.h"

#include <stdlib.h>

// Another such error could then change nothing, and need not be probed.
static bool is_raised(const amno_machine *machine, amno_value position) {
    if (machine->searches.stack.count) return amno_is_type_error(amno_innermost(&machine->searches)->undecided);
    return amno_hash_get(&machine->events.warned, position | AMNO_UNDECIDED);
}

static bool must_raise(amno_machine *machine, amno_value position) {
    const bool must = !is_raised(machine, position) && !amno_is_rejected(machine, position);
    machine->next = AMNO_FAIL;
    return must;
}

static void raise_error(amno_machine *machine, amno_value position) {
    amno_evidence *evidence = amno_address(amno_hash_get(&machine->type_errors.newest, position), 0);
    if (evidence) amno_add_callers(machine, evidence);
    if (machine->searches.stack.count) {
        amno_innermost(&machine->searches)->undecided = position | AMNO_TYPE_ERROR;
        return;
    }
    *amno_hash_slot(&machine->events.warned, position | AMNO_UNDECIDED) = true;
    netfmt_buffer message = {0};
    const amno_value shown = amno_put_type_error(machine->program, position, evidence, &message);
    *amno_notify(machine, AMNO_UNDECIDED, shown) = message;
}

static void keep_evidence(amno_machine *machine, amno_value position, amno_evidence *evidence) {
    uint64_t *newest = amno_hash_slot(&machine->type_errors.newest, position);
    amno_free_evidence(amno_address(*newest, 0));
    *newest = amno_tagged(evidence, 0);
}

void amno_settle_mistyped(amno_machine *machine, bool (*puts_off)(amno_machine *machine)) {
    const amno_value *goal = &machine->roots[AMNO_ROOT_MISTYPED];
    const amno_value position = amno_goal_position(*goal);
    if (machine->next == AMNO_PROCEED && !amno_normalize(machine)) machine->next = AMNO_FAIL;
    machine->type_errors.missed = NULL;
    if (machine->next == AMNO_PROCEED && must_raise(machine, position) && !puts_off(machine)) {
        keep_evidence(machine, position, amno_gather_evidence(machine, *goal));
        raise_error(machine, position);
    }
    machine->roots[AMNO_ROOT_MISTYPED] = AMNO_NIL;
}

void amno_raise_again(amno_machine *machine, amno_value cause) {
    const amno_value position = cause & ~(amno_value)AMNO_TYPE_ERROR;
    if (!amno_is_probing(machine) && must_raise(machine, position)) raise_error(machine, position);
}

bool amno_is_undecided_in_vain(amno_machine *machine, amno_value position) {
    const bool is_known = machine->searches.stack.count
                              ? amno_innermost(&machine->searches)->undecided != AMNO_ABSENT
                              : amno_hash_get(&machine->events.warned, position | AMNO_UNDECIDED);
    return !is_known && amno_is_rejected(machine, position);
}

typedef enum { DECIDED, UNDECIDED, MISTYPED, MISTYPED_WITH_EVIDENCE, CAUSE_KIND_COUNT } cause_kind;

void amno_put_cause(const amno_machine *machine, amno_value cause, netfmt_buffer *out) {
    if (cause == AMNO_ABSENT) {
        netfmt_put_unsigned(out, DECIDED);
        return;
    }
    const amno_value position = cause & ~(amno_value)AMNO_TYPE_ERROR;
    const amno_evidence *evidence = amno_address(amno_hash_get(&machine->type_errors.newest, position), 0);
    netfmt_put_unsigned(out, cause == position ? UNDECIDED : evidence ? MISTYPED_WITH_EVIDENCE : MISTYPED);
    amno_put_packed_position(out, position);
    if (cause != position && evidence) amno_put_evidence(evidence, out);
}

amno_value amno_get_cause(amno_machine *machine, netfmt_reader *reader) {
    const cause_kind kind = (cause_kind)netfmt_get_below(reader, CAUSE_KIND_COUNT);
    if (kind == DECIDED) return AMNO_ABSENT;
    const amno_value position = amno_get_packed_position(machine->program, reader);
    if (kind == MISTYPED_WITH_EVIDENCE) keep_evidence(machine, position, amno_get_evidence(machine->program, reader));
    return kind == UNDECIDED ? position : position | AMNO_TYPE_ERROR;
}

void amno_free_type_errors(amno_machine *machine) {
    amno_type_errors *errors = &machine->type_errors;
    for (size_t i = 0; i < errors->newest.capacity; i++)
        amno_free_evidence(amno_address(errors->newest.entries[i].value, 0));
    amno_hash_clear(&errors->newest);
    amno_hash_clear(&errors->tiring);
    amno_machine_free(errors->probe);
}

// The rule that orders the elements of a net, as docs/language.md gives it. The stepper asks it about values, and the
// compiler about what it knows of them, so an answer may be "perhaps".
#pragma once

#include "amno/core/program.h"

typedef enum { AMNO_NEVER, AMNO_PERHAPS, AMNO_SURELY } amno_certainty;

// Questions about the points of one call.
typedef struct {
    amno_certainty (*is_bound)(void *call, uint32_t place);
    amno_certainty (*are_known)(void *call, uint32_t count); // the first `count` of them
    void *call;
} amno_inquiry;

// Whether a call of this relation may go before those written ahead of it.
static inline bool amno_may_be_test(const amno_relation *relation) {
    return !relation->recursive;
}

// Whether only some calls of this relation are sure to have something to go on.
static inline bool amno_may_guess(const amno_relation *relation) {
    return relation->recursive &&
           (relation->kind == AMNO_RULES || (relation->remembered && !netfmt_awaits_inputs(relation->source)));
}

// For such a relation: whether a point that it inspects is bound, or else the call runs forwards.
static inline amno_certainty amno_avoids_guess(const amno_relation *relation, amno_inquiry inquiry) {
    amno_certainty best = AMNO_NEVER;
    for (uint32_t i = 0; i < relation->count; i++) {
        const amno_certainty bound = relation->inspects[i] ? inquiry.is_bound(inquiry.call, i) : AMNO_NEVER;
        if (bound == AMNO_SURELY) return AMNO_SURELY;
        if (bound > best) best = bound;
    }
    const amno_certainty forwards = relation->inputs     ? inquiry.are_known(inquiry.call, relation->inputs)
                                    : relation->on_cycle ? AMNO_NEVER
                                                         : AMNO_SURELY;
    return forwards > best ? forwards : best;
}

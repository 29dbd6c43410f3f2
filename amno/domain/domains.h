// Reading and narrowing domains, for the propagators. A function that narrows returns false if no member would be left.
#pragma once

#include "amno/core/value.h"
#include "amno/domain/solver.h"

static inline void amno_enqueue(amno_queue *queue, uint32_t item) {
    queue->items[queue->tail++ & queue->mask] = item;
}

static inline uint32_t amno_dequeue(amno_queue *queue) {
    return queue->items[queue->head++ & queue->mask];
}

static inline bool amno_is_fixed(const amno_domain *domain) {
    return domain->min == domain->max;
}

static inline bool amno_contains(const amno_domain *domain, int64_t value) {
    if (value < domain->min || value > domain->max) return false;
    const uint64_t bit = (uint64_t)(value - domain->base);
    return !domain->bits || (domain->bits[bit / 64] >> bit % 64 & 1);
}

// The least member from this value on, which is within the bounds.
static inline int64_t amno_member_from(const amno_domain *domain, int64_t value) {
    if (!domain->bits) return value;
    for (uint64_t bit = (uint64_t)(value - domain->base);; bit = (bit | 63) + 1) {
        const uint64_t word = domain->bits[bit / 64] >> bit % 64;
        if (word) return domain->base + (int64_t)bit + __builtin_ctzll(word);
    }
}

static inline int64_t amno_member_up_to(const amno_domain *domain, int64_t value) {
    if (!domain->bits) return value;
    for (uint64_t bit = (uint64_t)(value - domain->base);; bit = (bit & ~UINT64_C(63)) - 1) {
        const uint64_t word = domain->bits[bit / 64] << (63 - bit % 64);
        if (word) return domain->base + (int64_t)bit - __builtin_clzll(word);
    }
}

// A bit for each member among the 64 values from `from` on, which is within the bounds.
static inline uint64_t amno_members_from(const amno_domain *domain, int64_t from) {
    const uint64_t inside = domain->max - from < 63 ? (UINT64_C(2) << (domain->max - from)) - 1 : UINT64_MAX;
    if (!domain->bits) return inside;
    const uint64_t bit = (uint64_t)(from - domain->base), *word = domain->bits + bit / 64;
    return inside & (word[0] >> bit % 64 | word[1] << 1 << (63 - bit % 64));
}

static inline void amno_note_event(amno_solver *solver, amno_domain *domain, uint32_t event) {
    if (!domain->events) amno_enqueue(&solver->changed, (uint32_t)(domain - solver->domains));
    domain->events |= event;
}

static inline void amno_trail_bounds(amno_solver *solver, amno_domain *domain) {
    if (domain->stamp == solver->stamp) return;
    domain->stamp = solver->stamp;
    NETFMT_PUSH(solver->old_bounds, (amno_old_bounds){domain, domain->min, domain->max});
}

static inline bool amno_raise_min(amno_solver *solver, amno_domain *domain, int64_t min) {
    if (min <= domain->min) return true;
    if (min > domain->max) return false;
    amno_trail_bounds(solver, domain);
    domain->min = amno_member_from(domain, min);
    domain->chain = 0;
    amno_note_event(solver, domain, amno_is_fixed(domain) ? AMNO_MIN_ROSE | AMNO_FIXED : AMNO_MIN_ROSE);
    return true;
}

static inline bool amno_lower_max(amno_solver *solver, amno_domain *domain, int64_t max) {
    if (max >= domain->max) return true;
    if (max < domain->min) return false;
    amno_trail_bounds(solver, domain);
    domain->max = amno_member_up_to(domain, max);
    amno_note_event(solver, domain, amno_is_fixed(domain) ? AMNO_MAX_FELL | AMNO_FIXED : AMNO_MAX_FELL);
    return true;
}

static inline bool amno_narrow(amno_solver *solver, amno_domain *domain, int64_t min, int64_t max) {
    return amno_raise_min(solver, domain, min) && amno_lower_max(solver, domain, max);
}

// A domain with no bits keeps a value between its bounds, so whatever removes one must look again when it is fixed.
static inline bool amno_remove(amno_solver *solver, amno_domain *domain, int64_t value) {
    if (!amno_contains(domain, value)) return true;
    if (value == domain->min) return amno_raise_min(solver, domain, value + 1);
    if (value == domain->max) return amno_lower_max(solver, domain, value - 1);
    if (!domain->bits) return true;
    const uint64_t bit = (uint64_t)(value - domain->base);
    uint64_t *word = &domain->bits[bit / 64];
    NETFMT_PUSH(solver->old_words, (amno_old_word){word, *word});
    *word &= ~(UINT64_C(1) << bit % 64);
    amno_note_event(solver, domain, AMNO_HOLE_MADE);
    return true;
}

static inline amno_domain *amno_domain_at(const amno_solver *solver, const amno_propagator *propagator,
                                          uint32_t place) {
    return &solver->domains[propagator->summands[place].variable];
}

static inline int64_t *amno_solver_scratch(amno_solver *solver, size_t count) {
    NETFMT_RESERVE(solver->scratch, count + 1);
    return solver->scratch.items;
}

// Each propagator fails at the latest when its variables are all fixed and break its constraint.
bool amno_propagate_product(amno_solver *solver, const amno_propagator *propagator);
bool amno_propagate_quotient(amno_solver *solver, const amno_propagator *propagator);
bool amno_propagate_maximum(amno_solver *solver, const amno_propagator *propagator);
bool amno_propagate_element(amno_solver *solver, const amno_propagator *propagator);
bool amno_propagate_cumulative(amno_solver *solver, const amno_propagator *propagator);
// These two only add to what other constraints say.
bool amno_propagate_disjoint(amno_solver *solver, const amno_propagator *propagator);
bool amno_propagate_distinct(amno_solver *solver, amno_propagator *propagator);

// Adds an AMNO_DISTINCT for each of some cliques that cover the disequalities.
void amno_find_cliques(amno_solver *solver);
// Forgets what is queued.
void amno_clear_queues(amno_solver *solver);

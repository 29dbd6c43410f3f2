// The propagation loop, with the constraints that most of its time goes to: arcs and sums.
#include "amno/domain/domains.h"

// A node is given this many steps even when the fuel is spent, so that a search that is saved at every pause advances.
enum { STEPS_OF_GRACE = 1 << 18 };
enum { STEPS_FOR_A_PROPAGATOR = 4 };

static bool blame_arc(amno_solver *solver, amno_domain *domain, const amno_arc *arc) {
    domain->weight++;
    solver->domains[arc->other].weight++;
    solver->domains[arc->guard].weight++;
    return false;
}

static bool keep_apart(amno_solver *solver, amno_domain *domain) {
    const int64_t value = domain->min;
    for (const amno_arc *arc = domain->arcs[AMNO_APART], *end = domain->arcs[AMNO_APART + 1]; arc < end; arc++)
        if (!amno_remove(solver, &solver->domains[arc->other], value + arc->gap)) return blame_arc(solver, domain, arc);
    return true;
}

static bool push_later(amno_solver *solver, amno_domain *domain) {
    for (const amno_arc *arc = domain->arcs[AMNO_BEFORE], *end = domain->arcs[AMNO_BEFORE + 1]; arc < end; arc++) {
        amno_domain *other = &solver->domains[arc->other], *guard = &solver->domains[arc->guard];
        const int64_t min = domain->min + arc->gap;
        if (min <= other->min) continue;
        if (min > other->max) {
            if (!amno_remove(solver, guard, arc->when)) return blame_arc(solver, domain, arc);
        } else if (guard->min == arc->when && guard->max == arc->when) {
            amno_raise_min(solver, other, min);
            if (other->min == min) other->chain = domain->chain + 1;
            // Such a chain has gone round a cycle, and would go on until a domain is empty, however wide.
            if (other->chain > solver->model.variables.count) return blame_arc(solver, domain, arc);
        }
    }
    return true;
}

static bool push_earlier(amno_solver *solver, amno_domain *domain) {
    for (const amno_arc *arc = domain->arcs[AMNO_AFTER], *end = domain->arcs[AMNO_AFTER + 1]; arc < end; arc++) {
        amno_domain *other = &solver->domains[arc->other], *guard = &solver->domains[arc->guard];
        const int64_t max = domain->max - arc->gap;
        if (max >= other->max) continue;
        if (max < other->min) {
            if (!amno_remove(solver, guard, arc->when)) return blame_arc(solver, domain, arc);
        } else if (guard->min == arc->when && guard->max == arc->when) {
            amno_lower_max(solver, other, max);
        }
    }
    return true;
}

static bool pass_on(amno_solver *solver, amno_domain *domain) {
    const uint32_t events = domain->events;
    domain->events = 0;
    for (const amno_watcher *watcher = domain->watchers; watcher < domain->last_watcher; watcher++) {
        amno_propagator *propagator = &solver->propagators.items[watcher->propagator];
        if (!(watcher->events & events) || propagator->is_queued) continue;
        propagator->is_queued = true;
        amno_enqueue(propagator->kind > AMNO_ELEMENT ? &solver->costly : &solver->cheap, watcher->propagator);
    }
    const ptrdiff_t arcs =
        domain->arcs[AMNO_ARC_KIND_COUNT] - domain->arcs[events & AMNO_FIXED ? AMNO_APART : AMNO_BEFORE];
    solver->counts.propagations += arcs > 0;
    solver->counts.steps += 1 + (uint64_t)(arcs + (domain->last_watcher - domain->watchers)) / 2;
    return (!(events & AMNO_FIXED) || keep_apart(solver, domain)) &&
           (!(events & AMNO_MIN_ROSE) || push_later(solver, domain)) &&
           (!(events & AMNO_MAX_FELL) || push_earlier(solver, domain));
}

static bool propagate_unequal(amno_solver *solver, const amno_propagator *sum, amno_domain *guard) {
    const amno_summand *open = NULL;
    int64_t total = sum->constant;
    for (const amno_summand *summand = sum->summands; summand < sum->summands + sum->count; summand++) {
        const amno_domain *domain = &solver->domains[summand->variable];
        if (amno_is_fixed(domain))
            total += summand->factor * domain->min;
        else if (open)
            return true;
        else
            open = summand;
    }
    if (!open) return total != 0 || amno_remove(solver, guard, sum->when);
    return !amno_is_fixed(guard) || total % open->factor != 0 ||
           amno_remove(solver, &solver->domains[open->variable], -total / open->factor);
}

static inline int64_t divided(int64_t slack, int64_t factor) {
    if (factor == 1) return slack;
    // Many processors divide 32 bits several times as fast as 64.
    return (slack | factor) >> 32 ? slack / factor : (uint32_t)slack / (uint32_t)factor;
}

static bool propagate_bounds(amno_solver *solver, const amno_propagator *sum, amno_domain *guard) {
    const amno_summand *const end = sum->summands + sum->count;
    int64_t least = sum->constant, greatest = sum->constant, widest = 0;
    for (const amno_summand *summand = sum->summands; summand < end; summand++) {
        const amno_domain *domain = &solver->domains[summand->variable];
        const int64_t a = summand->factor * domain->min, b = summand->factor * domain->max;
        const int64_t low = a < b ? a : b, high = a < b ? b : a;
        least += low;
        greatest += high;
        if (high - low > widest) widest = high - low;
    }
    // How far the sum may rise from its least, and fall from its greatest.
    const int64_t rise = -least, fall = sum->kind == AMNO_EQUAL ? greatest : INT64_MAX;
    if (rise < 0 || fall < 0) return amno_remove(solver, guard, sum->when);
    if (!amno_is_fixed(guard))
        return sum->kind != AMNO_EQUAL || sum->count != 1 ||
               amno_contains(amno_domain_at(solver, sum, 0), -sum->constant / sum->summands->factor) ||
               amno_remove(solver, guard, sum->when);
    if (widest <= rise && widest <= fall) return true;
    for (const amno_summand *summand = sum->summands; summand < end; summand++) {
        amno_domain *domain = &solver->domains[summand->variable];
        const bool rises = summand->factor > 0;
        const int64_t min = domain->min, max = domain->max, factor = rises ? summand->factor : -summand->factor;
        const int64_t span = factor * (max - min), up = rises ? rise : fall, down = rises ? fall : rise;
        if (span > up && !amno_lower_max(solver, domain, min + divided(up, factor))) return false;
        if (span > down && !amno_raise_min(solver, domain, max - divided(down, factor))) return false;
    }
    return true;
}

static bool run(amno_solver *solver, amno_propagator *propagator) {
    if (amno_is_linear(propagator->kind)) {
        amno_domain *guard = &solver->domains[propagator->guard];
        if (!amno_contains(guard, propagator->when)) return true;
        return propagator->kind == AMNO_UNEQUAL ? propagate_unequal(solver, propagator, guard)
                                                : propagate_bounds(solver, propagator, guard);
    }
    switch (propagator->kind) {
    case AMNO_PRODUCT: return amno_propagate_product(solver, propagator);
    case AMNO_QUOTIENT: return amno_propagate_quotient(solver, propagator);
    case AMNO_MAXIMUM: return amno_propagate_maximum(solver, propagator);
    case AMNO_ELEMENT: return amno_propagate_element(solver, propagator);
    case AMNO_DISJOINT: return amno_propagate_disjoint(solver, propagator);
    case AMNO_CUMULATIVE: return amno_propagate_cumulative(solver, propagator);
    default: return amno_propagate_distinct(solver, propagator);
    }
}

static bool run_next(amno_solver *solver, amno_queue *queue) {
    amno_propagator *propagator = &solver->propagators.items[amno_dequeue(queue)];
    propagator->is_queued = false;
    solver->counts.propagations++;
    solver->counts.steps += STEPS_FOR_A_PROPAGATOR + (propagator->kind == AMNO_DISTINCT ? 0 : propagator->count);
    if (run(solver, propagator)) return true;
    solver->domains[propagator->guard].weight++;
    for (uint32_t i = 0; i < propagator->count; i++) amno_domain_at(solver, propagator, i)->weight++;
    return false;
}

void amno_clear_queues(amno_solver *solver) {
    while (solver->changed.head != solver->changed.tail) solver->domains[amno_dequeue(&solver->changed)].events = 0;
    amno_queue *const queues[] = {&solver->cheap, &solver->costly};
    for (uint32_t i = 0; i < 2; i++)
        while (queues[i]->head != queues[i]->tail) solver->propagators.items[amno_dequeue(queues[i])].is_queued = false;
}

amno_progress amno_propagate(amno_solver *solver, uint64_t last_step) {
    const uint64_t grace = solver->counts.steps + STEPS_OF_GRACE + solver->fixed_bytes;
    if (last_step < grace) last_step = grace;
    for (bool holds = !solver->has_failed; holds;) {
        if (AMNO_UNLIKELY(solver->counts.steps > last_step)) return AMNO_SUSPENDED;
        if (solver->changed.head != solver->changed.tail)
            holds = pass_on(solver, &solver->domains[amno_dequeue(&solver->changed)]);
        else if (solver->cheap.head != solver->cheap.tail)
            holds = run_next(solver, &solver->cheap);
        else if (solver->costly.head != solver->costly.tail)
            holds = run_next(solver, &solver->costly);
        else
            return AMNO_STABLE;
    }
    solver->has_failed = true;
    solver->counts.failures++;
    return AMNO_EXHAUSTED;
}

// Labelling: which decision comes next, and the depth-first search over decisions.
#include "amno/domain/domains.h"

// A domain with more members is halved.
enum { MOST_TRIED_IN_TURN = 64 };
// After this many solutions with few failures between them, the search halves the objective rather than creep on.
enum { LONGEST_STREAK = 12, FEW_FAILURES = 32 };

static void push_level(amno_solver *solver, amno_decision decision, bool is_open) {
    NETFMT_PUSH(solver->levels, (amno_level){decision, is_open, solver->old_bounds.count, solver->old_words.count});
    amno_domain *domain = &solver->domains[decision.variable];
    solver->stamp++;
    solver->counts.nodes++;
    solver->has_failed = !(decision.is_above ? amno_raise_min(solver, domain, decision.value + 1)
                                             : amno_lower_max(solver, domain, decision.value));
}

static void retreat_to(amno_solver *solver, size_t depth) {
    if (depth == solver->levels.count) return;
    const amno_level *level = &solver->levels.items[depth];
    for (size_t i = solver->old_bounds.count; i-- > level->bounds;) {
        const amno_old_bounds *old = &solver->old_bounds.items[i];
        old->domain->min = old->min;
        old->domain->max = old->max;
        old->domain->chain = 0;
    }
    for (size_t i = solver->old_words.count; i-- > level->words;)
        *solver->old_words.items[i].word = solver->old_words.items[i].bits;
    solver->old_bounds.count = level->bounds;
    solver->old_words.count = level->words;
    solver->levels.count = depth;
    solver->stamp++;
    solver->has_failed = false;
    amno_clear_queues(solver);
}

// The bound only ever gets tighter, so whatever follows from it stays true.
static amno_progress settle(amno_solver *solver, uint64_t last_step) {
    amno_domain *objective = &solver->domains[solver->model.objective.variable];
    if (solver->model.objective.variable && !solver->has_failed)
        solver->has_failed = !(solver->maximizes ? amno_raise_min(solver, objective, solver->worst)
                                                 : amno_lower_max(solver, objective, solver->worst));
    return amno_propagate(solver, last_step);
}

static bool are_same(amno_decision a, amno_decision b) {
    return a.variable == b.variable && a.is_above == b.is_above && a.value == b.value;
}

amno_progress amno_follow(amno_solver *solver, const amno_decision *path, size_t count, uint64_t last_step) {
    size_t shared = 0;
    for (; shared < count && shared < solver->levels.count &&
           are_same(solver->levels.items[shared].decision, path[shared]);
         shared++)
        solver->levels.items[shared].is_open = false;
    retreat_to(solver, shared);
    solver->counts.steps += shared;
    for (;; shared++) {
        const amno_progress progress = shared < count ? amno_propagate(solver, last_step) : settle(solver, last_step);
        if (progress != AMNO_STABLE || shared == count) return progress;
        push_level(solver, path[shared], false);
    }
}

// Without an instruction for it, the compiler's own would be a call.
static inline uint64_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >> 56;
}

// The holes of a wide domain are not worth counting.
static inline int64_t size_of(const amno_domain *domain) {
    if (!domain->bits || domain->max - domain->min >= 256) return domain->max - domain->min + 1;
    uint64_t size = 0;
    for (int64_t from = domain->min; from <= domain->max; from += 64)
        size += count_bits(amno_members_from(domain, from));
    return (int64_t)size;
}

// An ordering's own domain is tiny, so it goes by those of the variables that it orders.
static double freedom_of(const amno_solver *solver, const amno_domain *selector) {
    double freedom = 1;
    if (selector->watchers == selector->last_watcher) return freedom;
    const amno_propagator *side = &solver->propagators.items[selector->watchers->propagator];
    for (uint32_t i = 0; i < side->count; i++)
        freedom += (double)(amno_domain_at(solver, side, i)->max - amno_domain_at(solver, side, i)->min);
    return freedom;
}

// Whether the last alternative leaves more slack than the first.
static bool prefers_last(const amno_solver *solver, const amno_domain *selector) {
    int64_t slacks[] = {INT64_MAX, INT64_MAX};
    for (const amno_watcher *watcher = selector->watchers; watcher < selector->last_watcher; watcher++) {
        const amno_propagator *side = &solver->propagators.items[watcher->propagator];
        if (side->kind != AMNO_AT_MOST || (side->when != selector->min && side->when != selector->max)) continue;
        int64_t slack = -side->constant;
        for (uint32_t i = 0; i < side->count; i++) {
            const amno_domain *domain = amno_domain_at(solver, side, i);
            slack -= side->summands[i].factor * (side->summands[i].factor > 0 ? domain->min : domain->max);
        }
        int64_t *least = &slacks[side->when == selector->max];
        if (slack < *least) *least = slack;
    }
    return slacks[1] > slacks[0];
}

static amno_decision split(const amno_solver *solver, uint32_t variable, bool high, bool halves) {
    const amno_domain *domain = &solver->domains[variable];
    const int64_t middle = domain->min + (domain->max - domain->min) / 2;
    return (amno_decision){variable, high, halves ? middle : high ? domain->max - 1 : domain->min};
}

// Within the first role that has a choice, the smallest domain for its weight. Variable 0 if all are fixed.
static amno_decision decide(amno_solver *solver) {
    const uint32_t objective = solver->model.objective.variable;
    if (solver->streak > LONGEST_STREAK && solver->counts.failures < solver->streak_ends_at &&
        !amno_is_fixed(&solver->domains[objective]))
        return split(solver, objective, solver->maximizes, true);
    uint32_t best = 0, at = 0, role = 0;
    double best_size = 1, best_weight = 0;
    for (; role < AMNO_ROLE_COUNT && !best; role++)
        for (; at < solver->role_ends[role]; at++) {
            const amno_domain *domain = &solver->domains[solver->order[at]];
            if (amno_is_fixed(domain)) continue;
            const double size = role == AMNO_ORDERING ? freedom_of(solver, domain) : (double)size_of(domain);
            const double weight = (double)(int64_t)domain->weight;
            if (size * best_weight < best_size * weight)
                best = solver->order[at], best_size = size, best_weight = weight;
        }
    solver->counts.steps += 8 + at;
    const amno_domain *domain = &solver->domains[best];
    if (role - 1 == AMNO_ORDERING) return split(solver, best, prefers_last(solver, domain), false);
    return split(solver, best, domain->prefers_high, best_size > MOST_TRIED_IN_TURN);
}

static void note_solution(amno_solver *solver) {
    solver->streak = solver->counts.failures < solver->streak_ends_at ? solver->streak + 1 : 0;
    solver->streak_ends_at = solver->counts.failures + 2 * solver->levels.count + FEW_FAILURES;
}

// Takes the opposite of the newest open decision. False if there is none.
static bool backtrack(amno_solver *solver, size_t floor) {
    size_t depth = solver->levels.count;
    while (depth > floor && !solver->levels.items[depth - 1].is_open) depth--;
    if (depth == floor) return false;
    const amno_decision opposite = amno_opposite(solver->levels.items[depth - 1].decision);
    retreat_to(solver, depth - 1);
    push_level(solver, opposite, false);
    return true;
}

amno_progress amno_label(amno_solver *solver, amno_search_limits limits) {
    const size_t floor = solver->levels.count;
    for (;;) {
        const amno_progress progress = settle(solver, limits.last_step);
        if (progress == AMNO_SUSPENDED) return progress;
        amno_decision decision = {0};
        if (progress == AMNO_STABLE) {
            if (limits.must_stop && limits.must_stop(limits.context)) return progress;
            decision = decide(solver);
            if (!decision.variable && !limits.only_counts) {
                note_solution(solver);
                return AMNO_SOLVED;
            }
            solver->counts.solutions += !decision.variable;
        }
        if (decision.variable)
            push_level(solver, decision, true);
        else if (!backtrack(solver, floor))
            return AMNO_EXHAUSTED;
        if (solver->counts.steps > limits.last_step) return AMNO_SUSPENDED;
    }
}

void amno_close_unexported(amno_solver *solver) {
    size_t changes = solver->old_bounds.count;
    while (changes && !solver->old_bounds.items[changes - 1].domain->is_exported) changes--;
    for (size_t depth = solver->levels.count; depth && solver->levels.items[depth - 1].bounds >= changes; depth--)
        solver->levels.items[depth - 1].is_open = false;
}

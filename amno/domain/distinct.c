// Variables that all differ. Distinct leaves an edge between each two items, and a colouring leaves edges of its own,
// so the cliques are found among the edges. The edges alone are enough to be right; a clique prunes sooner.
#include "amno/domain/domains.h"

#include <stdlib.h>

enum { SMALLEST_CLIQUE = 3 };

// A run costs a credit, and earns some if it prunes or fails. One with none left rests for some calls.
enum { CREDIT_FOR_PRUNING = 2, CREDIT_FOR_FAILING = 16, MOST_CREDIT = 256, FIRST_CREDIT = 32, CALLS_OF_REST = 64 };

typedef struct {
    amno_solver *solver;
    const amno_arc *first;
    bool *is_covered;   // for each arc
    uint32_t *adjacent; // for each variable, to how many of the clique's members
    uint32_t *cliques;  // for each variable, the last clique that it joined
    NETFMT_VECTOR(amno_summand) members;
} clique_search;

// Counts the variable's neighbours up, if they are next to all the members before it; or back to 0.
static void count_neighbours(clique_search *search, uint32_t variable, bool joins) {
    const amno_domain *domain = &search->solver->domains[variable];
    for (const amno_arc *arc = domain->arcs[AMNO_APART]; arc < domain->arcs[AMNO_APART + 1]; arc++) {
        uint32_t *count = &search->adjacent[arc->other];
        if (!joins)
            *count = 0;
        else if (arc->gap == 0 && *count == search->members.count)
            ++*count;
    }
    search->solver->counts.steps += (uint64_t)(domain->arcs[AMNO_APART + 1] - domain->arcs[AMNO_APART]);
}

static void join(clique_search *search, uint32_t variable, uint32_t number) {
    count_neighbours(search, variable, true);
    search->cliques[variable] = number;
    NETFMT_PUSH(search->members, (amno_summand){1, variable});
}

// Greedily, from an edge that no clique has yet, and by such edges first.
static void grow_clique(clique_search *search, uint32_t variable, const amno_arc *seed, uint32_t number) {
    amno_solver *solver = search->solver;
    const amno_arc *const *arcs = solver->domains[variable].arcs;
    search->members.count = 0;
    join(search, variable, number);
    join(search, seed->other, number);
    for (uint32_t pass = 0; pass < 2; pass++)
        for (const amno_arc *arc = arcs[AMNO_APART]; arc < arcs[AMNO_APART + 1]; arc++)
            if (search->adjacent[arc->other] == search->members.count && search->cliques[arc->other] != number &&
                (pass || !search->is_covered[arc - search->first]))
                join(search, arc->other, number);
    count_neighbours(search, variable, false);
    for (size_t i = 0; i < search->members.count; i++) {
        const amno_domain *member = &solver->domains[search->members.items[i].variable];
        for (const amno_arc *arc = member->arcs[AMNO_APART]; arc < member->arcs[AMNO_APART + 1]; arc++)
            search->is_covered[arc - search->first] |= search->cliques[arc->other] == number;
    }
    if (search->members.count < SMALLEST_CLIQUE) return;
    const amno_propagator clique = {.kind = AMNO_DISTINCT,
                                    .count = (uint32_t)search->members.count,
                                    .credit = FIRST_CREDIT,
                                    .summands = netfmt_arena_duplicate(&solver->arena, search->members.items,
                                                                       search->members.count, sizeof(amno_summand))};
    solver->fixed_bytes += search->members.count * sizeof(amno_summand);
    NETFMT_PUSH(solver->propagators, clique);
}

// A small clique among wide domains cannot run short of values.
static bool is_worth_a_clique(const amno_domain *domain) {
    return domain->arcs[AMNO_APART + 1] - domain->arcs[AMNO_APART] >= SMALLEST_CLIQUE - 1;
}

void amno_find_cliques(amno_solver *solver) {
    enum { STEPS_FOR_AN_ARC = 64 }; // a dense graph with small cliques would take many more
    const uint32_t count = (uint32_t)solver->model.variables.count;
    const amno_arc *first = solver->domains[0].arcs[0];
    const size_t arcs = (size_t)(solver->domains[count - 1].arcs[AMNO_ARC_KIND_COUNT] - first);
    clique_search search = {solver,
                            first,
                            netfmt_allocate(arcs, sizeof(bool)),
                            netfmt_allocate(count, sizeof(uint32_t)),
                            netfmt_allocate(count, sizeof(uint32_t)),
                            {0}};
    const uint64_t last_step = solver->counts.steps + STEPS_FOR_AN_ARC * arcs;
    for (uint32_t variable = 1, number = 0; variable < count; variable++) {
        const amno_domain *domain = &solver->domains[variable];
        for (const amno_arc *arc = domain->arcs[AMNO_APART]; arc < domain->arcs[AMNO_APART + 1]; arc++)
            if (arc->gap == 0 && !search.is_covered[arc - first] && is_worth_a_clique(domain) &&
                solver->counts.steps < last_step)
                grow_clique(&search, variable, arc, ++number);
    }
    free(search.is_covered);
    free(search.adjacent);
    free(search.cliques);
    free(search.members.items);
}

// The variables that are not fixed, and their members as bits of one word.
typedef struct {
    uint32_t count;
    amno_domain *domains[64];
    uint64_t members[64], matched[64]; // the second is one bit
    uint8_t owners[64];                // of each value that is taken
    uint64_t taken, visited;
} matching;

static bool augment(matching *graph, uint32_t variable) {
    uint64_t value = graph->members[variable] & ~graph->taken;
    for (uint64_t rest; !value && (rest = graph->members[variable] & ~graph->visited);) {
        graph->visited |= rest & -rest;
        if (augment(graph, graph->owners[__builtin_ctzll(rest)])) value = rest;
    }
    if (!value) return false;
    graph->taken |= graph->matched[variable] = value & -value;
    graph->owners[__builtin_ctzll(value)] = (uint8_t)variable;
    return true;
}

// Extends a set of values by each of `among` whose variable could move into the set.
static uint64_t leading_to(const matching *graph, uint64_t values, uint64_t among) {
    for (uint64_t before = 0; before != values;) {
        before = values;
        for (uint64_t rest = among & ~values; rest; rest &= rest - 1)
            if (graph->members[graph->owners[__builtin_ctzll(rest)]] & values) values |= rest & -rest;
    }
    return values;
}

static uint64_t reached_from(const matching *graph, uint64_t value, uint64_t among) {
    uint64_t reached = value;
    for (uint64_t done = 0, rest; (rest = reached & ~done); done |= rest & -rest)
        reached |= graph->members[graph->owners[__builtin_ctzll(rest)]] & among;
    return reached;
}

// For the variables of these values, which may take no others.
static bool keep_to(amno_solver *solver, const matching *graph, uint64_t values, int64_t base) {
    for (uint64_t rest = values & graph->taken; rest; rest &= rest - 1) {
        const uint32_t variable = graph->owners[__builtin_ctzll(rest)];
        for (uint64_t lost = graph->members[variable] & ~values; lost; lost &= lost - 1)
            if (!amno_remove(solver, graph->domains[variable], base + __builtin_ctzll(lost))) return false;
    }
    return true;
}

// Régin's filter: a variable keeps a value if some matching of all the variables gives it that one.
static bool filter_by_matching(amno_solver *solver, const amno_propagator *clique, int64_t base) {
    matching graph;
    graph.count = 0;
    graph.taken = 0;
    for (uint32_t i = 0; i < clique->count; i++) {
        amno_domain *domain = amno_domain_at(solver, clique, i);
        if (amno_is_fixed(domain)) continue;
        if (graph.count == 64) return false;
        graph.domains[graph.count] = domain;
        graph.members[graph.count] = amno_members_from(domain, domain->min) << (domain->min - base);
        graph.visited = 0;
        if (!augment(&graph, graph.count++)) return false;
    }
    solver->counts.steps += 4 * (uint64_t)graph.count;
    const uint64_t loose = leading_to(&graph, ~graph.taken, graph.taken);
    if (!keep_to(solver, &graph, loose, base)) return false;
    for (uint64_t rest = ~loose, component; rest; rest &= ~component) {
        component = leading_to(&graph, rest & -rest, reached_from(&graph, rest & -rest, rest));
        if (!keep_to(solver, &graph, component, base)) return false;
    }
    return true;
}

static int compare_by_max(const void *left, const void *right) {
    const int64_t a = ((const int64_t *)left)[1], b = ((const int64_t *)right)[1];
    return (a > b) - (a < b);
}

// Whether each interval has as many values as there are domains inside it.
static bool has_room(amno_solver *solver, const amno_propagator *clique) {
    const size_t count = clique->count;
    int64_t *bounds = amno_solver_scratch(solver, 2 * count);
    for (uint32_t i = 0; i < count; i++) {
        bounds[2 * (size_t)i] = amno_domain_at(solver, clique, i)->min;
        bounds[2 * (size_t)i + 1] = amno_domain_at(solver, clique, i)->max;
    }
    qsort(bounds, count, 2 * sizeof *bounds, compare_by_max);
    solver->counts.steps += count * (8 + count / 4);
    for (size_t i = 0; i < count; i++) {
        int64_t next = bounds[2 * i];
        for (size_t other = 0; other < count; other++)
            if (bounds[2 * other] >= bounds[2 * i] && next++ > bounds[2 * other + 1]) return false;
    }
    return true;
}

bool amno_propagate_distinct(amno_solver *solver, amno_propagator *propagator) {
    if (propagator->credit < 0) {
        propagator->credit++;
        return true;
    }
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (uint32_t i = 0; i < propagator->count; i++) {
        const amno_domain *domain = amno_domain_at(solver, propagator, i);
        if (amno_is_fixed(domain)) continue;
        if (domain->min < min) min = domain->min;
        if (domain->max > max) max = domain->max;
    }
    solver->counts.steps += propagator->count;
    if (min > max) return true;
    const bool holds = max - min < 64 ? filter_by_matching(solver, propagator, min) : has_room(solver, propagator);
    const bool has_pruned = solver->changed.head != solver->changed.tail;
    propagator->credit += !holds ? CREDIT_FOR_FAILING : has_pruned ? CREDIT_FOR_PRUNING : -1;
    if (propagator->credit > MOST_CREDIT) propagator->credit = MOST_CREDIT;
    if (propagator->credit < 0) propagator->credit = -CALLS_OF_REST;
    return holds;
}

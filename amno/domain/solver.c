// Making a solver of a model.
#include "amno/domain/domains.h"

#include <stdlib.h>

// A wider domain has bits only if it is an index, which has an item for each bit anyway.
enum { WIDEST_WITH_HOLES = 1 << 12 };

static void *allocate(amno_solver *solver, size_t count, size_t size) {
    solver->fixed_bytes += count * size;
    return netfmt_arena_allocate(&solver->arena, count + 1, size);
}

static amno_queue new_queue(amno_solver *solver, size_t count) {
    uint32_t capacity = 1;
    while (capacity <= count) capacity *= 2;
    return (amno_queue){.items = allocate(solver, capacity, sizeof(uint32_t)), .mask = capacity - 1};
}

static void give_bits(amno_solver *solver, uint32_t variable, int64_t widest) {
    amno_domain *domain = &solver->domains[variable];
    const int64_t span = domain->max - domain->min;
    if (domain->bits || span < 2 || span >= widest) return;
    const size_t words = (size_t)span / 64 + 2; // amno_members_from reads one ahead
    domain->bits = memset(allocate(solver, words, sizeof(uint64_t)), UINT8_MAX, words * sizeof(uint64_t));
}

static void make_domains(amno_solver *solver) {
    const amno_model *model = &solver->model;
    solver->domains = allocate(solver, model->variables.count, sizeof(amno_domain));
    for (size_t i = 0; i < model->variables.count; i++) {
        const amno_variable variable = model->variables.items[i];
        solver->domains[i] = (amno_domain){.min = variable.min, .max = variable.max, .base = variable.min, .weight = 1};
    }
    for (size_t i = 0; i < model->constraints.count; i++) {
        const amno_constraint *constraint = &model->constraints.items[i];
        const amno_summand *summands = model->summands.items + constraint->first;
        give_bits(solver, constraint->guard, WIDEST_WITH_HOLES);
        for (uint32_t place = 0; place < constraint->count; place++) {
            solver->domains[summands[place].variable].weight += constraint->count > 1;
            if (constraint->kind == AMNO_UNEQUAL || (constraint->kind == AMNO_QUOTIENT && place == 1) ||
                (constraint->kind == AMNO_ELEMENT && place < 2))
                give_bits(solver, summands[place].variable,
                          constraint->kind == AMNO_ELEMENT && place == 0 ? INT64_MAX : WIDEST_WITH_HOLES);
        }
    }
    for (size_t i = 0; i < model->exports.count; i++)
        solver->domains[model->exports.items[i].variable].is_exported = true;
    solver->order = allocate(solver, model->variables.count, sizeof(uint32_t));
    for (uint32_t role = 0, count = 0; role < AMNO_ROLE_COUNT; solver->role_ends[role++] = count)
        for (uint32_t i = 1; i < model->variables.count; i++)
            if (model->variables.items[i].role == role) solver->order[count++] = i;
}

static bool is_arc(const amno_model *model, const amno_constraint *constraint) {
    const amno_summand *summands = model->summands.items + constraint->first;
    return (constraint->kind == AMNO_AT_MOST || (constraint->kind == AMNO_UNEQUAL && !constraint->guard)) &&
           constraint->count == 2 && llabs(summands[0].factor) == 1 && summands[0].factor == -summands[1].factor &&
           llabs(constraint->constant) <= NETFMT_SMALL_MAX;
}

// Each list is filled from its end, so the first pass, with no array, counts and the second places.
static void place_arcs(const amno_model *model, size_t *ends, amno_arc *arcs) {
    for (size_t i = model->constraints.count; i-- > 0;) {
        const amno_constraint *constraint = &model->constraints.items[i];
        if (!is_arc(model, constraint)) continue;
        const amno_summand *summands = model->summands.items + constraint->first;
        const uint32_t sides[] = {summands[summands[0].factor < 0].variable, summands[summands[0].factor > 0].variable};
        const bool is_apart = constraint->kind == AMNO_UNEQUAL;
        for (uint32_t side = 0; side < 2; side++) {
            size_t *end =
                &ends[(size_t)sides[side] * AMNO_ARC_KIND_COUNT + (is_apart ? AMNO_APART : AMNO_BEFORE + side)];
            if (!arcs)
                ++*end;
            else
                arcs[--*end] = (amno_arc){is_apart && side ? -constraint->constant : constraint->constant,
                                          sides[1 - side], constraint->guard, constraint->when};
        }
    }
}

static void make_arcs(amno_solver *solver) {
    const size_t lists = solver->model.variables.count * AMNO_ARC_KIND_COUNT;
    size_t *ends = netfmt_allocate(lists + 1, sizeof *ends);
    place_arcs(&solver->model, ends, NULL);
    for (size_t i = 1; i <= lists; i++) ends[i] += ends[i - 1];
    amno_arc *arcs = allocate(solver, ends[lists], sizeof *arcs);
    place_arcs(&solver->model, ends, arcs);
    for (size_t i = 0; i < solver->model.variables.count; i++)
        for (size_t kind = 0; kind <= AMNO_ARC_KIND_COUNT; kind++)
            solver->domains[i].arcs[kind] = arcs + ends[i * AMNO_ARC_KIND_COUNT + kind];
    free(ends);
}

// A guarded ordering has both: its arcs watch its two sides, and its propagator watches the guard.
static void make_propagators(amno_solver *solver, bool of_arcs) {
    const amno_model *model = &solver->model;
    for (size_t i = 0; i < model->constraints.count; i++) {
        const amno_constraint *source = &model->constraints.items[i];
        if (is_arc(model, source) != of_arcs || (of_arcs && !source->guard)) continue;
        NETFMT_PUSH(solver->propagators, (amno_propagator){.kind = source->kind,
                                                           .guard = source->guard,
                                                           .count = source->count,
                                                           .when = source->when,
                                                           .constant = source->constant,
                                                           .summands = model->summands.items + source->first});
    }
}

static uint32_t events_for(const amno_propagator *propagator, uint32_t place) {
    const uint32_t bounds = AMNO_MIN_ROSE | AMNO_MAX_FELL;
    switch (propagator->kind) {
    case AMNO_AT_MOST: return propagator->summands[place].factor > 0 ? AMNO_MIN_ROSE : AMNO_MAX_FELL;
    case AMNO_EQUAL: return propagator->count == 1 ? bounds | AMNO_HOLE_MADE : bounds;
    case AMNO_UNEQUAL: return AMNO_FIXED;
    case AMNO_ELEMENT: return place < 2 ? bounds | AMNO_HOLE_MADE : bounds;
    case AMNO_DISTINCT: return bounds | AMNO_HOLE_MADE;
    default: return bounds;
    }
}

static void watch(size_t *end, amno_watcher *watchers, amno_watcher watcher) {
    if (watchers)
        watchers[--*end] = watcher;
    else
        ++*end;
}

static void place_watchers(const amno_solver *solver, size_t of_arcs, size_t *ends, amno_watcher *watchers) {
    for (uint32_t i = (uint32_t)solver->propagators.count; i-- > 0;) {
        const amno_propagator *propagator = &solver->propagators.items[i];
        if (propagator->guard) watch(&ends[propagator->guard], watchers, (amno_watcher){i, AMNO_FIXED});
        for (uint32_t place = 0; i >= of_arcs && place < propagator->count; place++) {
            const uint32_t variable = propagator->summands[place].variable;
            if (variable) watch(&ends[variable], watchers, (amno_watcher){i, events_for(propagator, place)});
        }
    }
}

static void make_watchers(amno_solver *solver, size_t of_arcs) {
    const size_t count = solver->model.variables.count;
    size_t *ends = netfmt_allocate(count + 1, sizeof *ends);
    place_watchers(solver, of_arcs, ends, NULL);
    for (size_t i = 1; i <= count; i++) ends[i] += ends[i - 1];
    amno_watcher *watchers = allocate(solver, ends[count], sizeof *watchers);
    place_watchers(solver, of_arcs, ends, watchers);
    for (size_t i = 0; i < count; i++) {
        solver->domains[i].watchers = watchers + ends[i];
        solver->domains[i].last_watcher = watchers + ends[i + 1];
    }
    free(ends);
}

// Each variable that the objective is a sum of, directly or not, tries its better end first.
static void find_preferences(amno_solver *solver) {
    bool *is_seen = netfmt_allocate(solver->model.variables.count + solver->propagators.count, sizeof *is_seen);
    bool *is_used = is_seen + solver->model.variables.count;
    amno_queue *queue = &solver->changed;
    const uint32_t objective = solver->model.objective.variable;
    solver->domains[objective].prefers_high = solver->maximizes;
    is_seen[objective] = true;
    for (amno_enqueue(queue, objective); queue->head != queue->tail;) {
        const amno_domain *domain = &solver->domains[amno_dequeue(queue)];
        for (const amno_watcher *watcher = domain->watchers; watcher < domain->last_watcher; watcher++) {
            const amno_propagator *sum = &solver->propagators.items[watcher->propagator];
            if (sum->kind != AMNO_EQUAL || sum->guard || is_used[watcher->propagator]) continue;
            is_used[watcher->propagator] = true;
            uint32_t own = 0;
            while (amno_domain_at(solver, sum, own) != domain) own++;
            for (const amno_summand *summand = sum->summands; summand < sum->summands + sum->count; summand++) {
                if (is_seen[summand->variable]) continue;
                is_seen[summand->variable] = true;
                solver->domains[summand->variable].prefers_high =
                    domain->prefers_high == ((summand->factor > 0) != (sum->summands[own].factor > 0));
                // Other equations of a decision say what is allowed, and not what is good.
                if (solver->model.variables.items[summand->variable].role == AMNO_DEPENDENT)
                    amno_enqueue(queue, summand->variable);
            }
        }
    }
    free(is_seen);
}

amno_solver *amno_new_solver(amno_model model, bool maximizes) {
    amno_solver *solver = netfmt_allocate(1, sizeof *solver);
    solver->model = model;
    solver->maximizes = maximizes;
    solver->worst = maximizes ? INT64_MIN : INT64_MAX;
    make_domains(solver);
    make_arcs(solver);
    make_propagators(solver, true);
    const size_t of_arcs = solver->propagators.count;
    make_propagators(solver, false);
    amno_find_cliques(solver);
    make_watchers(solver, of_arcs);
    solver->changed = new_queue(solver, model.variables.count);
    solver->cheap = new_queue(solver, solver->propagators.count);
    solver->costly = new_queue(solver, solver->propagators.count);
    if (model.objective.variable) find_preferences(solver);

    for (amno_domain *domain = solver->domains; domain < solver->domains + model.variables.count; domain++)
        amno_note_event(solver, domain, AMNO_MIN_ROSE | AMNO_MAX_FELL | (amno_is_fixed(domain) ? AMNO_FIXED : 0));
    for (uint32_t i = 0; i < solver->propagators.count; i++) {
        solver->propagators.items[i].is_queued = true;
        amno_enqueue(solver->propagators.items[i].kind > AMNO_ELEMENT ? &solver->costly : &solver->cheap, i);
    }
    solver->fixed_bytes += sizeof *solver + model.variables.capacity * sizeof(amno_variable) +
                           model.constraints.capacity * sizeof(amno_constraint) +
                           model.summands.capacity * sizeof(amno_summand) +
                           solver->propagators.capacity * sizeof(amno_propagator);
    solver->counts.steps += solver->fixed_bytes / 16;
    return solver;
}

size_t amno_solver_bytes(const amno_solver *solver) {
    return solver->fixed_bytes + solver->old_bounds.capacity * sizeof(amno_old_bounds) +
           solver->old_words.capacity * sizeof(amno_old_word) + solver->levels.capacity * sizeof(amno_level) +
           solver->scratch.capacity * sizeof(int64_t);
}

void amno_free_solver(amno_solver *solver) {
    if (!solver) return;
    amno_free_model(&solver->model);
    netfmt_arena_free(&solver->arena);
    void *const blocks[] = {solver->propagators.items,
                            solver->old_bounds.items,
                            solver->old_words.items,
                            solver->levels.items,
                            solver->scratch.items,
                            solver->path.items,
                            solver};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

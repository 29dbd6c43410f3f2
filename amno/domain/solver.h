// The solver: a model's domains and propagators, and a search over them that knows nothing of nets.
//
// Its state is that of the model under a *path* of decisions, and any path can be restored. So a solver is only a
// cache: the model's bytes and a path are all that a choice, a split or a checkpoint has to hold.
#pragma once

#include "amno/domain/model.h"

// A variable is at most the value, or else is above it.
typedef struct {
    uint32_t variable;
    bool is_above;
    int64_t value;
} amno_decision;

static inline amno_decision amno_opposite(amno_decision decision) {
    decision.is_above = !decision.is_above;
    return decision;
}

typedef struct {
    amno_decision decision;
    bool is_open;         // its opposite is still to be searched
    size_t bounds, words; // the lengths of the two trails before it
} amno_level;

enum { AMNO_MIN_ROSE = 1, AMNO_MAX_FELL = 2, AMNO_HOLE_MADE = 4, AMNO_FIXED = 8 };

// On a variable x, of which `other` is y. Disequalities and orderings of two variables need no queue.
typedef struct {
    int64_t gap;
    uint32_t other, guard; // the second is as in a constraint
    int64_t when;
} amno_arc;

typedef enum {
    AMNO_APART,  // y<>x+gap
    AMNO_BEFORE, // x+gap<=y
    AMNO_AFTER,  // y+gap<=x
    AMNO_ARC_KIND_COUNT,
} amno_arc_kind;

typedef struct {
    uint32_t propagator, events;
} amno_watcher;

// The members are those from `min` to `max` whose bits are set, and these two always are. A domain with no bits has no
// holes: it is too wide, or no constraint would make any.
typedef struct {
    int64_t min, max;
    uint64_t *bits;
    int64_t base;    // the value of the first bit
    uint64_t stamp;  // of the level that has trailed its bounds
    uint32_t events; // that have not been passed on; it is queued if there are any
    uint32_t chain;  // how many orderings in a row gave its `min`
    uint64_t weight; // its constraints, and their failures
    bool prefers_high, is_exported;
    const amno_arc *arcs[AMNO_ARC_KIND_COUNT + 1];
    const amno_watcher *watchers, *last_watcher;
} amno_domain;

typedef struct {
    amno_constraint_kind kind;
    uint32_t guard, count;
    bool is_queued;
    int32_t credit; // of one that may be left out; see distinct.c
    int64_t when, constant;
    const amno_summand *summands;
} amno_propagator;

typedef struct {
    uint32_t *items;
    uint32_t head, tail, mask;
} amno_queue;

typedef struct {
    amno_domain *domain;
    int64_t min, max;
} amno_old_bounds;

typedef struct {
    uint64_t *word, bits;
} amno_old_word;

typedef struct {
    uint64_t nodes, failures, propagations, solutions;
    uint64_t steps; // of a few nanoseconds each
} amno_solver_counts;

typedef struct amno_solver {
    amno_model model;
    amno_domain *domains;
    NETFMT_VECTOR(amno_propagator) propagators;
    amno_queue changed, cheap, costly; // of variables, and of propagators by their priority
    NETFMT_VECTOR(amno_old_bounds) old_bounds;
    NETFMT_VECTOR(amno_old_word) old_words;
    NETFMT_VECTOR(amno_level) levels;
    uint64_t stamp;
    bool has_failed; // at the newest level. At the root that is for good
    uint32_t *order; // the variables, by role
    uint32_t role_ends[AMNO_ROLE_COUNT];
    bool maximizes;
    int64_t worst;                   // that the objective may be
    uint64_t streak, streak_ends_at; // of solutions that came with few failures between them
    amno_solver_counts counts, paid; // the second, and `path`, are for its owner
    NETFMT_VECTOR(amno_decision) path;
    NETFMT_VECTOR(int64_t) scratch;
    netfmt_arena arena;
    size_t fixed_bytes;
} amno_solver;

// It takes the model over.
amno_solver *amno_new_solver(amno_model model, bool maximizes);
void amno_free_solver(amno_solver *solver);
size_t amno_solver_bytes(const amno_solver *solver);

typedef enum {
    AMNO_STABLE,    // propagation has no more to do
    AMNO_EXHAUSTED, // there is no solution, or no more
    AMNO_SUSPENDED, // the steps are spent; the path says how far it got
    AMNO_SOLVED,    // every variable is fixed
} amno_progress;

// Until nothing changes, or the count of steps is well past `last_step`.
amno_progress amno_propagate(amno_solver *solver, uint64_t last_step);
// Makes these the solver's levels, none of them open. It keeps what it shares with its present path.
amno_progress amno_follow(amno_solver *solver, const amno_decision *path, size_t count, uint64_t last_step);

typedef struct {
    uint64_t last_step;
    bool only_counts; // solutions do not stop it
    // If set, it is asked at each node, and stops the search there as AMNO_STABLE.
    bool (*must_stop)(void *context);
    void *context;
} amno_search_limits;

// Depth first, under the present path.
amno_progress amno_label(amno_solver *solver, amno_search_limits limits);
// At a solution: closes the levels whose opposites could only give the exports the same values again.
void amno_close_unexported(amno_solver *solver);

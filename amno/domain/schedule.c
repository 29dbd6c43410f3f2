// The propagators of schedules.
#include "amno/domain/domains.h"

#include <stdlib.h>

static int compare_by_first(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// A time before all others, to which lengths can still be added.
#define NEVER (-AMNO_LARGEST_SUM)

typedef struct {
    int64_t release, deadline, length, variable;
    int64_t earliest;   // the start that edge finding allows
    int64_t completion; // of the set's tasks that are released no sooner
} task;

// The set is the tasks that are due by the deadline. One outside it that cannot end by then with the set must follow
// it.
static bool find_edges(task *tasks, uint32_t count, int64_t deadline) {
    int64_t work = 0, completion = NEVER, reach = NEVER;
    for (task *next = tasks + count; next-- > tasks; next->completion = completion) {
        if (next->deadline > deadline) continue;
        work += next->length;
        completion = later(completion, next->release + work);
    }
    if (completion > deadline) return false;
    for (task *next = tasks; next < tasks + count; next++) {
        if (next->deadline <= deadline) {
            reach = later(reach, next->release + work);
            work -= next->length;
            continue;
        }
        if (next->release + work + next->length > deadline) next->earliest = later(next->earliest, next->completion);
        if (reach + next->length > deadline) next->earliest = later(next->earliest, completion);
    }
    return true;
}

// Edge finding, and then the same with time running backwards.
bool amno_propagate_disjoint(amno_solver *solver, const amno_propagator *propagator) {
    const uint32_t count = propagator->count;
    task *tasks = (task *)amno_solver_scratch(solver, count * (sizeof(task) / sizeof(int64_t)));
    solver->counts.steps += (uint64_t)count * count;
    for (uint32_t mirrored = 0; mirrored < 2; mirrored++) {
        for (uint32_t i = 0; i < count; i++) {
            const amno_domain *start = amno_domain_at(solver, propagator, i);
            const int64_t length = propagator->summands[i].factor,
                          release = mirrored ? -start->max - length : start->min;
            tasks[i] = (task){release, mirrored ? -start->min : start->max + length,
                              length,  propagator->summands[i].variable,
                              release, NEVER};
        }
        qsort(tasks, count, sizeof *tasks, compare_by_first);
        for (uint32_t i = 0; i < count; i++)
            if (!find_edges(tasks, count, tasks[i].deadline)) return false;
        for (const task *next = tasks; next < tasks + count; next++) {
            amno_domain *start = &solver->domains[next->variable];
            if (!(mirrored ? amno_lower_max(solver, start, -next->earliest - next->length)
                           : amno_raise_min(solver, start, next->earliest)))
                return false;
        }
    }
    return true;
}

// From this time until the next step's, the tasks that surely run need this much.
typedef struct {
    int64_t time, load;
} step;

// Moves a task off each stretch of the profile that has no room for it. `own` is its part of that profile.
static bool fit_task(amno_solver *solver, amno_domain *start, int64_t length, int64_t room, const int64_t own[2],
                     const step *profile, size_t steps) {
    for (uint32_t backwards = 0; backwards < 2; backwards++)
        for (size_t i = 0; i + 1 < steps; i++) {
            const step *at = backwards ? &profile[steps - 2 - i] : &profile[i];
            const int64_t from = at[0].time, to = at[1].time, place = backwards ? start->max : start->min;
            if (at->load <= room || (from >= own[0] && to <= own[1]) || place >= to || place + length <= from) continue;
            if (!(backwards ? amno_lower_max(solver, start, from - length) : amno_raise_min(solver, start, to)))
                return false;
        }
    return true;
}

// The timetable: a task surely runs from its latest start to its earliest end.
bool amno_propagate_cumulative(amno_solver *solver, const amno_propagator *propagator) {
    const size_t count = propagator->count / 2;
    const amno_summand *tasks = propagator->summands + 1;
    amno_domain *capacity = amno_domain_at(solver, propagator, 0);
    int64_t *parts = amno_solver_scratch(solver, 6 * count), highest = 0;
    step *profile = (step *)(parts + 2 * count);
    size_t changes = 0, steps = 0;
    for (size_t i = 0; i < count; i++) {
        const amno_domain *start = &solver->domains[tasks[2 * i].variable];
        const int64_t from = parts[2 * i] = start->max, to = parts[2 * i + 1] = start->min + tasks[2 * i].factor;
        if (tasks[2 * i].factor) highest = later(highest, tasks[2 * i + 1].factor);
        if (from >= to) continue;
        profile[changes++] = (step){from, tasks[2 * i + 1].factor};
        profile[changes++] = (step){to, -tasks[2 * i + 1].factor};
    }
    qsort(profile, changes, sizeof *profile, compare_by_first);
    int64_t load = 0;
    for (size_t i = 0; i < changes; i++) {
        load += profile[i].load;
        if (i + 1 < changes && profile[i + 1].time == profile[i].time) continue;
        profile[steps++] = (step){profile[i].time, load};
        highest = later(highest, load);
    }
    solver->counts.steps += count * (8 + steps / 2);
    if (!amno_raise_min(solver, capacity, highest)) return false;
    for (size_t i = 0; i < count; i++) {
        amno_domain *start = &solver->domains[tasks[2 * i].variable];
        const int64_t length = tasks[2 * i].factor, room = capacity->max - tasks[2 * i + 1].factor;
        if (length && !amno_is_fixed(start) && !fit_task(solver, start, length, room, parts + 2 * i, profile, steps))
            return false;
    }
    return true;
}

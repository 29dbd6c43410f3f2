// Static plans: which of some equal nodes run each task of a batch, so that the largest load is small.
#pragma once

#include "netfmt/memory.h"

#include <stdbool.h>
#include <stdint.h>

// Its time, in any whole unit, counts on each of its nodes.
typedef struct {
    uint64_t time;
    uint32_t nodes;
} sched_task;

// The sum of time times nodes must fit in 63 bits.
typedef struct {
    const sched_task *tasks;
    uint32_t task_count, nodes;
    uint32_t slots; // the most tasks on a node
} sched_batch;

typedef struct {
    NETFMT_VECTOR(uint32_t) tasks;
    uint64_t load;
} sched_plan_node;

// The plan is proved best when its largest load equals the lower bound.
typedef struct {
    sched_plan_node *nodes;
    uint32_t node_count;
    uint64_t largest_load, lower_bound;
} sched_plan;

// The number of pairs of a task and a node that any plan has.
uint64_t sched_batch_places(const sched_batch *batch);
// The greatest common divisor of the times, of which every load is a multiple; at least 1.
uint64_t sched_batch_unit(const sched_batch *batch);
// The numbers of the tasks, longest first. The caller frees them.
uint32_t *sched_batch_order(const sched_batch *batch);

// Longest task first, then local improvement. No task may need more nodes than there are, and the batch no more places
// than the nodes have slots; a plan then always exists.
sched_plan sched_plan_new(const sched_batch *batch);
void sched_plan_free(sched_plan *plan);

typedef enum {
    SCHED_PLAN_PROVED,
    SCHED_PLAN_OUT_OF_TIME,
    SCHED_PLAN_IMPRECISE, // the times have too many digits for a proof in floating point
    SCHED_PLAN_TOO_LARGE, // more than SCHED_PLAN_MOST_VARIABLES tasks times nodes
    SCHED_PLAN_NO_SOLVER, // built without GLPK
} sched_plan_verdict;
enum { SCHED_PLAN_MOST_VARIABLES = 100000 };

// Improves a plan and its bound by solving a 0/1 integer program. The solver keeps the time. One thread at a time.
sched_plan_verdict sched_plan_solve(const sched_batch *batch, double seconds, sched_plan *plan);

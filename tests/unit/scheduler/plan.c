#include "scheduler/plan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_TASKS = 8, MOST_NODES = 4, NO_LIMIT = 1000000, TRIALS = 400 };

static uint32_t below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)((*seed >> 33) % bound);
}

static void expect_valid(const sched_batch *batch, const sched_plan *plan) {
    uint32_t *copies = netfmt_allocate(batch->task_count, sizeof *copies);
    uint32_t *last_node = netfmt_allocate(batch->task_count, sizeof *last_node);
    uint64_t largest = 0;
    assert_int_equal(plan->node_count, batch->nodes);
    for (uint32_t j = 0; j < batch->nodes; j++) {
        const sched_plan_node *node = &plan->nodes[j];
        uint64_t load = 0;
        assert_in_range(node->tasks.count, 0, batch->slots);
        for (size_t i = 0; i < node->tasks.count; i++) {
            const uint32_t task = node->tasks.items[i];
            assert_int_not_equal(last_node[task], j + 1);
            last_node[task] = j + 1;
            copies[task]++;
            load += batch->tasks[task].time;
        }
        assert_int_equal(node->load, load);
        if (load > largest) largest = load;
    }
    for (uint32_t i = 0; i < batch->task_count; i++) assert_int_equal(copies[i], batch->tasks[i].nodes);
    assert_int_equal(plan->largest_load, largest);
    free(copies);
    free(last_node);
}

typedef struct {
    uint64_t loads[MOST_NODES], largest;
    uint32_t counts[MOST_NODES];
} partial_plan;

// Tries each set of nodes for each task.
static uint64_t brute_force(const sched_batch *batch, uint32_t task, partial_plan so_far) {
    if (task == batch->task_count) return so_far.largest;
    uint64_t best = UINT64_MAX;
    for (uint32_t set = 0; set < 1U << batch->nodes; set++) {
        if ((uint32_t)__builtin_popcount(set) != batch->tasks[task].nodes) continue;
        partial_plan next = so_far;
        bool fits = true;
        for (uint32_t j = 0; j < batch->nodes; j++) {
            if (!(set >> j & 1)) continue;
            fits = fits && ++next.counts[j] <= batch->slots;
            next.loads[j] += batch->tasks[task].time;
            if (next.loads[j] > next.largest) next.largest = next.loads[j];
        }
        const uint64_t load = fits ? brute_force(batch, task + 1, next) : UINT64_MAX;
        if (load < best) best = load;
    }
    return best;
}

static sched_batch random_batch(uint64_t *seed, sched_task *tasks, uint32_t task_count, uint32_t nodes) {
    static const uint32_t longest[] = {4, 30, 1000, 100000};
    const uint32_t times = longest[below(seed, 4)];
    sched_batch batch = {tasks, task_count, nodes, NO_LIMIT};
    for (uint32_t i = 0; i < task_count; i++)
        tasks[i] = (sched_task){below(seed, times), below(seed, 4) ? 1 : 1 + below(seed, nodes)};
    if (below(seed, 2)) batch.slots = (uint32_t)((sched_batch_places(&batch) + nodes - 1) / nodes);
    return batch;
}

static void solve(const sched_batch *batch, sched_plan *plan) {
    const sched_plan_verdict verdict = sched_plan_solve(batch, 100, plan);
    if (verdict == SCHED_PLAN_NO_SOLVER) {
        sched_plan_free(plan);
        skip();
    }
    assert_int_equal(verdict, SCHED_PLAN_PROVED);
    expect_valid(batch, plan);
}

static void exact_plans_agree_with_brute_force(void **state) {
    (void)state;
    uint32_t improved = 0;
    for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
        sched_task tasks[MOST_TASKS];
        const uint32_t task_count = MOST_TASKS - below(&seed, 3);
        const sched_batch batch = random_batch(&seed, tasks, task_count, 1 + below(&seed, MOST_NODES));
        const uint64_t optimum = brute_force(&batch, 0, (partial_plan){0});
        sched_plan plan = sched_plan_new(&batch);
        expect_valid(&batch, &plan);
        assert_in_range(optimum, plan.lower_bound, plan.largest_load);
        improved += optimum < plan.largest_load;
        solve(&batch, &plan);
        assert_int_equal(plan.largest_load, optimum);
        assert_int_equal(plan.lower_bound, optimum);
        sched_plan_free(&plan);
    }
    // Else the solver's own plans would go untested.
    assert_true(improved > 0);
}

static void improvement_mends_the_worst_case_of_longest_first(void **state) {
    (void)state;
    const sched_task tasks[] = {{5, 1}, {5, 1}, {4, 1}, {4, 1}, {3, 1}, {3, 1}, {3, 1}};
    const sched_batch batch = {tasks, 7, 3, NO_LIMIT};
    sched_plan plan = sched_plan_new(&batch);
    expect_valid(&batch, &plan);
    assert_int_equal(plan.largest_load, 9);
    assert_int_equal(plan.lower_bound, 9);
    sched_plan_free(&plan);
}

static void every_possible_batch_gets_a_plan(void **state) {
    (void)state;
    for (uint64_t trial = 0, seed = 2; trial < TRIALS; trial++) {
        sched_task tasks[60];
        const uint32_t task_count = below(&seed, 60);
        const sched_batch batch = random_batch(&seed, tasks, task_count, 1 + below(&seed, 12));
        sched_plan plan = sched_plan_new(&batch);
        expect_valid(&batch, &plan);
        assert_true(plan.lower_bound <= plan.largest_load);
        sched_plan_free(&plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_plans_agree_with_brute_force),
        cmocka_unit_test(improvement_mends_the_worst_case_of_longest_first),
        cmocka_unit_test(every_possible_batch_gets_a_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

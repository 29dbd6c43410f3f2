// The integer program: x(i,j) is 1 if task i runs on node j, and z, which is minimised, is at least each node's load.
#include "scheduler/plan.h"

#ifdef AMNO_HAS_GLPK

#include <glpk.h>
#include <limits.h>
#include <stdlib.h>

// GLPK's tolerances are relative, about 1e-7, so past this load it cannot tell one unit from the next.
static const uint64_t LARGEST_EXACT_LOAD = 1000000;
enum { LOAD_COLUMN = 1 };

// GLPK counts from 1.
static int column_of(const sched_batch *batch, uint32_t task, uint32_t node) {
    return (int)(LOAD_COLUMN + 1 + task * batch->nodes + node);
}

// Rows: the nodes of each task, then the load of each node, then its slots.
static void add_rows(glp_prob *program, const sched_batch *batch) {
    glp_add_rows(program, (int)(batch->task_count + 2 * batch->nodes));
    int row = 1;
    for (uint32_t i = 0; i < batch->task_count; i++)
        glp_set_row_bnds(program, row++, GLP_FX, batch->tasks[i].nodes, batch->tasks[i].nodes);
    for (uint32_t j = 0; j < batch->nodes; j++) glp_set_row_bnds(program, row++, GLP_UP, 0, 0);
    for (uint32_t j = 0; j < batch->nodes; j++) glp_set_row_bnds(program, row++, GLP_UP, 0, batch->slots);
}

// Only a plan that beats the one in hand is a solution.
static void add_load_column(glp_prob *program, const sched_batch *batch, uint64_t least, uint64_t most) {
    int *rows = netfmt_allocate(batch->nodes + 1, sizeof *rows);
    double *factors = netfmt_allocate(batch->nodes + 1, sizeof *factors);
    for (uint32_t j = 1; j <= batch->nodes; j++) {
        rows[j] = (int)(batch->task_count + j);
        factors[j] = -1;
    }
    glp_set_mat_col(program, LOAD_COLUMN, (int)batch->nodes, rows, factors);
    glp_set_col_kind(program, LOAD_COLUMN, GLP_IV);
    glp_set_col_bnds(program, LOAD_COLUMN, least == most ? GLP_FX : GLP_DB, (double)least, (double)most);
    glp_set_obj_coef(program, LOAD_COLUMN, 1);
    free(rows);
    free(factors);
}

// The nodes are equal, so they may be numbered in the order in which the tasks, longest first, reach them.
static void add_task_columns(glp_prob *program, const sched_batch *batch, const uint32_t *order, uint64_t unit) {
    uint64_t reachable = 0;
    for (uint32_t i = 0; i < batch->task_count; i++) {
        const sched_task task = batch->tasks[order[i]];
        const uint64_t units = task.time / unit;
        reachable += task.nodes;
        for (uint32_t j = 0; j < batch->nodes; j++) {
            const int column = column_of(batch, i, j);
            const int load_row = (int)(batch->task_count + 1 + j);
            const int rows[] = {0, (int)order[i] + 1, load_row, load_row + (int)batch->nodes};
            const double factors[] = {0, 1, (double)units, 1};
            glp_set_mat_col(program, column, 3, rows, factors);
            glp_set_col_kind(program, column, GLP_BV);
            if (j >= reachable) glp_set_col_bnds(program, column, GLP_FX, 0, 0);
        }
    }
}

static int milliseconds_until(double deadline) {
    const double left = deadline - glp_time();
    return left < 1 ? 1 : left < INT_MAX ? (int)left : INT_MAX;
}

// Returns GLP_OPT, GLP_NOFEAS, GLP_FEAS or GLP_UNDEF, as glp_mip_status does.
static int search(glp_prob *program, double deadline, bool *late) {
    glp_smcp relaxation;
    glp_init_smcp(&relaxation);
    relaxation.msg_lev = GLP_MSG_OFF;
    relaxation.tm_lim = milliseconds_until(deadline);
    const int failure = glp_simplex(program, &relaxation);
    *late = failure == GLP_ETMLIM;
    if (failure) return GLP_UNDEF;
    if (glp_get_status(program) != GLP_OPT) return glp_get_status(program) == GLP_NOFEAS ? GLP_NOFEAS : GLP_UNDEF;

    glp_iocp branching;
    glp_init_iocp(&branching);
    branching.msg_lev = GLP_MSG_OFF;
    branching.tm_lim = milliseconds_until(deadline);
    branching.tol_int = 1e-9;
    // The columns are in the order of the longest tasks, and deciding those first prunes most.
    branching.br_tech = GLP_BR_FFV;
    branching.bt_tech = GLP_BT_DFS;
    *late = glp_intopt(program, &branching) == GLP_ETMLIM;
    return glp_mip_status(program);
}

// The loads are summed again in integers, so that rounding in the solver cannot reach the plan.
static void adopt_if_better(glp_prob *program, const sched_batch *batch, const uint32_t *order, sched_plan *plan) {
    sched_plan found = {netfmt_allocate(batch->nodes, sizeof *found.nodes), batch->nodes, 0, plan->lower_bound};
    for (uint32_t j = 0; j < batch->nodes; j++) {
        sched_plan_node *node = &found.nodes[j];
        for (uint32_t i = 0; i < batch->task_count; i++) {
            if (glp_mip_col_val(program, column_of(batch, i, j)) < 0.5) continue;
            NETFMT_PUSH(node->tasks, order[i]);
            node->load += batch->tasks[order[i]].time;
        }
        if (node->load > found.largest_load) found.largest_load = node->load;
    }
    if (found.largest_load >= plan->largest_load) {
        sched_plan_free(&found);
        return;
    }
    sched_plan_free(plan);
    *plan = found;
}

sched_plan_verdict sched_plan_solve(const sched_batch *batch, double seconds, sched_plan *plan) {
    if (plan->largest_load == plan->lower_bound) return SCHED_PLAN_PROVED;
    if ((uint64_t)batch->task_count * batch->nodes > SCHED_PLAN_MOST_VARIABLES) return SCHED_PLAN_TOO_LARGE;
    const double deadline = glp_time() + 1000 * seconds;
    const uint64_t unit = sched_batch_unit(batch);
    const bool precise = plan->largest_load / unit <= LARGEST_EXACT_LOAD;
    uint32_t *order = sched_batch_order(batch);
    glp_term_out(GLP_OFF);
    glp_prob *program = glp_create_prob();
    add_rows(program, batch);
    glp_add_cols(program, (int)(1 + batch->task_count * batch->nodes));
    add_load_column(program, batch, plan->lower_bound / unit, plan->largest_load / unit - 1);
    add_task_columns(program, batch, order, unit);
    glp_scale_prob(program, GLP_SF_AUTO);

    bool late = false;
    const int status = search(program, deadline, &late);
    if (status == GLP_OPT || status == GLP_FEAS) adopt_if_better(program, batch, order, plan);
    const uint64_t units = plan->largest_load / unit;
    const bool confirmed = status == GLP_OPT && (double)units < glp_mip_obj_val(program) + 0.5;
    if (precise && (status == GLP_NOFEAS || confirmed)) plan->lower_bound = plan->largest_load;
    glp_delete_prob(program);
    glp_free_env();
    free(order);
    if (plan->largest_load == plan->lower_bound) return SCHED_PLAN_PROVED;
    return late ? SCHED_PLAN_OUT_OF_TIME : SCHED_PLAN_IMPRECISE;
}

#else

sched_plan_verdict sched_plan_solve(const sched_batch *batch, double seconds, sched_plan *plan) {
    (void)batch, (void)seconds, (void)plan;
    return SCHED_PLAN_NO_SOLVER;
}

#endif

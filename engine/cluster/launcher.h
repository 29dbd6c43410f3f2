// What started this process, as its environment tells. Nothing here calls MPI, which a task may start only once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ENGINE_NO_LAUNCHER,
    ENGINE_OPEN_MPI_LAUNCHER,
    ENGINE_MPICH_LAUNCHER, // Hydra, which the MPIs made from MPICH use too
    ENGINE_SLURM_LAUNCHER,
    ENGINE_OTHER_LAUNCHER,
} engine_launcher_kind;

// How ranks find each other.
typedef enum { ENGINE_NO_PMI, ENGINE_PMI, ENGINE_PMIX } engine_pmi_protocol;

typedef struct {
    engine_launcher_kind kind;
    engine_pmi_protocol protocol;
    uint64_t task;        // from 0
    uint64_t least_tasks; // that it started, 1 or more
    bool is_count_known;  // there are no more than that
} engine_launcher;

engine_launcher engine_find_launcher(void);

// Notes that this task starts MPI. False if an earlier process of the task has done so.
bool engine_claim_mpi_start(const engine_launcher *launcher);

// How to give the ranks more cores, as an imperative.
const char *engine_binding_advice(void);

// Removes from the environment all that describes the present task and Slurm job, so that a new job inherits none.
void engine_forget_launch(void);

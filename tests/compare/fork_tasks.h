// The machines that do forks in a comparison.
#pragma once

#include "amno/amno.h"

typedef struct {
    amno_machine *machine, *owner;
    uint64_t id;
} fork_task;

typedef struct {
    NETFMT_VECTOR(fork_task) away;
    amno_machine *idle;
    amno_budget budget; // a fork that is not needed may square a number at each step
    uint64_t made;
} fork_tasks;

// Forks an element of `owner`, if it has one, onto a machine of `program`.
void fork_tasks_fork(fork_tasks *all, amno_machine *owner, amno_program *program);
void fork_tasks_drop_abandoned(fork_tasks *all, amno_machine *owner);
// Runs the fork task at `place`, and returns its machine if that is not done.
amno_machine *fork_tasks_run(fork_tasks *all, size_t place, int64_t fuel);
void fork_tasks_recall(fork_tasks *all);
void fork_tasks_free(fork_tasks *all);

// The machines that do forks in a comparison.
#pragma once

#include "amno/amno.h"

typedef struct {
    amno_machine *machine, *owner;
    uint64_t id;
} errand;

typedef struct {
    NETFMT_VECTOR(errand) away;
    amno_machine *idle;
    amno_budget budget; // a fork that is not needed may square a number at each step
    uint64_t made;
} errands;

// Forks an element of `owner`, if it has one, onto a machine of `program`.
void errands_fork(errands *all, amno_machine *owner, amno_program *program);
void errands_drop_abandoned(errands *all, amno_machine *owner);
// Runs the errand at `place`, and returns its machine if that is not done.
amno_machine *errands_run(errands *all, size_t place, int64_t fuel);
void errands_recall(errands *all);
void errands_free(errands *all);

// One run of the product's machine, as product.c and team.c drive it.
#pragma once

#include "amno/amno.h"
#include "netfmt/answer/answer_text.h"
#include "tests/compare/compare.h"
#include "tests/compare/fork_tasks.h"

typedef struct {
    amno_options options;
    uint32_t most_fuel;                   // for one call of amno_run
    uint32_t split_percent, fork_percent; // of the pauses
    uint32_t pauses_between_saves;        // at most; 0 for no saves
} schedule;

typedef struct {
    char *line;
    netfmt_buffer bytes;
} answer;

// The two sides have a grammar and a program each, as two ranks do.
typedef struct {
    netfmt_grammar *grammars[2];
    amno_program *programs[2];
    amno_machine *machines[2];
    amno_budget *budget;
    fork_tasks forks;
    netfmt_printer *printer;
    NETFMT_VECTOR(answer) answers;
    netfmt_buffer bundle;
    uint64_t random;
    fault planted;
    product_result result;
} session;

void complain(session *run, const char *what, netfmt_bytes more);
// Runs the machine for a random while, adds that to `steps`, and keeps what it reports.
amno_event_kind run_a_while(session *run, const schedule *plan, amno_machine *machine, uint64_t *steps);
void retire_machine(session *run, amno_machine *machine);

// Runs the bundle of the session on several workers that have stations.
void drive_team(session *run, const schedule *plan, uint64_t most_steps);

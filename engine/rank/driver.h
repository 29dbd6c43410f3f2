// Runs a rank's steps on threads. The simulator replaces driver.c and base/clock.c with tests/simulator/driver.c.
#pragma once

#include <stdbool.h>

typedef struct engine_rank engine_rank;

// In seconds. A rank that has its core to itself waits out a shorter rest awake, since a sleep overruns by as much.
#define ENGINE_SHORTEST_NAP 20e-6
// A turn ends when less than this share of it is left, since one more slice would cost more than it is worth.
#define ENGINE_TURN_SLACK 0.25

// Calls the rank's communication step and its workers' steps until the job has ended. Returns the seconds that
// the former took from the core.
double engine_drive(engine_rank *rank);

// Runs a task that cannot be interrupted. False if the deadline or a signal comes first: the task is then still
// running, so its context must stay, and the process may only end.
bool engine_finish_by(double deadline, void (*task)(void *context), void *context);

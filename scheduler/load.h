// How much work a rank holds. It cannot be known, so it is learned from how long earlier nets lasted.
// Work is counted in the machine's fuel, which a busy host does not distort as it does time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SCHED_FUEL_SECONDS 1e-8 // roughly; it only sets the length of rests and turns

// All zeros is a rank that has had no work.
typedef struct {
    uint64_t began;        // the fuel spent when the present stretch of work began
    uint64_t aged_from;    // the same, or when it last gave work away
    uint64_t taken_age;    // what that work already had when it came
    uint64_t most_spare;   // in that stretch
    double experience;     // how much more fuel an alternative has taken than was first assumed, as a power of 2
    double usual_stretch;  // its length, in fuel
    uint32_t brief_streak; // see sched_streak_after
    uint64_t spare;        // at `seen_at`
    double seen_at, mean_spare;
} sched_load;

// `spent` is the rank's fuel so far, and `spare` the alternatives and bundles that it could give away.
uint64_t sched_load_estimate(sched_load *load, uint64_t spent, uint64_t spare);
// Whether `spare` is more than the rank has had of late. Call it at every update; `now` is in seconds.
bool sched_load_is_high(sched_load *load, double now, uint64_t spare);
// The rank has given work away. Returns the age of that work, for its taker.
uint64_t sched_load_give(sched_load *load, uint64_t spent);
void sched_load_take(sched_load *load, uint64_t age);
// The rank has run out of work.
void sched_load_end_stretch(sched_load *load, uint64_t spent);

// Some programs leave alternatives that fail at once, and handing those out only burns cores. So a streak of nets that
// were not worth their journey earns a growing rest, in fuel, before the next.
enum {
    SCHED_BRIEF_NET = 2000,         // about what it costs to wake a thread
    SCHED_BRIEF_NET_IN_TURNS = 500, // where a worker does its rank's messages too, and wakes nobody
};
uint32_t sched_streak_after(uint32_t streak, uint64_t lasted, uint64_t brief);
uint64_t sched_rest_after(uint32_t streak);

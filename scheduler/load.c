#include "scheduler/load.h"

#include <math.h>

enum {
    FORGIVEN_NETS = 14, // most branches of an uneven tree are small, so a few say nothing
    LONGEST_STREAK = 24 // a rest of some 20 ms
};

static const double FIRST_GUESS = 256; // fuel for an alternative
static const double LEARNING_RATE = 0.125, AGE_WEIGHT = 0.25, AGE_PASSED_ON = 0.8;
static const double HIGH_SPARE = 1.25;         // times the mean
static const double MEMORY_OF_SPARE = 1e-3;    // seconds
static const double LARGEST_ESTIMATE = 0x1p40; // sums over a million ranks still fit

static double age_of(const sched_load *load, uint64_t spent) {
    return (double)(spent - load->aged_from + load->taken_age);
}

// The number of alternatives tells most in a tree that is alike at every depth. In one that narrows, all ranks hold
// about as many, and the best sign is age: what has lasted long will last long.
uint64_t sched_load_estimate(sched_load *load, uint64_t spent, uint64_t spare) {
    if (spare == 0) return 0;
    if (spare > load->most_spare) load->most_spare = spare;
    const double age = age_of(load, spent);
    const double each = FIRST_GUESS * exp2(load->experience) + AGE_WEIGHT * age / (double)load->most_spare;
    return (uint64_t)fmin(1 + (double)spare * each, LARGEST_ESTIMATE);
}

// Time without work counts too. So where ranks wait for work the mean is low, and where none do, few give any away.
bool sched_load_is_high(sched_load *load, double now, uint64_t spare) {
    load->mean_spare += fmin(1, (now - load->seen_at) / MEMORY_OF_SPARE) * ((double)load->spare - load->mean_spare);
    load->seen_at = now;
    load->spare = spare;
    return (double)spare + 1 > HIGH_SPARE * load->mean_spare;
}

// A split parts with the oldest alternative, so the age goes with it. It fades, or it would follow a branch to its
// leaf.
uint64_t sched_load_give(sched_load *load, uint64_t spent) {
    const double age = age_of(load, spent);
    load->aged_from = spent;
    load->taken_age = 0;
    return (uint64_t)(age * AGE_PASSED_ON);
}

void sched_load_take(sched_load *load, uint64_t age) {
    if (age > load->taken_age) load->taken_age = age;
}

// The mean is of logarithms, or one huge branch would colour a rank's estimates for long.
void sched_load_end_stretch(sched_load *load, uint64_t spent) {
    const uint64_t lasted = spent - load->began;
    if (load->most_spare > 0) {
        const double seen = log2((1 + (double)lasted / (double)load->most_spare) / FIRST_GUESS);
        load->experience += LEARNING_RATE * (seen - load->experience);
    }
    load->usual_stretch += LEARNING_RATE * ((double)lasted - load->usual_stretch);
    load->brief_streak = sched_streak_after(load->brief_streak, lasted, SCHED_BRIEF_NET);
    load->began = load->aged_from = spent;
    load->taken_age = load->most_spare = 0;
}

uint32_t sched_streak_after(uint32_t streak, uint64_t lasted, uint64_t brief) {
    if (lasted >= brief) return 0;
    return streak < LONGEST_STREAK ? streak + 1 : streak;
}

uint64_t sched_rest_after(uint32_t streak) {
    return streak <= FORGIVEN_NETS ? 0 : (uint64_t)SCHED_BRIEF_NET << (streak - FORGIVEN_NETS);
}

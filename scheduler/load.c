#include "scheduler/load.h"

enum {
    BRIEF_NET = 2000,   // about what it costs to wake a thread
    FORGIVEN_NETS = 4,  // most branches of an uneven tree are small, so a few say nothing
    LONGEST_STREAK = 14 // a rest of some 20 ms
};

static const double LEARNING_RATE = 0.25;
static const double LARGEST_ESTIMATE = 0x1p40; // sums over a million ranks still fit

uint64_t sched_load_estimate(sched_load *load, uint64_t spent, uint64_t spare) {
    if (spare == 0) return 0;
    if (spare > load->most_spare) load->most_spare = spare;
    // Work that has outlasted its forerunners is expected to last as long again.
    const double so_far = (double)(spent - load->began) / (double)load->most_spare;
    const double estimate = (double)spare * (1 + (so_far > load->per_alternative ? so_far : load->per_alternative));
    return (uint64_t)(estimate < LARGEST_ESTIMATE ? estimate : LARGEST_ESTIMATE);
}

void sched_load_end_stretch(sched_load *load, uint64_t spent) {
    const uint64_t lasted = spent - load->began;
    const double seen = (double)lasted / (double)(load->most_spare + 1);
    load->per_alternative += LEARNING_RATE * (seen - load->per_alternative);
    load->brief_streak = sched_streak_after(load->brief_streak, lasted);
    load->began = spent;
    load->most_spare = 0;
}

uint32_t sched_streak_after(uint32_t streak, uint64_t lasted) {
    if (lasted >= BRIEF_NET) return 0;
    return streak < LONGEST_STREAK ? streak + 1 : streak;
}

uint64_t sched_rest_after(uint32_t streak) {
    return streak <= FORGIVEN_NETS ? 0 : (uint64_t)BRIEF_NET << (streak - FORGIVEN_NETS);
}

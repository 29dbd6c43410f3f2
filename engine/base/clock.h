// The time, and whether there are threads. The simulator has its own, in tests/simulator/driver.c.
#pragma once

#include <stdbool.h>
#include <time.h>

bool engine_has_threads(void);

// Seconds, on a clock that never goes back.
double engine_now(void);
void engine_nap(double seconds);

static inline struct timespec engine_timespec_of(double seconds) {
    const time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

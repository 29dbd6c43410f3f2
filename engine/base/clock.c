#include "engine/base/clock.h"

bool engine_has_threads(void) {
    return true;
}

double engine_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void engine_nap(double seconds) {
    const struct timespec length = engine_timespec_of(seconds);
    nanosleep(&length, NULL);
}

// Saves that nobody timed come often enough, and cost under 2% of a run at any moment of it.
#include "engine/job/cadence.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { FIRST_MEMORY = 10 << 20, MOST_GROWTH = 1 << 30, TICKS = 400000 };
static const double TICK = 0.25;

// Returns the longest time without a save, in a day's run whose state grows by so many bytes in each second of work.
static double simulate(double fixed_cost, double growth, double bytes_in_a_second) {
    engine_cadence cadence = {.cost = fixed_cost, .memory = FIRST_MEMORY};
    double saving = 0, longest = 0;
    for (uint32_t tick = 1; tick <= TICKS; tick++) {
        const double work = tick * TICK, grown = growth * work < MOST_GROWTH ? growth * work : MOST_GROWTH;
        const uint64_t memory = FIRST_MEMORY + (uint64_t)grown;
        if (work + saving - cadence.ended > longest) longest = work + saving - cadence.ended;
        if (!engine_is_save_due(&cadence, work + saving, memory)) continue;
        const double cost = fixed_cost + grown / bytes_in_a_second;
        saving += cost;
        cadence = (engine_cadence){work + saving, cost, memory, true};
        assert_true(saving < 0.02 * (work + saving));
    }
    return longest;
}

static void the_interval_follows_the_cost(void **state) {
    (void)state;
    assert_true(simulate(0.01, 0, 1) <= 601);
    assert_true(simulate(0.01, 1e8, 2e8) <= 601);
    assert_true(simulate(0.5, 1e5, 2e8) <= 601);
    assert_in_range(simulate(30, 0, 1), 1500, 3000);
}

static void a_cheap_save_comes_within_seconds(void **state) {
    (void)state;
    const engine_cadence cadence = {.cost = 0.01, .memory = FIRST_MEMORY};
    assert_false(engine_is_save_due(&cadence, 1, FIRST_MEMORY));
    assert_true(engine_is_save_due(&cadence, 2, FIRST_MEMORY));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_interval_follows_the_cost),
                                       cmocka_unit_test(a_cheap_save_comes_within_seconds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

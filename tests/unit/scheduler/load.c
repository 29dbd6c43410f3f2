// A rank's estimate of its work follows what it holds, learns, gives and takes.
#include "scheduler/load.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { SPARE = 8, LONG_TIME = 10000000 };

static uint64_t first_estimate(void) {
    return sched_load_estimate(&(sched_load){0}, 0, SPARE);
}

static void age_goes_with_the_work_that_is_given(void **state) {
    (void)state;
    sched_load giver = {0}, taker = {0};
    const uint64_t before = sched_load_estimate(&giver, LONG_TIME, SPARE);
    assert_true(before > 100 * first_estimate());
    sched_load_take(&taker, sched_load_give(&giver, LONG_TIME));
    assert_int_equal(sched_load_estimate(&giver, LONG_TIME, SPARE), first_estimate());
    assert_in_range(sched_load_estimate(&taker, 0, SPARE), before / 2, before - 1);
}

static void long_stretches_raise_the_estimate_and_brief_ones_lower_it(void **state) {
    (void)state;
    sched_load slow = {0}, quick = {0};
    for (uint64_t i = 1; i <= 20; i++) {
        sched_load_estimate(&slow, slow.began, SPARE);
        sched_load_end_stretch(&slow, i * LONG_TIME);
        sched_load_estimate(&quick, quick.began, SPARE);
        sched_load_end_stretch(&quick, i * SPARE);
    }
    assert_true(sched_load_estimate(&slow, slow.began, SPARE) > 10 * first_estimate());
    assert_true(sched_load_estimate(&quick, quick.began, SPARE) < first_estimate() / 10);
    assert_int_equal(sched_rest_after(slow.brief_streak), 0);
    assert_true(sched_rest_after(quick.brief_streak) > 0);
}

static void spare_is_high_after_a_wait_and_not_when_it_is_usual(void **state) {
    (void)state;
    sched_load waited = {0}, steady = {0};
    for (uint32_t tick = 0; tick < 100; tick++) {
        sched_load_is_high(&waited, 1e-4 * tick, 0);
        sched_load_is_high(&steady, 1e-4 * tick, SPARE);
    }
    assert_true(sched_load_is_high(&waited, 0.01, SPARE));
    assert_false(sched_load_is_high(&steady, 0.01, SPARE));
    assert_true(sched_load_is_high(&steady, 0.01, (uint64_t)2 * SPARE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(age_goes_with_the_work_that_is_given),
        cmocka_unit_test(long_stretches_raise_the_estimate_and_brief_ones_lower_it),
        cmocka_unit_test(spare_is_high_after_a_wait_and_not_when_it_is_usual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

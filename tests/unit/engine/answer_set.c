#include "engine/output/answer_set.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <cmocka.h>

static engine_candidate candidate_of(const void *data, size_t length) {
    const netfmt_bytes answer = {data, length};
    return (engine_candidate){.answer = answer, .hash = engine_hash_of(answer)};
}

static void answers_with_one_hash_stay_apart(void **state) {
    (void)state;
    engine_answer_set *set = engine_answer_set_new(1, NULL);
    const char *const texts[] = {"ab", "", "a", "ac", "ab", ""};
    engine_candidate batch[6];
    for (size_t i = 0; i < 6; i++)
        batch[i] = (engine_candidate){{(const uint8_t *)texts[i], strlen(texts[i])}, .hash = 7};
    assert_true(engine_answer_set_add(set, batch, 6));
    for (size_t i = 0; i < 6; i++) assert_int_equal(batch[i].is_new, i < 4);
    engine_answer_set_free(set);
}

// Returns how many batches found the budget spent.
static uint32_t add_twice(uint32_t threads, amno_budget *budget) {
    enum { BATCH = 100, COUNT = 50000 };
    engine_answer_set *set = engine_answer_set_new(threads, budget);
    uint32_t refusals = 0;
    for (uint32_t start = 0; start < 2 * COUNT; start += BATCH) {
        uint32_t numbers[BATCH];
        engine_candidate batch[BATCH];
        for (uint32_t i = 0; i < BATCH; i++) {
            numbers[i] = (start + i) % COUNT;
            batch[i] = candidate_of(&numbers[i], sizeof *numbers);
        }
        refusals += !engine_answer_set_add(set, batch, BATCH);
        for (uint32_t i = 0; i < BATCH; i++) assert_int_equal(batch[i].is_new, start < COUNT);
    }
    engine_answer_set_free(set);
    return refusals;
}

static void nothing_is_lost_in_growing_even_past_the_budget(void **state) {
    (void)state;
    amno_budget ample = {1 << 22}, tight = {1 << 16};
    assert_int_equal(add_twice(1, NULL), 0);
    assert_int_equal(add_twice(8, &ample), 0);
    assert_in_range((1 << 22) - atomic_load(&ample.remaining), 50000 * (5 + 8), 50000 * (5 + 24));
    assert_true(add_twice(1, &tight) > 0);
}

static void every_rank_owns_a_fair_share(void **state) {
    (void)state;
    uint32_t shares[7] = {0};
    for (uint32_t i = 0; i < 70000; i++) shares[engine_owner_of(candidate_of(&i, sizeof i).hash, 7)]++;
    for (size_t i = 0; i < 7; i++) assert_in_range(shares[i], 9500, 10500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_with_one_hash_stay_apart),
        cmocka_unit_test(nothing_is_lost_in_growing_even_past_the_budget),
        cmocka_unit_test(every_rank_owns_a_fair_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// What the balancer needs of a machine: a split leaves both sides real work, and a long range shows in the load.
#include "amno/amno.h"
#include "netfmt/flogol/flogol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static uint64_t substitutions_to_the_end(amno_machine *machine) {
    const uint64_t before = amno_statistics_of(machine)->substitutions;
    int64_t fuel = INT64_MAX;
    assert_int_equal(amno_run(machine, &fuel).kind, AMNO_IDLE);
    return amno_statistics_of(machine)->substitutions - before;
}

static void check_first_split(const char *path, const char *define, uint64_t least_spare) {
    netfmt_buffer bytes = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&(netfmt_flogol_request){path, .defines = {&define, 1}}, &bytes);
    assert_non_null(grammar);
    amno_program *program = amno_program_new(grammar, &(amno_options){.count_only = true});
    amno_machine *giver = amno_machine_new(program, NULL), *taker = amno_machine_new(program, NULL);
    bytes.count = 0;
    amno_pack_query(program, &bytes);
    amno_give(giver, netfmt_bytes_of(&bytes));
    int64_t fuel = 2000;
    assert_int_equal(amno_run(giver, &fuel).kind, AMNO_PAUSED);
    assert_true(amno_spare(giver) >= least_spare);

    bytes.count = 0;
    assert_true(amno_split(giver, false, &bytes));
    amno_give(taker, netfmt_bytes_of(&bytes));
    const uint64_t kept = substitutions_to_the_end(giver), given = substitutions_to_the_end(taker);
    assert_true(kept > given / 30 && given > kept / 30);
    amno_machine_free(giver);
    amno_machine_free(taker);
    amno_program_free(program);
    netfmt_grammar_free(grammar);
    free(bytes.items);
}

static void a_tree_that_narrows_is_split_into_two_real_parts(void **state) {
    (void)state;
    check_first_split("tests/bench/core/queens.flg", "N=10", 2);
}

static void the_members_of_a_range_count_as_alternatives(void **state) {
    (void)state;
    check_first_split("tests/bench/core/uts.flg", "N=2000", 1000);
}

static void a_range_is_split_between_two_of_its_answers(void **state) {
    (void)state;
    netfmt_buffer bytes = {0};
    const netfmt_flogol_request request = {.path = "jobs/queens.flg", .query = "{: 1..1000}"};
    netfmt_grammar *grammar = netfmt_flogol_load(&request, &bytes);
    assert_non_null(grammar);
    amno_program *program = amno_program_new(grammar, &(amno_options){0});
    amno_machine *machine = amno_machine_new(program, NULL);
    bytes.count = 0;
    amno_pack_query(program, &bytes);
    amno_give(machine, netfmt_bytes_of(&bytes));
    int64_t fuel = INT64_MAX;
    assert_int_equal(amno_run(machine, &fuel).kind, AMNO_ANSWER);
    assert_true(amno_split(machine, false, &bytes));
    uint32_t kept = 0;
    while (amno_run(machine, &fuel).kind == AMNO_ANSWER) kept++;
    assert_int_equal(kept, 500);
    amno_machine_free(machine);
    amno_program_free(program);
    netfmt_grammar_free(grammar);
    free(bytes.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_that_narrows_is_split_into_two_real_parts),
        cmocka_unit_test(the_members_of_a_range_count_as_alternatives),
        cmocka_unit_test(a_range_is_split_between_two_of_its_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

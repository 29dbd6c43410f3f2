// Bundles that are cut short, machines that run out of memory, templates, and division by constants.
#include "amno/amno.h"
#include "amno/share/pack.h"
#include "netfmt/flogol/flogol.h"
#include "netfmt/token.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

typedef struct {
    netfmt_grammar *grammar;
    amno_program *program;
} loaded;

static loaded load(const char *text) {
    netfmt_buffer diagnostics = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(&(netfmt_flogol_request){.path = "t.flg", .text = text}, &diagnostics);
    free(diagnostics.items);
    assert_non_null(grammar);
    return (loaded){grammar, amno_program_new(grammar, &(amno_options){.count_only = true})};
}

static void unload(loaded program) {
    amno_program_free(program.program);
    netfmt_grammar_free(program.grammar);
}

static amno_machine *start(loaded program, amno_budget *budget) {
    netfmt_buffer query = {0};
    amno_machine *machine = amno_machine_new(program.program, budget);
    amno_pack_query(program.program, &query);
    amno_give(machine, netfmt_bytes_of(&query));
    free(query.items);
    return machine;
}

static amno_event_kind run(amno_machine *machine, int64_t fuel) {
    return amno_run(machine, &fuel).kind;
}

static void a_bundle_cut_anywhere_is_refused(void **state) {
    (void)state;
    const loaded program = load("USE Lists; QUERY = {: p,x,\"s\" ? x<>p & p=Permutation([1,2,Pow(2,70),4])};");
    amno_machine *machine = start(program, NULL);
    assert_int_equal(run(machine, 12), AMNO_PAUSED);
    netfmt_buffer saved = {0};
    amno_save(machine, &saved);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&saved));
    const netfmt_bytes bundle = netfmt_get_bytes(&reader);
    for (size_t length = 0; length <= bundle.length; length++) {
        amno_machine *other = amno_machine_new(program.program, NULL);
        amno_give(other, (netfmt_bytes){bundle.data, length});
        const bool whole = length == bundle.length;
        assert_int_equal(run(other, INT32_MAX), whole ? AMNO_IDLE : AMNO_ERROR);
        assert_int_equal(amno_statistics_of(other)->answers, whole ? 24 - amno_statistics_of(machine)->answers : 0);
        amno_machine_free(other);
    }
    free(saved.items);
    amno_machine_free(machine);
    unload(program);
}

// The query's point 0 is bound to [p1|p1], and point 1 to [p|p] for each p in turn.
static void a_bundle_whose_bindings_close_a_cycle_is_refused(void **state) {
    (void)state;
    const loaded program = load("QUERY = {: 1};");
    for (uint8_t inmost = 0; inmost <= 2; inmost++) {
        netfmt_buffer bundle = {0};
        netfmt_put(&bundle, (const uint8_t[]){1, 0, 0, AMNO_RECORD_QUERY}, 4);
        netfmt_put_token(&bundle, NETFMT_TOKEN_POINT, 0);
        for (uint8_t point = 0; point <= 1; point++) {
            netfmt_put(&bundle, (const uint8_t[]){AMNO_RECORD_BIND, point}, 2);
            netfmt_put_token(&bundle, NETFMT_TOKEN_CONSTRUCTOR, NETFMT_LCONS);
            for (int child = 0; child < 2; child++) netfmt_put_token(&bundle, NETFMT_TOKEN_POINT, point ? inmost : 1);
        }
        netfmt_put(&bundle, (const uint8_t[]){AMNO_RECORD_NET, 1}, 2);
        amno_machine *machine = amno_machine_new(program.program, NULL);
        amno_give(machine, netfmt_bytes_of(&bundle));
        assert_int_equal(run(machine, INT32_MAX), inmost == 2 ? AMNO_IDLE : AMNO_ERROR);
        amno_machine_free(machine);
        free(bundle.items);
    }
    unload(program);
}

static void a_machine_out_of_memory_loses_nothing(void **state) {
    (void)state;
    const char *const texts[] = {
        "Deep = {n : IF n=0 THEN 0 ELSE @(n-1)+1 END}; QUERY = {: 1..3 ? Deep(300000)>0};",
        "QUERY = {: n ? n=1..3 & ShiftLeft(n,16000000)%2=0};",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const loaded program = load(texts[i]);
        const int64_t bytes = 2 << 20;
        amno_budget budget = {bytes};
        amno_machine *machine = start(program, &budget), *other = amno_machine_new(program.program, NULL);
        assert_int_equal(run(machine, INT32_MAX), AMNO_NO_MEMORY);
        netfmt_buffer saved = {0};
        amno_save(machine, &saved);
        for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&saved)); netfmt_remaining(&reader);)
            amno_give(other, netfmt_get_bytes(&reader));
        assert_int_equal(run(other, INT32_MAX), AMNO_IDLE);
        assert_int_equal(amno_statistics_of(other)->answers, 3);
        free(saved.items);
        amno_machine_free(machine);
        amno_machine_free(other);
        assert_int_equal(budget.remaining, bytes);
        unload(program);
    }
}

// The warning stops the machine just as its inner search has run out.
static void a_split_and_a_save_at_any_moment_lose_nothing(void **state) {
    (void)state;
    const loaded program = load("USE Lists; Pick = {n : n} | {n : n+1} | {n : n+2};"
                                "QUERY = {: ? n=Pick(0) & Bag[{k : k/0}](n)=_};");
    for (int64_t fuel = 1; fuel < 40; fuel++) {
        amno_machine *machine = start(program, NULL), *other = amno_machine_new(program.program, NULL);
        netfmt_buffer given = {0}, saved = {0};
        run(machine, fuel);
        if (amno_split(machine, true, &given)) amno_give(other, netfmt_bytes_of(&given));
        amno_save(machine, &saved);
        for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&saved)); netfmt_remaining(&reader);)
            amno_give(other, netfmt_get_bytes(&reader));
        while (run(other, INT32_MAX) != AMNO_IDLE) continue;
        assert_int_equal(amno_statistics_of(machine)->answers + amno_statistics_of(other)->answers, 3);
        free(given.items);
        free(saved.items);
        amno_machine_free(machine);
        amno_machine_free(other);
    }
    unload(program);
}

// A constant divisor becomes a multiplication; one that comes through a call stays a division.
static void division_by_a_constant_is_exact(void **state) {
    (void)state;
    const char *const divisors[] = {"1", "2", "3", "7", "1000000007", "576460752303423489", "1152921504606846975"};
    for (size_t i = 0; i < sizeof divisors / sizeof *divisors; i++) {
        char text[600];
        snprintf(text, sizeof text,
                 "D = %s; Top = 1152921504606846975; Hide = {0,d : d} | {n,d : @(n-1,d) ? n>0};"
                 "QUERY = {: ? d=Hide(1,D) & x=(0 | D | Top/D*D | Top)+(-9..9) & x/D=x/d & x%%D=x%%d};",
                 divisors[i]);
        const loaded program = load(text);
        amno_machine *machine = start(program, NULL);
        assert_int_equal(run(machine, INT32_MAX), AMNO_IDLE);
        assert_int_equal(amno_statistics_of(machine)->answers, 4 * 19);
        amno_machine_free(machine);
        unload(program);
    }
}

static void a_taker_compiles_a_frame_that_it_resumes_often(void **state) {
    (void)state;
    const loaded program = load("QUERY = {: x ? x=1..20000 & (x*x+1)%7=3};");
    amno_machine *whole = start(program, NULL), *giver = start(program, NULL);
    amno_machine *taker = amno_machine_new(program.program, NULL);
    netfmt_buffer bundle = {0};
    assert_int_equal(run(whole, INT32_MAX), AMNO_IDLE);
    assert_int_equal(run(giver, 100), AMNO_PAUSED);
    assert_true(amno_split(giver, true, &bundle));
    amno_give(taker, netfmt_bytes_of(&bundle));
    assert_int_equal(run(giver, INT32_MAX), AMNO_IDLE);
    assert_int_equal(run(taker, INT32_MAX), AMNO_IDLE);
    const amno_statistics *all = amno_statistics_of(whole), *kept = amno_statistics_of(giver);
    const amno_statistics *taken = amno_statistics_of(taker);
    assert_int_equal(all->answers, 5714);
    assert_int_equal(kept->answers + taken->answers, all->answers);
    assert_true(taken->answers > 2000);
    assert_in_range(kept->substitutions + taken->substitutions, all->substitutions - 100, all->substitutions + 100);
    assert_true(program.program->templates.keys.count > 0);
    amno_machine_free(whole);
    amno_machine_free(giver);
    amno_machine_free(taker);
    free(bundle.items);
    unload(program);
}

// The list is known only while y is bound, and few of the alternatives reach the call that needs it.
static void a_taker_does_not_walk_a_long_term_for_each_alternative(void **state) {
    (void)state;
    const loaded program = load("Make = {0,y : [y]} | {n,y : [n|@(n-1,y)] ? n>0};"
                                "Pick = {[_|_] : 1..40000} | {[] : 0}; Last = {[x] : x} | {[_,b|t] : @([b|t])};"
                                "QUERY = {: Last(l) ? l=Make(5000,y) & y=Pick(l) & y%10000=0};");
    amno_machine *giver = start(program, NULL), *taker = amno_machine_new(program.program, NULL);
    assert_int_equal(run(giver, 6000), AMNO_PAUSED);
    netfmt_buffer saved = {0};
    amno_save(giver, &saved);
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&saved)); netfmt_remaining(&reader);)
        amno_give(taker, netfmt_get_bytes(&reader));
    assert_int_equal(run(taker, 100000), AMNO_IDLE);
    assert_int_equal(amno_statistics_of(taker)->answers, 4);
    free(saved.items);
    amno_machine_free(giver);
    amno_machine_free(taker);
    unload(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_bundle_cut_anywhere_is_refused),
                                       cmocka_unit_test(a_bundle_whose_bindings_close_a_cycle_is_refused),
                                       cmocka_unit_test(a_machine_out_of_memory_loses_nothing),
                                       cmocka_unit_test(a_split_and_a_save_at_any_moment_lose_nothing),
                                       cmocka_unit_test(a_taker_compiles_a_frame_that_it_resumes_often),
                                       cmocka_unit_test(a_taker_does_not_walk_a_long_term_for_each_alternative),
                                       cmocka_unit_test(division_by_a_constant_is_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

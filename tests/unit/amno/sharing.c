// Bundles hold shared state once, in both their forms, and a damaged large one is refused or runs safely.
#include "amno/amno.h"
#include "netfmt/flogol/flogol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

// Each query leaves N open choices over N things that they share, and has 2^N answers.
static const char DEFINITIONS[] =
    "USE Lists; N = %d;"
    "Each = {[],_ :} | {[x|t],k : ? x=1..k & @(t,k)};"
    "Apart = {[],_ :} | {[x|t],k : ? x<>k & @(t,k)};"
    "Pairs = {[],_ :} | {[x|t],k : ? [1,x,k]<>[1,k,3] & @(t,k)};"
    "Sums = {[],_ :} | {[x|t],k : ? x*k>0 & @(t,k)};"
    "Big = {[x,_] : ? x>5}; Nots = {[],_ :} | {[x|t],k : ? Not[Big]([x,k]) & @(t,k)};"
    "Copies = {0,_ : []} | {n,x : [x|@(n-1,x)] ? n>0}; Ones = {[],_ :} | {[x|t],k : ? x=2..k & @(t,k)};"
    "Three = {[] : 3} | {[x|t] : @(t) ? x=1..2}; Two = {[] : 2} | {[_|t] : @(t)};"
    "QUERY = {: ? Length(l)=N & %s};";
static const char *const BODIES[] = {
    "Apart(l,k) & k=Three(l)", "Pairs(l,k) & k=Three(l)", "Sums(l,k) & k=Three(l)",
    "Nots(l,k) & k=Three(l)",  "Each(l,k) & k=Two(l)",    "c=Copies(N,Pow(7,100*N)) & Length(c)>Three(l)",
};
enum { BODY_COUNT = sizeof BODIES / sizeof *BODIES };

typedef struct {
    netfmt_grammar *grammar;
    amno_program *program;
    amno_machine *machine;
} search;

// A machine that always collects also takes every heap for large.
static search start(const char *body, int size, amno_options options) {
    char text[sizeof DEFINITIONS + 100];
    snprintf(text, sizeof text, DEFINITIONS, size, body);
    netfmt_buffer bytes = {0};
    search run = {.grammar = netfmt_flogol_load(&(netfmt_flogol_request){.path = "t.flg", .text = text}, &bytes)};
    assert_non_null(run.grammar);
    run.program = amno_program_new(run.grammar, &options);
    run.machine = amno_machine_new(run.program, NULL);
    bytes.count = 0;
    amno_pack_query(run.program, &bytes);
    amno_give_buffer(run.machine, bytes);
    return run;
}

static void finish(search run) {
    amno_machine_free(run.machine);
    amno_program_free(run.program);
    netfmt_grammar_free(run.grammar);
}

static void a_save_and_a_split_grow_in_step_with_the_search(void **state) {
    (void)state;
    for (size_t body = 0; body < BODY_COUNT; body++) {
        netfmt_buffer saved[2] = {{0}}, split[2] = {{0}};
        for (size_t i = 0; i < 2; i++) {
            const search run = start(BODIES[body], i ? 2000 : 200, (amno_options){0});
            assert_int_equal(amno_run(run.machine, &(int64_t){INT32_MAX}).kind, AMNO_ANSWER);
            amno_save(run.machine, &saved[i]);
            assert_true(amno_split(run.machine, true, &split[i]));
            finish(run);
        }
        assert_in_range(saved[1].count, 2000, 14 * saved[0].count);
        assert_in_range(split[1].count, 1000, 14 * split[0].count);
        for (size_t i = 0; i < 2; i++) free(saved[i].items), free(split[i].items);
    }
}

// Goes on in a new machine after every so much fuel.
static uint64_t count_in_legs(search *run, int64_t fuel) {
    uint64_t answers = 0;
    for (amno_event_kind last = AMNO_PAUSED; last != AMNO_IDLE;) {
        do last = amno_run(run->machine, &(int64_t){1}).kind;
        while (last == AMNO_PAUSED && amno_statistics_of(run->machine)->substitutions < (uint64_t)fuel);
        assert_true(last == AMNO_PAUSED || last == AMNO_IDLE);
        answers += amno_statistics_of(run->machine)->answers;
        netfmt_buffer split = {0}, saved = {0};
        amno_machine *next = amno_machine_new(run->program, NULL);
        if (amno_split(run->machine, true, &split)) amno_give_buffer(next, split);
        amno_save(run->machine, &saved);
        for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&saved)); netfmt_remaining(&reader);)
            amno_give(next, netfmt_get_bytes(&reader));
        free(saved.items);
        amno_machine_free(run->machine);
        run->machine = next;
    }
    return answers;
}

static void waiting_elements_last_through_any_number_of_legs(void **state) {
    (void)state;
    for (size_t body = 0; body < BODY_COUNT; body++) {
        for (int64_t fuel = 8; fuel < 20; fuel++) {
            search run = start(BODIES[body], 6, (amno_options){.count_only = true, .collect_always = fuel % 2});
            assert_int_equal(count_in_legs(&run, fuel), 64);
            finish(run);
        }
    }
    // Only eight of the ranges that wake together have two members.
    for (int64_t fuel = 7; fuel < 11; fuel++) {
        search run = start("Length(m)=8 & Ones(l,k) & Each(m,k) & k=Two(l)", 40,
                           (amno_options){.count_only = true, .collect_always = fuel % 2});
        assert_int_equal(count_in_legs(&run, fuel), 256);
        finish(run);
    }
}

static void a_damaged_large_bundle_does_no_harm(void **state) {
    (void)state;
    const search run =
        start("Pairs(l,k) & Nots(l,k) & Sums(l,k) & k=Three(l)", 3, (amno_options){.collect_always = true});
    assert_int_equal(amno_run(run.machine, &(int64_t){INT32_MAX}).kind, AMNO_ANSWER);
    netfmt_buffer saved = {0};
    amno_save(run.machine, &saved);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&saved));
    const netfmt_bytes bundle = netfmt_get_bytes(&reader);
    assert_true(amno_bytes_to_unpack(bundle) > 0);
    for (size_t place = 0; place < bundle.length; place++) {
        amno_machine *machine = amno_machine_new(run.program, NULL);
        amno_give(machine, (netfmt_bytes){bundle.data, place});
        assert_int_equal(amno_run(machine, &(int64_t){1000}).kind, AMNO_ERROR);
        amno_machine_free(machine);
        for (uint32_t bit = 0; bit < 8; bit++) {
            amno_budget budget = {1 << 24};
            const netfmt_buffer copy = {netfmt_duplicate(bundle.data, bundle.length, 1), bundle.length, bundle.length};
            copy.items[place] ^= (uint8_t)(1U << bit);
            machine = amno_machine_new(run.program, &budget);
            amno_give_buffer(machine, copy);
            for (int64_t fuel = 300; fuel > 0 && amno_run(machine, &fuel).kind == AMNO_ANSWER;) fuel--;
            amno_machine_free(machine);
            assert_int_equal(budget.remaining, 1 << 24);
        }
    }
    free(saved.items);
    finish(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_save_and_a_split_grow_in_step_with_the_search),
                                       cmocka_unit_test(waiting_elements_last_through_any_number_of_legs),
                                       cmocka_unit_test(a_damaged_large_bundle_does_no_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// The accounts of forks: they let a wavefront grow to its full width, and keep useless forks rare.
#include "amno/amno.h"
#include "netfmt/flogol/flogol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

typedef struct {
    uint64_t rounds, forks, refusals, bytes, substitutions;
} tally;

// The taker is asked for forks too, as it would be among idle workers. It gets them back as they left.
static amno_event do_fork(amno_machine *taker, netfmt_bytes fork_message) {
    amno_take_fork(taker, fork_message);
    for (uint64_t id = 1;; id++) {
        const amno_event event = amno_run(taker, &(int64_t){2048});
        if (event.kind == AMNO_RETURNED) return event;
        netfmt_buffer own = {0};
        if (amno_spare_forks(taker) && amno_fork(taker, id, false, &own)) amno_join(taker, id, netfmt_bytes_of(&own));
        free(own.items);
    }
}

// In each round the owner works for `fuel`, and gives all the forks that it offers. They are back for the next round.
static tally run_in_rounds(const netfmt_flogol_request *request, int64_t fuel) {
    netfmt_buffer bytes = {0};
    netfmt_grammar *grammar = netfmt_flogol_load(request, &bytes);
    assert_non_null(grammar);
    amno_program *program = amno_program_new(grammar, &(amno_options){.workers = 64, .count_only = true});
    amno_machine *owner = amno_machine_new(program, NULL), *taker = amno_machine_new(program, NULL);
    bytes.count = 0;
    amno_pack_query(program, &bytes);
    amno_give(owner, netfmt_bytes_of(&bytes));
    tally all = {0};
    NETFMT_VECTOR(netfmt_buffer) away = {0};
    for (; amno_run(owner, &(int64_t){fuel}).kind != AMNO_IDLE; all.rounds++) {
        for (; away.count; away.count--) {
            netfmt_buffer *fork_message = &away.items[away.count - 1];
            const amno_event home = do_fork(taker, netfmt_bytes_of(fork_message));
            all.bytes += fork_message->count + home.bytes.length;
            amno_join(owner, all.rounds << 32 | away.count, home.bytes);
            free(fork_message->items);
        }
        while (amno_spare_forks(owner)) {
            netfmt_buffer fork_message = {0};
            if (amno_fork(owner, (all.rounds + 1) << 32 | (away.count + 1), false, &fork_message))
                NETFMT_PUSH(away, fork_message);
            else
                all.refusals++;
        }
        all.forks += away.count;
    }
    assert_int_equal(amno_statistics_of(owner)->answers, 1);
    all.substitutions = amno_statistics_of(owner)->substitutions + amno_statistics_of(taker)->substitutions;
    for (size_t i = 0; i < away.count; i++) free(away.items[i].items);
    free(away.items);
    amno_machine_free(owner);
    amno_machine_free(taker);
    amno_program_free(program);
    netfmt_grammar_free(grammar);
    free(bytes.items);
    return all;
}

static void a_wavefront_takes_rounds_by_its_tiers_and_not_its_tiles(void **state) {
    (void)state;
    const uint64_t tiers = 2 * 12 - 1;
    const char *defines[] = {"Tiles=12", "Side=400"};
    const tally all =
        run_in_rounds(&(netfmt_flogol_request){"jobs/edit_distance.flg", .defines = {defines, 2}}, 400L * 400);
    assert_in_range(all.rounds, tiers, 2 * tiers);
    assert_in_range(all.refusals, 0, all.rounds / 4);
}

static void forks_that_do_not_pay_move_few_bytes(void **state) {
    (void)state;
    const char *define = "N=30";
    const tally all =
        run_in_rounds(&(netfmt_flogol_request){"tests/bench/more/derivative.flg", .defines = {&define, 1}}, 2048);
    assert_in_range(all.bytes, 1, all.substitutions / 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wavefront_takes_rounds_by_its_tiers_and_not_its_tiles),
        cmocka_unit_test(forks_that_do_not_pay_move_few_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

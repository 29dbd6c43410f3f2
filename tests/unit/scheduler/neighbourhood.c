#include "scheduler/neighbourhood.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_RANKS = 4096 };

static uint32_t hosts[MOST_RANKS];

static void fill_hosts_in_turn(uint32_t count, uint32_t per_host) {
    for (uint32_t rank = 0; rank < count; rank++) hosts[rank] = rank - rank % per_host;
}

// As a rank gets it from rank 0.
static sched_position locate(uint32_t rank, uint32_t count, uint32_t radius) {
    sched_position *all = sched_locate_all(hosts, count, radius);
    netfmt_buffer sent = {0};
    sched_put_position(&sent, &all[rank]);
    for (uint32_t i = 0; i < count; i++) sched_position_free(&all[i]);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&sent));
    const sched_position position = sched_get_position(&reader);
    assert_true(!reader.failed && netfmt_remaining(&reader) == 0);
    free(sent.items);
    free(all);
    return position;
}

static void check_tree(uint32_t count, uint32_t radius) {
    sched_position *all = sched_locate_all(hosts, count, radius);
    uint32_t edges = 0, helped[MOST_RANKS] = {0};
    for (uint32_t rank = 0; rank < count; rank++) {
        const sched_position *own = &all[rank];
        assert_true((own->root > rank ? own->root - rank : rank - own->root) <= radius);
        assert_int_equal(all[own->root].root, own->root);
        for (uint32_t i = 0; i < own->helper_count; i++) {
            assert_int_not_equal(own->helpers[i], rank);
            assert_true(++helped[own->helpers[i]] <= SCHED_MOST_HELPERS);
        }
        assert_true(count == 1 || own->helper_count > 0);
        assert_int_equal(own->parent == SCHED_NOBODY, rank == 0);
        assert_true(rank == 0 || all[own->parent].led_count > own->led_count); // so there is no cycle
        for (uint32_t i = 0; i < own->child_count; i++) assert_int_equal(all[own->children[i]].parent, rank);
        edges += own->child_count;
    }
    assert_int_equal(edges, count - 1);
    for (uint32_t rank = 0; rank < count; rank++) sched_position_free(&all[rank]);
    free(all);
}

static void roots_form_one_tree_within_the_radius(void **state) {
    (void)state;
    const uint32_t radii[] = {1, 2, 3, 7, INT32_MAX}, host_sizes[] = {1, 2, 5, 100};
    for (uint32_t count = 1; count <= 60; count++) {
        for (size_t i = 0; i < sizeof host_sizes / sizeof *host_sizes; i++) {
            fill_hosts_in_turn(count, host_sizes[i]);
            for (size_t j = 0; j < sizeof radii / sizeof *radii; j++) check_tree(count, radii[j]);
        }
    }
}

static void ranks_dealt_round_the_hosts_are_grouped_by_host(void **state) {
    (void)state;
    for (uint32_t rank = 0; rank < 20; rank++) hosts[rank] = rank % 4;
    for (uint32_t rank = 0; rank < 20; rank++) {
        sched_position position = locate(rank, 20, 4);
        assert_int_equal(hosts[position.root], hosts[rank]);
        sched_position_free(&position);
    }
}

static void by_default_no_rank_has_over_a_hundred_peers(void **state) {
    (void)state;
    const uint32_t host_sizes[] = {1, 32, 128};
    for (size_t i = 0; i < sizeof host_sizes / sizeof *host_sizes; i++) {
        fill_hosts_in_turn(MOST_RANKS, host_sizes[i]);
        const uint32_t radius = sched_default_radius(hosts, MOST_RANKS);
        for (uint32_t rank = 0; rank < MOST_RANKS; rank++) {
            sched_position position = locate(rank, MOST_RANKS, radius);
            assert_true(position.child_count + 1 + 2 * SCHED_MOST_HELPERS <= 100); // with its parent
            sched_position_free(&position);
        }
    }
}

static void helpers_lead_from_any_rank_to_all_in_few_steps(void **state) {
    (void)state;
    enum { COUNT = 1024, MOST_STEPS = 12 };
    static uint32_t helpers[COUNT][SCHED_MOST_HELPERS];
    fill_hosts_in_turn(COUNT, 32);
    for (uint32_t rank = 0; rank < COUNT; rank++) {
        sched_position position = locate(rank, COUNT, 16);
        for (uint32_t i = 0; i < SCHED_MOST_HELPERS; i++)
            helpers[rank][i] = position.helpers[i % position.helper_count];
        sched_position_free(&position);
    }
    for (uint32_t start = 0; start < COUNT; start += 37) {
        uint32_t reached_at[COUNT] = {0};
        reached_at[start] = 1;
        for (uint32_t step = 1; step <= MOST_STEPS; step++) {
            for (uint32_t rank = 0; rank < COUNT; rank++) {
                for (uint32_t i = 0; reached_at[rank] == step && i < SCHED_MOST_HELPERS; i++)
                    if (!reached_at[helpers[rank][i]]) reached_at[helpers[rank][i]] = step + 1;
            }
        }
        for (uint32_t rank = 0; rank < COUNT; rank++) assert_int_not_equal(reached_at[rank], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roots_form_one_tree_within_the_radius),
        cmocka_unit_test(ranks_dealt_round_the_hosts_are_grouped_by_host),
        cmocka_unit_test(by_default_no_rank_has_over_a_hundred_peers),
        cmocka_unit_test(helpers_lead_from_any_rank_to_all_in_few_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// The information-logic graph against brute force, on seeded graphs with nested choices.
#include "amno/compile/dependence_graph.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

// Past two blocks of a closure.
enum { MOST = 1100, MOST_TRIED_IN_SUBSETS = 10 };

typedef struct {
    amno_graph graph;
    uint32_t count;
    uint64_t random;
    bool arcs[MOST][MOST];
    uint16_t under[MOST][MOST];                   // for an operator and a choice: its alternative, from 1, or 0
    uint16_t shortest[MOST][MOST];                // arcs from one to another, or 0
    uint32_t longest[AMNO_SIDE_COUNT][MOST], top; // arcs in the longest path on each side, and of all
} model;

static uint32_t below(model *made, uint32_t bound) {
    made->random = made->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(made->random >> 33) % bound;
}

static bool exclude(const model *made, uint32_t a, uint32_t b) {
    for (uint32_t choice = 0; choice < a && choice < b; choice++)
        if (made->under[a][choice] && made->under[b][choice] && made->under[a][choice] != made->under[b][choice])
            return true;
    return false;
}

static void join(model *made, uint32_t from, uint32_t to) {
    made->arcs[from][to] = true;
    amno_add_arc(&made->graph, from);
}

static void add_operators(model *made, uint32_t end, uint32_t choice, uint32_t place, uint32_t most_arcs) {
    const uint32_t alternative = choice == NETFMT_NONE ? choice : amno_add_alternative(&made->graph, choice, place);
    while (made->count < end) {
        const uint32_t number = made->count++;
        assert_int_equal(amno_add_operator(&made->graph, alternative), number);
        if (choice != NETFMT_NONE) {
            memcpy(made->under[number], made->under[choice], sizeof *made->under);
            made->under[number][choice] = (uint16_t)(place + 1);
            join(made, choice, number);
        }
        for (uint32_t arcs = number ? below(made, most_arcs + 1) : 0; arcs; arcs--) {
            const uint32_t from = number - 1 - below(made, below(made, 2) && number > 8 ? 8 : number);
            if (!exclude(made, from, number)) join(made, from, number);
        }
        for (uint32_t i = 0, count = below(made, 5) ? 0 : 2 + below(made, 2); i < count; i++)
            add_operators(made, made->count + below(made, (end - made->count) / 2 + 1), number, i, most_arcs);
    }
}

// Every arc is tried as the last of a path from every operator.
static void find_paths(model *made) {
    for (uint32_t to = 0; to < made->count; to++) {
        for (uint32_t last = 0; last < to; last++) {
            for (uint32_t from = 0; made->arcs[last][to] && from <= last; from++) {
                const uint16_t length = (uint16_t)(made->shortest[from][last] + 1), known = made->shortest[from][to];
                if ((from == last || length > 1) && (!known || length < known)) made->shortest[from][to] = length;
            }
        }
    }
    uint32_t *before = made->longest[AMNO_BEFORE], *after = made->longest[AMNO_AFTER];
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t from = 0; from < made->count; from++) {
            for (uint32_t to = from + 1; to < made->count; to++) {
                if (made->arcs[from][to] && before[to] <= before[from]) before[to] = before[from] + 1, changed = true;
                if (made->arcs[from][to] && after[from] <= after[to]) after[from] = after[to] + 1, changed = true;
            }
            if (before[from] > made->top) made->top = before[from];
        }
    }
}

static void check_matrices(model *made) {
    uint64_t *row = amno_new_row(&made->graph);
    for (uint32_t i = 0; i < made->count; i++) {
        for (amno_matrix matrix = AMNO_FOLLOWS; matrix <= AMNO_CLASHES; matrix++) {
            amno_get_row(&made->graph, matrix, i, row);
            for (uint32_t j = 0; j < made->count; j++) {
                const bool follows = made->shortest[j][i], precedes = made->shortest[i][j];
                const bool excludes = matrix >= AMNO_EXCLUDES && exclude(made, i, j);
                const bool expected[] = {follows, precedes, excludes, follows || precedes || excludes};
                if (amno_row_has(row, j) != expected[matrix]) fail_msg("matrix %d is wrong at %u,%u", matrix, i, j);
            }
        }
    }
    free(row);
}

// `expected` has each operator's tier, from 1, or 0 if it is in none.
static void check_tiers(const model *made, const amno_tiers *tiers, const uint32_t *expected) {
    size_t members = 0;
    for (uint32_t i = 0; i < made->count; i++) members += expected[i] != 0;
    for (size_t tier = 0; tier < tiers->ends.count; tier++) {
        const amno_operators found = amno_tier(tiers, tier);
        assert_true(found.count > 0);
        members -= found.count;
        for (size_t i = 0; i < found.count; i++)
            assert_true(expected[found.items[i]] == tier + 1 && (i == 0 || found.items[i - 1] < found.items[i]));
    }
    assert_int_equal(members, 0);
}

static uint32_t widest_pass(const model *made, amno_operators tier) {
    uint32_t widest = 0;
    for (uint32_t subset = 0; subset < 1U << tier.count; subset++) {
        bool can_meet = true;
        for (size_t i = 0; i < tier.count; i++)
            for (size_t j = 0; j < i && subset >> i & 1; j++)
                can_meet &= !(subset >> j & 1 && exclude(made, tier.items[i], tier.items[j]));
        if (can_meet && (uint32_t)__builtin_popcount(subset) > widest) widest = (uint32_t)__builtin_popcount(subset);
    }
    return widest;
}

static void check_width(const model *made, const amno_tiers *form) {
    uint32_t widest = 0;
    for (size_t tier = 0; tier < form->ends.count; tier++) {
        if (amno_tier(form, tier).count > MOST_TRIED_IN_SUBSETS) return;
        const uint32_t width = widest_pass(made, amno_tier(form, tier));
        if (width > widest) widest = width;
    }
    assert_int_equal(amno_width_of(&made->graph, form), widest);
}

static void check_side(model *made, amno_side side) {
    uint32_t expected[MOST] = {0};
    for (uint32_t i = 0; i < made->count; i++) {
        for (uint32_t j = 0; j < made->count; j++)
            expected[j] = side == AMNO_BEFORE ? made->shortest[j][i] : made->shortest[i][j];
        amno_tiers reach = amno_reach_of(&made->graph, side, i);
        check_tiers(made, &reach, expected);
        amno_free_tiers(&reach);
    }
    for (uint32_t i = 0; i < made->count; i++)
        expected[i] = 1 + (side == AMNO_BEFORE ? made->longest[side][i] : made->top - made->longest[side][i]);
    amno_tiers form = amno_form_of(&made->graph, side);
    check_tiers(made, &form, expected);
    check_width(made, &form);
    amno_free_tiers(&form);
}

static void check_graph(uint64_t seed, uint32_t count, uint32_t most_arcs) {
    model *made = netfmt_allocate(1, sizeof *made);
    made->random = seed;
    add_operators(made, count, NETFMT_NONE, 0, most_arcs);
    find_paths(made);
    check_matrices(made);
    check_side(made, AMNO_BEFORE);
    check_side(made, AMNO_AFTER);
    amno_tiers path = amno_critical_path_of(&made->graph);
    assert_int_equal(path.members.count, count ? made->top + 1 : 0);
    for (size_t i = 1; i < path.members.count; i++)
        assert_true(made->arcs[path.members.items[i - 1]][path.members.items[i]]);
    amno_free_tiers(&path);
    amno_free_graph(&made->graph);
    free(made);
}

static void small_graphs_agree(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 280; seed++) check_graph(seed, seed % 35, seed % 4);
}

static void graphs_agree_across_words_and_blocks(void **state) {
    (void)state;
    const uint32_t counts[] = {63, 64, 65, 511, 512, 513, MOST};
    for (uint32_t i = 0; i < sizeof counts / sizeof *counts; i++) check_graph(i, counts[i], 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_graphs_agree),
                                       cmocka_unit_test(graphs_agree_across_words_and_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

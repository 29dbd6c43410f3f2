// Flow order on random graphs, against its definition computed the slow way.
#include "netfmt/flogol/lower/flow_order.h"
#include "tests/support/flogol_loading.h"

enum { ELEMENTS = 12, MOST_ARCS = 24, GRAPHS = 5000 };

static uint32_t random_below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}

static void order_slowly(const flogol_arc *arcs, size_t count, uint32_t *order) {
    bool reaches[ELEMENTS][ELEMENTS] = {{false}}, placed[ELEMENTS] = {false};
    for (size_t i = 0; i < count; i++) reaches[arcs[i].from][arcs[i].to] = true;
    for (size_t via = 0; via < ELEMENTS; via++)
        for (size_t from = 0; from < ELEMENTS; from++)
            for (size_t to = 0; to < ELEMENTS; to++) reaches[from][to] |= reaches[from][via] && reaches[via][to];
    for (size_t place = 0; place < ELEMENTS; place++) {
        bool waits[ELEMENTS] = {false};
        for (const flogol_arc *arc = arcs; arc < arcs + count; arc++)
            waits[arc->to] |= !placed[arc->from] && (arc->from < arc->to || !reaches[arc->to][arc->from]);
        uint32_t next = ELEMENTS - 1;
        for (uint32_t element = ELEMENTS; element--;)
            if (!placed[element] && !waits[element]) next = element;
        placed[order[place] = next] = true;
    }
}

static void agrees_with_the_definition(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int graph = 0; graph < GRAPHS; graph++) {
        flogol_arc arcs[MOST_ARCS];
        const size_t count = random_below(&seed, MOST_ARCS);
        for (size_t i = 0; i < count; i++) {
            arcs[i].from = random_below(&seed, ELEMENTS);
            arcs[i].to = random_below(&seed, ELEMENTS);
        }
        uint32_t expected[ELEMENTS], *order = flogol_flow_order(ELEMENTS, arcs, count);
        order_slowly(arcs, count, expected);
        assert_memory_equal(order, expected, sizeof expected);
        free(order);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_definition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "netfmt/flogol/lower/flow_order.h"

#include "netfmt/grammar.h"

#include <stdlib.h>

// The neighbours of element e are targets[starts[e]] up to targets[starts[e + 1]].
typedef struct {
    uint32_t *starts, *targets;
} adjacency;

static adjacency adjacency_of(uint32_t count, const flogol_arc *arcs, size_t arc_count, bool reversed) {
    const adjacency graph = {netfmt_allocate((size_t)count + 1, sizeof(uint32_t)),
                             netfmt_allocate(arc_count, sizeof(uint32_t))};
    for (size_t i = 0; i < arc_count; i++) graph.starts[reversed ? arcs[i].to : arcs[i].from]++;
    for (uint32_t element = 0; element < count; element++) graph.starts[element + 1] += graph.starts[element];
    for (size_t i = 0; i < arc_count; i++)
        graph.targets[--graph.starts[reversed ? arcs[i].to : arcs[i].from]] = reversed ? arcs[i].from : arcs[i].to;
    return graph;
}

// A depth-first search from each root in turn. Each element gets, as its tree, the root that reached it, plus one.
// `finished`, if given, gets the elements in the order in which the search left them.
static uint32_t *search(adjacency graph, uint32_t count, const uint32_t *roots, uint32_t *finished) {
    uint32_t *trees = netfmt_allocate(count, sizeof *trees), *path = netfmt_allocate(count, sizeof *path);
    uint32_t *next_arc = netfmt_duplicate(graph.starts, count, sizeof *next_arc);
    for (uint32_t i = count; i--;) {
        const uint32_t root = roots[i];
        if (trees[root]) continue;
        trees[root] = root + 1;
        path[0] = root;
        for (uint32_t depth = 1; depth;) {
            const uint32_t element = path[depth - 1];
            if (next_arc[element] == graph.starts[element + 1]) {
                if (finished) *finished++ = element;
                depth--;
                continue;
            }
            const uint32_t target = graph.targets[next_arc[element]++];
            if (trees[target]) continue;
            trees[target] = root + 1;
            path[depth++] = target;
        }
    }
    free(path);
    free(next_arc);
    return trees;
}

// Kosaraju's method: two elements get the same number exactly when they lie on a common cycle.
static uint32_t *find_cycles(adjacency forward, uint32_t count, const uint32_t *elements, const flogol_arc *arcs,
                             size_t arc_count) {
    uint32_t *finished = netfmt_allocate(count, sizeof *finished);
    free(search(forward, count, elements, finished));
    const adjacency backward = adjacency_of(count, arcs, arc_count, true);
    uint32_t *cycles = search(backward, count, finished, NULL);
    free(backward.starts);
    free(backward.targets);
    free(finished);
    return cycles;
}

// A binary heap, least first.
typedef struct {
    uint32_t *items;
    size_t count;
} heap;

static void heap_add(heap *ready, uint32_t element) {
    size_t at = ready->count++;
    for (; at && ready->items[(at - 1) / 2] > element; at = (at - 1) / 2) ready->items[at] = ready->items[(at - 1) / 2];
    ready->items[at] = element;
}

static uint32_t heap_take(heap *ready) {
    const uint32_t least = ready->items[0], moved = ready->items[--ready->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < ready->count; at = child) {
        if (child + 1 < ready->count && ready->items[child + 1] < ready->items[child]) child++;
        if (moved <= ready->items[child]) break;
        ready->items[at] = ready->items[child];
    }
    ready->items[at] = moved;
    return least;
}

// Inside a cycle, only arcs that agree with the written order count.
static bool arc_counts(const uint32_t *cycles, uint32_t from, uint32_t to) {
    return from < to || cycles[from] != cycles[to];
}

uint32_t *flogol_flow_order(uint32_t count, const flogol_arc *arcs, size_t arc_count) {
    uint32_t *order = netfmt_allocate(count, sizeof *order);
    for (uint32_t element = 0; element < count; element++) order[element] = element;
    size_t agreeing = 0;
    while (agreeing < arc_count && arcs[agreeing].from <= arcs[agreeing].to) agreeing++;
    if (agreeing == arc_count) return order;

    const adjacency forward = adjacency_of(count, arcs, arc_count, false);
    uint32_t *cycles = find_cycles(forward, count, order, arcs, arc_count);
    uint32_t *awaited = netfmt_allocate(count, sizeof *awaited);
    for (size_t i = 0; i < arc_count; i++) awaited[arcs[i].to] += arc_counts(cycles, arcs[i].from, arcs[i].to);
    heap ready = {.items = netfmt_allocate(count, sizeof *ready.items)};
    for (uint32_t element = 0; element < count; element++)
        if (awaited[element] == 0) heap_add(&ready, element);
    for (uint32_t placed = 0; ready.count; placed++) {
        const uint32_t element = order[placed] = heap_take(&ready);
        for (uint32_t arc = forward.starts[element]; arc < forward.starts[element + 1]; arc++) {
            const uint32_t target = forward.targets[arc];
            if (arc_counts(cycles, element, target) && --awaited[target] == 0) heap_add(&ready, target);
        }
    }
    free(ready.items);
    free(awaited);
    free(cycles);
    free(forward.starts);
    free(forward.targets);
    return order;
}

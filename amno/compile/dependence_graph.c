#include "amno/compile/dependence_graph.h"

#include <assert.h>
#include <stdlib.h>

// A closure is stored in blocks of columns, one cache line wide, and each block is closed on its own. So the rows that
// are merged lie close together: a block of 5,000 operators is 320 kB.
enum { BLOCK_WORDS = 8, BLOCK_COLUMNS = 64 * BLOCK_WORDS };

uint32_t amno_add_operator(amno_graph *graph, uint32_t alternative) {
    const uint32_t number = amno_operator_count(graph);
    amno_links *before = &graph->sides[AMNO_BEFORE];
    NETFMT_PUSH(graph->operators, (amno_operator){alternative, number + 1, number});
    NETFMT_RESERVE(before->neighbours, 1);
    NETFMT_PUSH(before->ends, before->neighbours.count);
    while (alternative != NETFMT_NONE) {
        amno_operator *choice = &graph->operators.items[graph->alternatives.items[alternative].choice];
        choice->end = graph->alternatives.items[alternative].end = number + 1;
        alternative = choice->alternative;
    }
    return number;
}

uint32_t amno_add_alternative(amno_graph *graph, uint32_t choice, uint32_t place) {
    const uint32_t first = amno_operator_count(graph);
    NETFMT_PUSH(graph->alternatives, (amno_alternative){choice, place, first, first});
    return (uint32_t)graph->alternatives.count - 1;
}

void amno_add_arc(amno_graph *graph, uint32_t from) {
    const uint32_t to = amno_operator_count(graph) - 1;
    amno_links *before = &graph->sides[AMNO_BEFORE];
    assert(from < to);
    if (graph->operators.items[from].last_joined == to) return;
    graph->operators.items[from].last_joined = to;
    NETFMT_PUSH(before->neighbours, from);
    before->ends.items[to]++;
}

void amno_free_graph(amno_graph *graph) {
    free(graph->operators.items);
    free(graph->alternatives.items);
    for (amno_links *links = graph->sides; links < graph->sides + AMNO_SIDE_COUNT; links++) {
        free(links->ends.items);
        free(links->neighbours.items);
        free(links->closure);
    }
}

static amno_operators neighbours_in(const amno_links *links, uint32_t number) {
    const size_t first = number ? links->ends.items[number - 1] : 0;
    return (amno_operators){links->neighbours.items + first, links->ends.items[number] - first};
}

// For a counting sort: turns each group's size into where it begins. Filling the groups leaves where they end.
static void sizes_to_starts(size_t *sizes, size_t count) {
    for (size_t i = 0, total = 0; i < count; i++) {
        total += sizes[i];
        sizes[i] = total - sizes[i];
    }
}

static void reverse_arcs(amno_graph *graph) {
    const amno_links *before = &graph->sides[AMNO_BEFORE];
    amno_links *after = &graph->sides[AMNO_AFTER];
    after->ends.items = netfmt_allocate(before->ends.count, sizeof(size_t));
    after->neighbours.items = netfmt_allocate(before->neighbours.count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < before->neighbours.count; i++) after->ends.items[before->neighbours.items[i]]++;
    sizes_to_starts(after->ends.items, before->ends.count);
    for (uint32_t to = 0; to < before->ends.count; to++) {
        const amno_operators sources = neighbours_in(before, to);
        for (size_t i = 0; i < sources.count; i++) after->neighbours.items[after->ends.items[sources.items[i]]++] = to;
    }
}

amno_operators amno_neighbours(amno_graph *graph, amno_side side, uint32_t number) {
    if (!graph->sides[side].ends.items) reverse_arcs(graph);
    return neighbours_in(&graph->sides[side], number);
}

// In this order, an operator comes after its neighbours on the side.
static uint32_t in_order(const amno_graph *graph, amno_side side, uint32_t place) {
    return side == AMNO_BEFORE ? place : amno_operator_count(graph) - 1 - place;
}

static size_t block_count(const amno_graph *graph) {
    return graph->operators.count / BLOCK_COLUMNS + 1;
}

static void close_block(amno_graph *graph, amno_side side, size_t block, uint64_t *lines) {
    for (uint32_t place = 0; place < graph->operators.count; place++) {
        const uint32_t number = in_order(graph, side, place);
        // The other half of the matrix is empty, and its pages are never touched.
        if (side == AMNO_BEFORE ? number / BLOCK_COLUMNS < block : number / BLOCK_COLUMNS > block) continue;
        const amno_operators neighbours = amno_neighbours(graph, side, number);
        uint64_t *line = lines + (size_t)number * BLOCK_WORDS;
        for (size_t i = 0; i < neighbours.count; i++) {
            const size_t other = neighbours.items[i];
            for (size_t word = 0; word < BLOCK_WORDS; word++) line[word] |= lines[other * BLOCK_WORDS + word];
            if (other / BLOCK_COLUMNS == block) line[other % BLOCK_COLUMNS / 64] |= UINT64_C(1) << other % 64;
        }
    }
}

static void add_closure(amno_graph *graph, amno_side side, uint32_t number, uint64_t *row) {
    const size_t block_size = graph->operators.count * BLOCK_WORDS, blocks = block_count(graph);
    amno_links *links = &graph->sides[side];
    if (!links->closure) {
        links->closure = netfmt_allocate(blocks * block_size, sizeof(uint64_t));
        for (size_t block = 0; block < blocks; block++)
            close_block(graph, side, block, links->closure + block * block_size);
    }
    for (size_t block = 0; block < blocks; block++)
        for (size_t word = 0; word < BLOCK_WORDS; word++)
            *row++ |= links->closure[block * block_size + (size_t)number * BLOCK_WORDS + word];
}

static void add_columns(uint64_t *row, uint32_t first, uint32_t end) {
    for (; first < end; first++) row[first / 64] |= UINT64_C(1) << first % 64;
}

static void add_excluded(const amno_graph *graph, uint32_t number, uint64_t *row) {
    while (graph->operators.items[number].alternative != NETFMT_NONE) {
        const amno_alternative *own = &graph->alternatives.items[graph->operators.items[number].alternative];
        number = own->choice;
        add_columns(row, number + 1, own->first);
        add_columns(row, own->end, graph->operators.items[number].end);
    }
}

uint64_t *amno_new_row(const amno_graph *graph) {
    return netfmt_allocate(block_count(graph) * BLOCK_WORDS, sizeof(uint64_t));
}

void amno_get_row(amno_graph *graph, amno_matrix matrix, uint32_t number, uint64_t *row) {
    memset(row, 0, block_count(graph) * BLOCK_WORDS * sizeof *row);
    if (matrix == AMNO_FOLLOWS || matrix == AMNO_CLASHES) add_closure(graph, AMNO_BEFORE, number, row);
    if (matrix == AMNO_PRECEDES || matrix == AMNO_CLASHES) add_closure(graph, AMNO_AFTER, number, row);
    if (matrix == AMNO_EXCLUDES || matrix == AMNO_CLASHES) add_excluded(graph, number, row);
}

// Moves the operator's neighbours from the row to the last tier.
static void take_neighbours(amno_graph *graph, amno_side side, uint32_t number, uint64_t *row, amno_tiers *tiers) {
    const amno_operators neighbours = amno_neighbours(graph, side, number);
    for (size_t i = 0; i < neighbours.count; i++) {
        const uint32_t other = neighbours.items[i];
        if (!amno_row_has(row, other)) continue;
        row[other / 64] &= ~(UINT64_C(1) << other % 64);
        NETFMT_PUSH(tiers->members, other);
    }
}

static int compare_numbers(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

amno_tiers amno_reach_of(amno_graph *graph, amno_side side, uint32_t number) {
    amno_tiers tiers = {0};
    uint64_t *unseen = amno_new_row(graph);
    add_closure(graph, side, number, unseen);
    size_t size = 0;
    for (size_t i = 0; i < block_count(graph) * BLOCK_WORDS; i++) size += (size_t)__builtin_popcountll(unseen[i]);
    take_neighbours(graph, side, number, unseen, &tiers);
    for (size_t next = 0; next < tiers.members.count;) {
        const size_t end = tiers.members.count;
        NETFMT_PUSH(tiers.ends, end);
        if (end - next > 1) qsort(tiers.members.items + next, end - next, sizeof(uint32_t), compare_numbers);
        // Stopping once all are found spares most arcs of a dense graph.
        for (; next < end && tiers.members.count < size; next++)
            take_neighbours(graph, side, tiers.members.items[next], unseen, &tiers);
        next = end;
    }
    free(unseen);
    return tiers;
}

// For each operator, the arcs in the longest path on its side. `*tier_count` is the operators in the longest of all.
static uint32_t *find_depths(amno_graph *graph, amno_side side, uint32_t *tier_count) {
    uint32_t *depths = netfmt_allocate(graph->operators.count, sizeof *depths);
    *tier_count = 0;
    for (uint32_t place = 0; place < graph->operators.count; place++) {
        const uint32_t number = in_order(graph, side, place);
        const amno_operators neighbours = amno_neighbours(graph, side, number);
        for (size_t i = 0; i < neighbours.count; i++)
            if (depths[neighbours.items[i]] >= depths[number]) depths[number] = depths[neighbours.items[i]] + 1;
        if (depths[number] >= *tier_count) *tier_count = depths[number] + 1;
    }
    return depths;
}

amno_tiers amno_form_of(amno_graph *graph, amno_side side) {
    const uint32_t count = amno_operator_count(graph);
    uint32_t tier_count = 0, *tiers = find_depths(graph, side, &tier_count);
    const amno_tiers form = {{netfmt_allocate(count, sizeof(uint32_t)), count, count},
                             {netfmt_allocate(tier_count, sizeof(size_t)), tier_count, tier_count}};
    for (uint32_t i = 0; i < count; i++) {
        if (side == AMNO_AFTER) tiers[i] = tier_count - 1 - tiers[i];
        form.ends.items[tiers[i]]++;
    }
    sizes_to_starts(form.ends.items, tier_count);
    for (uint32_t i = 0; i < count; i++) form.members.items[form.ends.items[tiers[i]]++] = i;
    free(tiers);
    return form;
}

// A count that starts again in each tier.
typedef struct {
    size_t tier;
    uint32_t count;
} tally;

static uint32_t *count_in(tally *counted, size_t tier) {
    if (counted->tier != tier) *counted = (tally){tier, 0};
    return &counted->count;
}

// A choice is as wide as its widest alternative, so an operator adds to the tier only if it widens each one around it.
static bool widens(const amno_graph *graph, uint32_t number, size_t tier, tally *choices, tally *alternatives) {
    for (uint32_t around = 0; (around = graph->operators.items[number].alternative) != NETFMT_NONE;) {
        number = graph->alternatives.items[around].choice;
        if (++*count_in(&alternatives[around], tier) <= *count_in(&choices[number], tier)) return false;
        choices[number].count++;
    }
    return true;
}

uint32_t amno_width_of(const amno_graph *graph, const amno_tiers *form) {
    tally *tallies = netfmt_allocate(graph->operators.count + graph->alternatives.count, sizeof *tallies);
    uint32_t widest = 0;
    for (size_t tier = 0; tier < form->ends.count; tier++) {
        const amno_operators members = amno_tier(form, tier);
        uint32_t width = 0;
        for (size_t i = 0; i < members.count; i++)
            width += widens(graph, members.items[i], tier, tallies, tallies + graph->operators.count);
        if (width > widest) widest = width;
    }
    free(tallies);
    return widest;
}

amno_tiers amno_critical_path_of(amno_graph *graph) {
    amno_tiers path = {0};
    uint32_t left = 0, number = 0, *depths = find_depths(graph, AMNO_AFTER, &left);
    NETFMT_RESERVE(path.members, left + 1);
    while (left && depths[number] != left - 1) number++;
    while (left--) {
        NETFMT_PUSH(path.members, number);
        const amno_operators next = amno_neighbours(graph, AMNO_AFTER, number);
        for (size_t i = next.count; i-- > 0;)
            if (depths[next.items[i]] == left - 1) number = next.items[i];
    }
    NETFMT_PUSH(path.ends, path.members.count);
    free(depths);
    return path;
}

void amno_free_tiers(amno_tiers *tiers) {
    free(tiers->members.items);
    free(tiers->ends.items);
}

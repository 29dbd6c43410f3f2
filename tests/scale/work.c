// Queens: a node of height h has about h/2 children, among which its size is shared at random.
//
// uts, as in tests/bench/core/uts.flg: a node has four children with a chance just under a quarter. The number of nodes
// still to be visited is then a random walk, which is taken as Brownian. Its end is drawn first, and its way there is a
// Bessel bridge, so a step takes the same time at any length.
#include "tests/scale/work.h"

#include <math.h>

static const double LEAF = 100, GROWTH_FOR_A_QUEEN = 0.5, SOLUTION_COST = 60;
static const double DRIFT = 4e-4, VARIANCE = 3, NODE_COST = 2.3, NODES_IN_A_CHOICE = 2;
// As the real bundles of each are.
static const double BUNDLE_BYTES[] = {[SCALE_QUEENS] = 150, [SCALE_UTS] = 100};
static const double CHOICE_BYTES[] = {[SCALE_QUEENS] = 40, [SCALE_UTS] = 16};

double scale_uniform(uint64_t *random) {
    uint64_t bits = *random += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return ((double)((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

static double normal(scale_tree *tree) {
    const double radius = sqrt(-2 * log(scale_uniform(&tree->random)));
    return radius * cos(2 * M_PI * scale_uniform(&tree->random));
}

// The inverse Gaussian time to reach zero, by the method of Michael, Schucany and Haas.
static void draw_end(scale_tree *tree, scale_work *work) {
    const double mean = work->nodes / DRIFT, square = pow(normal(tree), 2);
    const double half = mean * square * VARIANCE / (2 * work->nodes * work->nodes);
    const double ratio = 1 + half + sqrt(half * (half + 2));
    const double time = scale_uniform(&tree->random) * (1 + ratio) < ratio ? mean / ratio : mean * ratio;
    work->left = NODE_COST * fmax(time, work->nodes);
}

static void walk(scale_tree *tree, scale_work *work, double amount) {
    const double rest = 1 - amount / work->left, spread = VARIANCE * amount / NODE_COST;
    const double along = work->nodes * rest + sqrt(spread * rest) * normal(tree);
    const double nodes = sqrt(along * along - 2 * spread * rest * log(scale_uniform(&tree->random)));
    if (work->range >= 1) {
        const double dip = sqrt(pow(nodes - work->nodes, 2) - 2 * spread * log(scale_uniform(&tree->random)));
        work->range = fmax(0, fmin(work->range, (nodes + work->nodes - dip) / 2));
    }
    work->nodes = fmax(nodes, 1);
}

static uint32_t children_at(uint32_t height) {
    return 2 + (uint32_t)(GROWTH_FOR_A_QUEEN * height);
}

scale_work scale_plant(scale_tree *tree, double size) {
    scale_work work = {.left = size};
    if (tree->shape == SCALE_UTS) {
        work.range = work.nodes = size / NODE_COST * DRIFT;
        draw_end(tree, &work);
        return work;
    }
    uint32_t height = 0;
    for (double reached = SOLUTION_COST; reached * children_at(height) < size; height++) reached *= children_at(height);
    NETFMT_PUSH(work.choices, (scale_choice){size, children_at(height), height});
    return work;
}

// Takes so many of the choice's subtrees.
static scale_choice take(scale_tree *tree, scale_choice *choice, uint32_t count) {
    const double even = choice->size * count / choice->count;
    const double play = fmin(even, choice->size - even) / sqrt(count);
    const scale_choice taken = {even + play * (scale_uniform(&tree->random) - 0.5), count, choice->height};
    choice->size -= taken.size;
    choice->count -= count;
    return taken;
}

static void descend(scale_tree *tree, scale_work *work, double amount) {
    while (amount > work->leaf && work->choices.count > 0) {
        amount -= work->leaf;
        scale_choice *newest = &work->choices.items[work->choices.count - 1];
        const scale_choice child = take(tree, newest, newest->size <= amount ? newest->count : 1);
        work->choices.count -= newest->count == 0;
        work->leaf = child.size <= amount || child.size < LEAF ? child.size : 0;
        const uint32_t height = child.height - (child.height > 0);
        if (work->leaf == 0) NETFMT_PUSH(work->choices, (scale_choice){child.size, children_at(height), height});
    }
    work->leaf = fmax(0, work->leaf - amount);
}

void scale_advance(scale_tree *tree, scale_work *work, double amount) {
    if (tree->shape == SCALE_UTS)
        walk(tree, work, amount);
    else
        descend(tree, work, amount);
    work->left -= amount;
}

uint64_t scale_spare(const scale_work *work) {
    if (work->nodes >= 2) return (uint64_t)(work->range + ceil((work->nodes - work->range - 1) / NODES_IN_A_CHOICE));
    return work->choices.count - (work->choices.count > 0 && work->leaf == 0);
}

// Every second choice goes, from the oldest on. That one is a list, which is halved.
static double split_choices(scale_tree *tree, scale_work *work, scale_work *gift) {
    const size_t spare = scale_spare(work);
    size_t kept = 0;
    for (size_t i = 0; i < work->choices.count; i++) {
        scale_choice choice = work->choices.items[i];
        if (i % 2 == 0 && i < spare) {
            const scale_choice given = take(tree, &choice, i == 0 ? (choice.count + 1) / 2 : choice.count);
            NETFMT_PUSH(gift->choices, given);
            gift->left += given.size;
        }
        if (choice.count > 0) work->choices.items[kept++] = choice;
    }
    work->choices.count = kept;
    work->left = fmax(work->left - gift->left, 1);
    return (double)gift->choices.count;
}

double scale_split(scale_tree *tree, scale_work *work, double most_bytes, scale_work *gift) {
    *gift = (scale_work){0};
    const double each = CHOICE_BYTES[tree->shape];
    if (tree->shape == SCALE_QUEENS) return BUNDLE_BYTES[tree->shape] + each * split_choices(tree, work, gift);
    const double deep = fmin((work->nodes - work->range) / 2, NODES_IN_A_CHOICE * most_bytes / each);
    gift->range = work->range / 2;
    gift->nodes = gift->range + deep;
    work->range -= gift->range;
    work->nodes -= gift->nodes;
    draw_end(tree, work);
    draw_end(tree, gift);
    return BUNDLE_BYTES[tree->shape] + each * deep / NODES_IN_A_CHOICE;
}

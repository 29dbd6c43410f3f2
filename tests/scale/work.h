// Modelled work: the choices of a depth-first search, in a tree that is drawn as it is searched. Sizes are in
// substitutions.
#pragma once

#include "netfmt/memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { SCALE_QUEENS, SCALE_UTS } scale_shape;

// Subtrees of one node that are still to be searched.
typedef struct {
    double size;
    uint32_t count, height;
} scale_choice;

typedef struct {
    double left; // until it ends, if none is given away
    // Queens: the oldest choice first.
    NETFMT_VECTOR(scale_choice) choices;
    double leaf;
    // uts: the nodes still to be visited, and those of them that are in the root's range.
    double nodes, range;
} scale_work;

typedef struct {
    scale_shape shape;
    uint64_t random;
} scale_tree;

// Between 0 and 1, but neither.
double scale_uniform(uint64_t *random);

// A whole tree of about this size.
scale_work scale_plant(scale_tree *tree, double size);
// Does less than is left.
void scale_advance(scale_tree *tree, scale_work *work, double amount);
// As amno_spare.
uint64_t scale_spare(const scale_work *work);
// As amno_split, for work with some to spare. Returns the bundle's bytes, which it keeps within about `most_bytes`.
double scale_split(scale_tree *tree, scale_work *work, double most_bytes, scale_work *gift);

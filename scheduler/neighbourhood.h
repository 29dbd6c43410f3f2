// How ranks are grouped. They are listed host by host and cut into neighbourhoods, each a root and ranks within a
// radius of it. The roots are cut in the same way, level after level, until rank 0 is left.
#pragma once

#include "netfmt/bytes.h"

#define SCHED_NOBODY UINT32_MAX

// Each level after the first at least halves the list.
enum { SCHED_MOST_LEVELS = 34 };
// That a rank has, and also that it is one for.
enum { SCHED_NEAR_HELPERS = 4, SCHED_FAR_HELPERS = 2, SCHED_MOST_HELPERS = SCHED_NEAR_HELPERS + SCHED_FAR_HELPERS };

typedef struct {
    uint32_t size;
    uint32_t *members; // the root is one of them
} sched_neighbourhood;

// All that one rank knows of the job's shape.
typedef struct {
    uint32_t rank;
    uint32_t root;      // of its neighbourhood at level 0; may be itself
    uint32_t parent;    // its root at the first level where it is not one; SCHED_NOBODY for rank 0
    uint32_t led_count; // it is the root at the levels below this
    sched_neighbourhood *led;
    uint32_t helper_count;
    uint32_t helpers[SCHED_MOST_HELPERS]; // see hints.h; those in its own neighbourhood come first
    uint32_t child_count;                 // the other members of all that it leads
    uint32_t *children;
} sched_position;

// In both, `hosts` gives for each rank the lowest rank on the same host.
uint32_t sched_default_radius(const uint32_t *hosts, uint32_t rank_count);
// The positions of all ranks, in time that follows their number. The caller frees each, and the list.
sched_position *sched_locate_all(const uint32_t *hosts, uint32_t rank_count, uint32_t radius);
void sched_position_free(sched_position *position);

// So that one rank can work them out for all.
void sched_put_position(netfmt_buffer *out, const sched_position *position);
sched_position sched_get_position(netfmt_reader *reader);

// The index of `rank` among `ranks`, which must hold it.
uint32_t sched_index_of(const uint32_t *ranks, uint32_t count, uint32_t rank);

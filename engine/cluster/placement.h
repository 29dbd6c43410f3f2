// Which ranks share a host, their neighbourhoods, how many workers each has, and on which cores.
#pragma once

#include "engine/cluster/world.h"
#include "scheduler/neighbourhood.h"

#include <hwloc.h>

typedef struct {
    uint32_t workers;
    uint32_t first_core;              // among the cores of the rank's CPU set
    bool binds;                       // a worker to each core from that one on
    bool is_crowded;                  // more ranks share the set than it has cores
    uint32_t host_cores, bound_cores; // that the job may use, and those in some local rank's CPU set
} engine_core_share;

// A pure function. `sets` are those of the ranks on one host, and `own` an index into them. `requested` is -j, or 0;
// `quota` is the most cores that they may keep busy together.
engine_core_share engine_share_cores(hwloc_topology_t topology, const hwloc_const_cpuset_t *sets, uint32_t set_count,
                                     uint32_t own, uint32_t requested, uint64_t quota);

typedef struct {
    engine_core_share share;
    sched_position position;
    uint32_t radius, local_ranks;
    uint64_t job_workers;
    hwloc_topology_t topology; // NULL if it was not needed, or cannot be read
    hwloc_cpuset_t set;
} engine_placement;

// All ranks together. Only rank 0 needs memory for each of them. `requested` is -j, and `radius` is --radius, or 0.
void engine_place(engine_placement *placement, const engine_world *world, uint32_t requested, uint32_t radius);
void engine_placement_free(engine_placement *placement);

// From the worker's own thread.
void engine_bind_worker(const engine_placement *placement, uint32_t worker);

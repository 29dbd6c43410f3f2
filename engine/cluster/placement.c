#include "engine/cluster/placement.h"

#include "engine/base/resources.h"
#include "engine/cluster/collective.h"

#include <assert.h>
#include <stdlib.h>

// Some systems report no cores, only hardware threads.
static int depth_of_cores(hwloc_topology_t topology) {
    return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

// A set may hold a core by only one of its hardware threads.
static hwloc_obj_t next_core(hwloc_topology_t topology, hwloc_const_cpuset_t set, hwloc_obj_t core) {
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology, set, depth_of_cores(topology), core);
}

static uint32_t count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t set) {
    uint32_t count = 0;
    for (hwloc_obj_t core = next_core(topology, set, NULL); core; core = next_core(topology, set, core)) count++;
    return count;
}

static hwloc_bitmap_t new_set(void) {
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    if (!set) netfmt_out_of_memory();
    return set;
}

engine_core_share engine_share_cores(hwloc_topology_t topology, const hwloc_const_cpuset_t *sets, uint32_t set_count,
                                     uint32_t own, uint32_t requested, uint64_t quota) {
    assert(own < set_count);
    uint64_t sharers_before = 0, sharers = 1;
    bool is_shared_evenly = true;
    hwloc_bitmap_t united = new_set();
    for (uint32_t i = 0; i < set_count; i++) {
        hwloc_bitmap_or(united, united, sets[i]);
        if (i == own || !hwloc_bitmap_intersects(sets[i], sets[own])) continue;
        sharers++;
        sharers_before += i < own;
        if (!hwloc_bitmap_isequal(sets[i], sets[own])) is_shared_evenly = false;
    }
    const uint64_t cores = count_cores(topology, sets[own]);
    const uint64_t first = cores * sharers_before / sharers;
    const uint64_t owned = cores * (sharers_before + 1) / sharers - first;
    const uint64_t affordable = owned < quota / set_count ? owned : quota / set_count;
    engine_core_share share = {
        .workers = requested ? requested : (uint32_t)(affordable ? affordable : 1),
        .first_core = (uint32_t)first,
        .is_crowded = cores < sharers,
        .host_cores = count_cores(topology, hwloc_topology_get_topology_cpuset(topology)),
        .bound_cores = count_cores(topology, united),
    };
    // Workers that do not fill their cores are left to the system, which knows what else is running.
    share.binds = is_shared_evenly && !share.is_crowded && share.workers == owned;
    hwloc_bitmap_free(united);
    return share;
}

// hwloc's plugins find only devices, and loading them takes longer than all the rest of a small run. If MPI is started
// it has loaded them already, and has threads that may read the environment.
static bool open_topology(const engine_world *world, hwloc_topology_t *topology) {
    if (!world->has_mpi) setenv("HWLOC_PLUGINS_PATH", "", false);
    return hwloc_topology_init(topology) == 0;
}

static void read_topology(engine_placement *placement, const engine_world *world) {
    hwloc_topology_t topology = NULL;
    if (!open_topology(world, &topology)) return;
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(topology) != 0) {
        hwloc_topology_destroy(topology);
        return;
    }
    placement->topology = topology;
    if (hwloc_get_cpubind(topology, placement->set, HWLOC_CPUBIND_THREAD) != 0) hwloc_bitmap_fill(placement->set);
    hwloc_bitmap_and(placement->set, placement->set, hwloc_topology_get_topology_cpuset(topology));
}

typedef struct {
    netfmt_bytes host, set;
    uint32_t rank;
} rank_card;

static int compare_cards(const void *left, const void *right) {
    const rank_card *one = left, *other = right;
    const int order = netfmt_compare_bytes(one->host, other->host);
    return order ? order : (one->rank > other->rank) - (one->rank < other->rank);
}

// Sorted by host. They point into `all`.
static rank_card *read_cards(const netfmt_buffer *all, uint32_t count) {
    rank_card *cards = netfmt_allocate(count, sizeof *cards);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(all));
    for (uint32_t rank = 0; rank < count; rank++) {
        cards[rank].host = netfmt_get_bytes(&reader);
        cards[rank].set = netfmt_get_bytes(&reader);
        cards[rank].rank = rank;
    }
    qsort(cards, count, sizeof *cards, compare_cards);
    return cards;
}

// A rank is told the radius, its position, and the first rank of its host. That one is also given the host's roll:
// each rank there, with its CPU set.
static netfmt_buffer *write_briefs(const rank_card *cards, uint32_t count, uint32_t radius) {
    uint32_t *hosts = netfmt_allocate(count, sizeof *hosts);
    for (uint32_t i = 0, first = 0; i < count; i++) {
        if (netfmt_compare_bytes(cards[i].host, cards[first].host) != 0) first = i;
        hosts[cards[i].rank] = cards[first].rank;
    }
    if (radius == 0) radius = sched_default_radius(hosts, count);
    sched_position *positions = sched_locate_all(hosts, count, radius);
    netfmt_buffer *briefs = netfmt_allocate(count, sizeof *briefs);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t rank = cards[i].rank;
        netfmt_put_unsigned(&briefs[rank], radius);
        sched_put_position(&briefs[rank], &positions[rank]);
        sched_position_free(&positions[rank]);
        netfmt_put_unsigned(&briefs[rank], hosts[rank]);
        netfmt_put_unsigned(&briefs[hosts[rank]], rank);
        netfmt_put_bytes(&briefs[hosts[rank]], cards[i].set);
    }
    free(positions);
    free(hosts);
    return briefs;
}

static netfmt_buffer get_brief(const engine_world *world, hwloc_const_cpuset_t set, uint32_t radius) {
    char *text = NULL;
    if (hwloc_bitmap_list_asprintf(&text, set) < 0) netfmt_out_of_memory();
    netfmt_buffer all = {0}, brief = {0}, *briefs = NULL;
    engine_put_host_name(world, &all);
    netfmt_put_bytes(&all, (netfmt_bytes){(const uint8_t *)text, strlen(text) + 1});
    free(text);
    engine_gather(world, &all);
    if (world->rank == 0) {
        rank_card *cards = read_cards(&all, world->size);
        briefs = write_briefs(cards, world->size, radius);
        free(cards);
    }
    engine_scatter(world, briefs, &brief);
    free(briefs);
    free(all.items);
    return brief;
}

static void share_host(engine_placement *placement, netfmt_bytes roll, bool passes_on, uint32_t requested) {
    NETFMT_VECTOR(hwloc_bitmap_t) sets = {0};
    NETFMT_VECTOR(hwloc_const_cpuset_t) views = {0};
    uint32_t own = 0;
    for (netfmt_reader reader = netfmt_reader_of(roll); netfmt_remaining(&reader);) {
        const uint32_t rank = (uint32_t)netfmt_get_unsigned(&reader);
        if (rank == placement->position.rank)
            own = (uint32_t)sets.count;
        else if (passes_on)
            engine_stream_send(rank, roll);
        hwloc_bitmap_t set = new_set();
        hwloc_bitmap_list_sscanf(set, (const char *)netfmt_get_bytes(&reader).data);
        NETFMT_PUSH(sets, set);
        NETFMT_PUSH(views, set);
    }
    placement->local_ranks = (uint32_t)sets.count;
    if (placement->topology)
        placement->share = engine_share_cores(placement->topology, views.items, placement->local_ranks, own, requested,
                                              engine_group_cores(""));
    for (size_t i = 0; i < sets.count; i++) hwloc_bitmap_free(sets.items[i]);
    free((void *)sets.items);
    free((void *)views.items);
}

void engine_place(engine_placement *placement, const engine_world *world, uint32_t requested, uint32_t radius) {
    *placement = (engine_placement){.share = {.workers = requested ? requested : 1}, .set = new_set()};
    if (world->is_launched || requested != 1) read_topology(placement, world);
    netfmt_buffer brief = get_brief(world, placement->set, radius);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&brief));
    placement->radius = (uint32_t)netfmt_get_unsigned(&reader);
    placement->position = sched_get_position(&reader);
    const uint32_t first = (uint32_t)netfmt_get_unsigned(&reader);
    const size_t roll_at = brief.count - netfmt_remaining(&reader);
    if (first != world->rank) engine_stream_receive(first, &brief);
    share_host(placement, (netfmt_bytes){brief.items + roll_at, brief.count - roll_at}, first == world->rank,
               requested);
    free(brief.items);
    placement->job_workers = engine_add_up(world, placement->share.workers);
}

void engine_placement_free(engine_placement *placement) {
    if (placement->topology) hwloc_topology_destroy(placement->topology);
    hwloc_bitmap_free(placement->set);
    sched_position_free(&placement->position);
}

// A refusal costs only speed.
void engine_bind_worker(const engine_placement *placement, uint32_t worker) {
    if (!placement->share.binds) return;
    hwloc_obj_t core = NULL;
    for (uint32_t i = 0; i <= placement->share.first_core + worker; i++) {
        core = next_core(placement->topology, placement->set, core);
    }
    if (!core) return;
    hwloc_bitmap_t set = new_set();
    hwloc_bitmap_and(set, core->cpuset, placement->set);
    hwloc_set_cpubind(placement->topology, set, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(set);
}

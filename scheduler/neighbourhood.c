#include "scheduler/neighbourhood.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// A root has up to twice the radius of members at each level, so the largest keeps it under 100 for three levels.
enum { LEAST_RADIUS = 8, LARGEST_RADIUS = 16 };

uint32_t sched_default_radius(const uint32_t *hosts, uint32_t rank_count) {
    if (rank_count <= LARGEST_RADIUS + 1) return LARGEST_RADIUS;
    uint32_t on_first_host = 0;
    for (uint32_t rank = 0; rank < rank_count; rank++) on_first_host += hosts[rank] == 0;
    const uint32_t spanning_a_host = on_first_host / 2;
    if (spanning_a_host < LEAST_RADIUS) return LEAST_RADIUS;
    return spanning_a_host < LARGEST_RADIUS ? spanning_a_host : LARGEST_RADIUS;
}

uint32_t sched_index_of(const uint32_t *ranks, uint32_t count, uint32_t rank) {
    uint32_t index = 0;
    while (index < count && ranks[index] != rank) index++;
    assert(index < count);
    return index;
}

// A counting sort, which keeps the ranks of a host in order.
static uint32_t *list_by_host(const uint32_t *hosts, uint32_t count) {
    uint32_t *list = calloc(count, sizeof *list);
    uint32_t *starts = calloc((size_t)count + 1, sizeof *starts);
    if (list && starts) {
        for (uint32_t rank = 0; rank < count; rank++) starts[hosts[rank] + 1]++;
        for (uint32_t host = 0; host < count; host++) starts[host + 1] += starts[host];
        for (uint32_t rank = 0; rank < count; rank++) list[starts[hosts[rank]]++] = rank;
    } else {
        free(list);
        list = NULL;
    }
    free(starts);
    return list;
}

typedef struct {
    uint32_t *ranks;
    uint32_t count;
    const uint32_t *hosts; // NULL above level 0, where hosts do not matter
} rank_list;

static uint32_t end_of_host(const rank_list *list, uint32_t start) {
    if (!list->hosts) return list->count;
    uint32_t end = start;
    while (end < list->count && list->hosts[list->ranks[end]] == list->hosts[list->ranks[start]]) end++;
    return end;
}

// Small hosts are taken whole, and a large one is cut evenly. Rank 0 is a root, and has ranks on one side only.
static uint32_t size_from(const rank_list *list, uint32_t start, uint32_t radius) {
    const uint64_t full = 2 * (uint64_t)radius + 1;
    const uint64_t room = start == 0 ? (uint64_t)radius + 1 : full;
    uint32_t end = end_of_host(list, start);
    if (end - start > room) {
        const uint64_t pieces = 1 + (end - start - room + full - 1) / full;
        const uint64_t even = (end - start + pieces - 1) / pieces;
        return (uint32_t)(even < room ? even : room);
    }
    while (end < list->count && end_of_host(list, end) - start <= room) end = end_of_host(list, end);
    return end - start;
}

static bool lead(sched_position *position, const uint32_t *members, uint32_t size) {
    assert(position->led_count < SCHED_MOST_LEVELS);
    uint32_t *copy = malloc(size * sizeof *copy);
    if (!copy) return false;
    position->led[position->led_count++] = (sched_neighbourhood){size, memcpy(copy, members, size * sizeof *copy)};
    for (uint32_t i = 0; i < size; i++) {
        if (members[i] != position->rank) position->children[position->child_count++] = members[i];
    }
    return true;
}

// Each is a fixed step round the neighbourhood or the job, so no rank is a helper for more ranks than another is.
static void choose_helpers(sched_position *position, const rank_list *list, uint32_t radius) {
    // Irrational shares of the job, so that chains of these steps reach all of it evenly.
    static const double FAR_STEPS[SCHED_FAR_HELPERS] = {0.618, 0.414};
    const uint32_t place = sched_index_of(list->ranks, list->count, position->rank);
    uint32_t start = 0, size = size_from(list, 0, radius);
    for (; place >= start + size; size = size_from(list, start, radius)) start += size;
    for (uint32_t i = 0, step = 1; i < SCHED_NEAR_HELPERS && step < size; i++, step *= 3)
        position->helpers[position->helper_count++] = list->ranks[start + (place - start + step) % size];
    for (uint32_t i = 0; i < SCHED_FAR_HELPERS; i++) {
        const uint32_t far = (place + (uint32_t)(FAR_STEPS[i] * list->count)) % list->count;
        if (far < start || far >= start + size) position->helpers[position->helper_count++] = list->ranks[far];
    }
}

// Notes the rank's own neighbourhood at this level, and leaves the level's roots in the list.
static bool cut_level(sched_position *position, rank_list *list, uint32_t radius) {
    const uint32_t place = sched_index_of(list->ranks, list->count, position->rank);
    uint32_t root_count = 0;
    for (uint32_t start = 0, size = 0; start < list->count; start += size) {
        size = size_from(list, start, radius);
        const uint32_t root = list->ranks[start == 0 ? 0 : start + size / 2];
        if (place >= start && place - start < size) {
            if (list->hosts) position->root = root;
            if (root != position->rank) {
                position->parent = root;
            } else if (!lead(position, list->ranks + start, size)) {
                return false;
            }
        }
        list->ranks[root_count++] = root;
    }
    *list = (rank_list){list->ranks, root_count, NULL};
    return true;
}

bool sched_locate(sched_position *position, uint32_t rank, const uint32_t *hosts, uint32_t rank_count,
                  uint32_t radius) {
    assert(rank < rank_count && radius > 0);
    *position = (sched_position){.rank = rank, .parent = SCHED_NOBODY};
    position->children = malloc(rank_count * sizeof *position->children);
    rank_list list = {list_by_host(hosts, rank_count), rank_count, hosts};
    if (list.ranks) choose_helpers(position, &list, radius);
    bool has_memory = position->children && list.ranks && cut_level(position, &list, radius);
    while (has_memory && list.count > 1 && position->parent == SCHED_NOBODY) {
        has_memory = cut_level(position, &list, radius);
    }
    free(list.ranks);
    return has_memory;
}

void sched_position_free(sched_position *position) {
    for (uint32_t level = 0; level < position->led_count; level++) free(position->led[level].members);
    free(position->children);
}

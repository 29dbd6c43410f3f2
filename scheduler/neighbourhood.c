#include "scheduler/neighbourhood.h"

#include <assert.h>
#include <stdlib.h>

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
    uint32_t *list = netfmt_allocate(count, sizeof *list), *starts = netfmt_allocate((size_t)count + 1, sizeof *starts);
    for (uint32_t rank = 0; rank < count; rank++) starts[hosts[rank] + 1]++;
    for (uint32_t host = 0; host < count; host++) starts[host + 1] += starts[host];
    for (uint32_t rank = 0; rank < count; rank++) list[starts[hosts[rank]]++] = rank;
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

// It takes the members.
static void lead(sched_position *position, sched_neighbourhood led) {
    assert(position->led_count < SCHED_MOST_LEVELS);
    position->led = netfmt_reallocate(position->led, position->led_count + 1, sizeof led);
    position->led[position->led_count++] = led;
    position->children = netfmt_reallocate(position->children, position->child_count + led.size, sizeof(uint32_t));
    for (uint32_t i = 0; i < led.size; i++) {
        if (led.members[i] != position->rank) position->children[position->child_count++] = led.members[i];
    }
}

// Each is a fixed step round the neighbourhood or the job, so no rank is a helper for more ranks than another is.
static void choose_helpers(sched_position *position, const rank_list *list, uint32_t place, uint32_t start,
                           uint32_t size) {
    // Irrational shares of the job, so that chains of these steps reach all of it evenly.
    static const double FAR_STEPS[SCHED_FAR_HELPERS] = {0.618, 0.414};
    for (uint32_t i = 0, step = 1; i < SCHED_NEAR_HELPERS && step < size; i++, step *= 3)
        position->helpers[position->helper_count++] = list->ranks[start + (place - start + step) % size];
    for (uint32_t i = 0; i < SCHED_FAR_HELPERS; i++) {
        const uint32_t far = (place + (uint32_t)(FAR_STEPS[i] * list->count)) % list->count;
        if (far < start || far >= start + size) position->helpers[position->helper_count++] = list->ranks[far];
    }
}

// Notes each rank's neighbourhood at this level, and returns the level's roots.
static rank_list cut_level(sched_position *positions, const rank_list *list, uint32_t radius) {
    rank_list roots = {.ranks = netfmt_allocate(list->count, sizeof(uint32_t))};
    for (uint32_t start = 0, size = 0; start < list->count; start += size) {
        size = size_from(list, start, radius);
        const uint32_t root = list->ranks[start == 0 ? 0 : start + size / 2];
        lead(&positions[root], (sched_neighbourhood){size, netfmt_duplicate(list->ranks + start, size, sizeof root)});
        for (uint32_t place = start; place < start + size; place++) {
            sched_position *member = &positions[list->ranks[place]];
            if (member->rank != root) member->parent = root;
            if (!list->hosts) continue;
            member->root = root;
            choose_helpers(member, list, place, start, size);
        }
        roots.ranks[roots.count++] = root;
    }
    return roots;
}

sched_position *sched_locate_all(const uint32_t *hosts, uint32_t rank_count, uint32_t radius) {
    assert(rank_count > 0 && radius > 0);
    sched_position *positions = netfmt_allocate(rank_count, sizeof *positions);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        positions[rank] = (sched_position){.rank = rank, .parent = SCHED_NOBODY};
    rank_list list = {list_by_host(hosts, rank_count), rank_count, hosts};
    do {
        const rank_list roots = cut_level(positions, &list, radius);
        free(list.ranks);
        list = roots;
    } while (list.count > 1);
    free(list.ranks);
    return positions;
}

void sched_position_free(sched_position *position) {
    for (uint32_t level = 0; level < position->led_count; level++) free(position->led[level].members);
    free(position->led);
    free(position->children);
}

static void put_ranks(netfmt_buffer *out, const uint32_t *ranks, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) netfmt_put_unsigned(out, ranks[i]);
}

static void get_ranks(netfmt_reader *reader, uint32_t *ranks, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) ranks[i] = (uint32_t)netfmt_get_unsigned(reader);
}

void sched_put_position(netfmt_buffer *out, const sched_position *position) {
    const uint32_t head[] = {position->rank, position->root, position->parent, position->helper_count};
    put_ranks(out, head, sizeof head / sizeof *head);
    put_ranks(out, position->helpers, position->helper_count);
    netfmt_put_unsigned(out, position->led_count);
    for (uint32_t level = 0; level < position->led_count; level++) {
        netfmt_put_unsigned(out, position->led[level].size);
        put_ranks(out, position->led[level].members, position->led[level].size);
    }
}

sched_position sched_get_position(netfmt_reader *reader) {
    sched_position position = {0};
    uint32_t *const head[] = {&position.rank, &position.root, &position.parent, &position.helper_count};
    for (size_t i = 0; i < sizeof head / sizeof *head; i++) get_ranks(reader, head[i], 1);
    get_ranks(reader, position.helpers, position.helper_count);
    for (uint64_t levels = netfmt_get_unsigned(reader); levels > 0; levels--) {
        sched_neighbourhood led = {.size = (uint32_t)netfmt_get_unsigned(reader)};
        led.members = netfmt_allocate(led.size, sizeof *led.members);
        get_ranks(reader, led.members, led.size);
        lead(&position, led);
    }
    return position;
}

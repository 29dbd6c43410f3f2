// The first N items in byte order, out of any number, in memory for about 1.5 N. It belongs to one thread at a time.
#pragma once

#include "engine/job/job.h"

// Items go by their keys. Those with equal keys go by the bytes of their values, so the order of adding has no part.
typedef struct {
    netfmt_bytes key, value;
} engine_ranked;

typedef NETFMT_VECTOR(netfmt_bytes) engine_ranked_keys;

// The caller sets the first two fields, and zeros the rest.
typedef struct {
    uint64_t limit;   // N; 0 keeps all
    bool is_distinct; // an item equal to another counts once

    netfmt_buffer kept; // each key and value through netfmt_put_bytes
    uint64_t count, count_after_pruning;
    bool has_values;
    bool is_full; // N items are known, the last of which is at `last_at` in `kept`
    size_t last_at;
} engine_ranking;

// Copies the item. False if it is already known not to be among the first N.
bool engine_ranking_add(engine_ranking *ranking, engine_ranked item);
// In bytes, with what sorting will take.
size_t engine_ranking_size(const engine_ranking *ranking);
// The keys of the first N, in order. They point into the ranking, and the caller frees the list's `items`.
engine_ranked_keys engine_ranking_sorted(const engine_ranking *ranking);
// For a key from that list.
netfmt_bytes engine_ranking_value(const engine_ranking *ranking, netfmt_bytes key);
// Leaves it empty.
void engine_ranking_free(engine_ranking *ranking);

static inline int engine_compare_ranked(engine_ranked one, engine_ranked other) {
    const int order = netfmt_compare_bytes(one.key, other.key);
    return order ? order : netfmt_compare_bytes(one.value, other.value);
}

// The key of --sort: the line feed has no part in the order.
static inline netfmt_bytes engine_key_of_line(netfmt_bytes line) {
    return (netfmt_bytes){line.data, line.length - 1};
}

static inline void engine_put_ranked(netfmt_buffer *out, engine_ranked item) {
    netfmt_put_bytes(out, item.key);
    netfmt_put_bytes(out, item.value);
}

static inline engine_ranked engine_get_ranked(netfmt_reader *reader) {
    const netfmt_bytes key = netfmt_get_bytes(reader);
    return (engine_ranked){key, netfmt_get_bytes(reader)};
}

// An empty one, for the answers that are printed at the end.
static inline engine_ranking engine_ranking_for(const engine_settings *settings) {
    return (engine_ranking){.limit = settings->first, .is_distinct = !settings->all};
}

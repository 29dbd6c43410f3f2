#include "engine/output/ranking.h"

#include <stdlib.h>

netfmt_bytes engine_ranking_value(const engine_ranking *ranking, netfmt_bytes key) {
    netfmt_reader reader = {key.data + key.length, ranking->kept.items + ranking->kept.count, false};
    return netfmt_get_bytes(&reader);
}

static int compare_kept(const void *left, const void *right, void *ranking) {
    const netfmt_bytes *one = left, *other = right;
    const int order = netfmt_compare_bytes(*one, *other);
    if (order) return order;
    return netfmt_compare_bytes(engine_ranking_value(ranking, *one), engine_ranking_value(ranking, *other));
}

// The usual case, and quicker.
static int compare_bytes(const void *left, const void *right, void *ranking) {
    (void)ranking;
    return netfmt_compare_bytes(*(const netfmt_bytes *)left, *(const netfmt_bytes *)right);
}

engine_ranked_keys engine_ranking_sorted(const engine_ranking *ranking) {
    netfmt_bytes *keys = netfmt_allocate(ranking->count, sizeof *keys);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&ranking->kept));
    for (size_t i = 0; i < ranking->count; i++) keys[i] = engine_get_ranked(&reader).key;
    engine_ranking context = *ranking;
    if (ranking->count > 0)
        qsort_r(keys, ranking->count, sizeof *keys, ranking->has_values ? compare_kept : compare_bytes, &context);
    size_t count = 0;
    for (size_t i = 0; i < ranking->count && (ranking->limit == 0 || count < ranking->limit); i++) {
        if (ranking->is_distinct && count > 0 && compare_kept(&keys[count - 1], &keys[i], &context) == 0) continue;
        keys[count++] = keys[i];
    }
    return (engine_ranked_keys){keys, count, ranking->count};
}

static void prune(engine_ranking *ranking) {
    const engine_ranked_keys first = engine_ranking_sorted(ranking);
    netfmt_buffer kept = {0};
    for (size_t i = 0; i < first.count; i++) {
        ranking->last_at = kept.count;
        engine_put_ranked(&kept, (engine_ranked){first.items[i], engine_ranking_value(ranking, first.items[i])});
    }
    free(first.items);
    free(ranking->kept.items);
    ranking->kept = kept;
    ranking->count = ranking->count_after_pruning = first.count;
    ranking->is_full = first.count == ranking->limit;
}

// After growing by a half, so that each item pays for a few comparisons of a sort.
static bool is_due_for_pruning(const engine_ranking *ranking) {
    if (ranking->limit == 0) return false;
    const uint64_t base = ranking->is_distinct ? ranking->count_after_pruning : ranking->limit;
    return ranking->count > base + base / 2;
}

bool engine_ranking_add(engine_ranking *ranking, engine_ranked item) {
    if (ranking->is_full) {
        netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&ranking->kept));
        reader.at += ranking->last_at;
        if (engine_compare_ranked(item, engine_get_ranked(&reader)) >= 0) return false;
    }
    engine_put_ranked(&ranking->kept, item);
    ranking->count++;
    ranking->has_values |= item.value.length > 0;
    if (is_due_for_pruning(ranking)) prune(ranking);
    return true;
}

// Pruning copies the items, and qsort_r may copy the list.
size_t engine_ranking_size(const engine_ranking *ranking) {
    const size_t copies = ranking->limit ? 2 : 1;
    return copies * ranking->kept.count + 2 * ranking->count * sizeof(netfmt_bytes);
}

void engine_ranking_free(engine_ranking *ranking) {
    free(ranking->kept.items);
    *ranking = (engine_ranking){.limit = ranking->limit, .is_distinct = ranking->is_distinct};
}

#include "engine/ranking.h"

#include <stdlib.h>

static int compare(const engine_ranking *ranking, const engine_ranked *left, const engine_ranked *right) {
    const int order = ranking->compare_keys(left->key, right->key);
    return order ? order : netfmt_compare_bytes(left->value, right->value);
}

static int compare_for_sort(const void *left, const void *right, void *ranking) {
    return compare(ranking, left, right);
}

engine_ranked_list engine_ranking_sorted(const engine_ranking *ranking) {
    engine_ranked *items = netfmt_allocate(ranking->count, sizeof *items);
    netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&ranking->kept));
    for (size_t i = 0; i < ranking->count; i++) items[i] = engine_get_ranked(&reader);
    engine_ranking context = *ranking;
    if (ranking->count > 0) qsort_r(items, ranking->count, sizeof *items, compare_for_sort, &context);
    size_t count = 0;
    for (size_t i = 0; i < ranking->count && (ranking->limit == 0 || count < ranking->limit); i++) {
        if (ranking->is_distinct && count > 0 && compare(ranking, &items[count - 1], &items[i]) == 0) continue;
        items[count++] = items[i];
    }
    return (engine_ranked_list){items, count, ranking->count};
}

static void prune(engine_ranking *ranking) {
    const engine_ranked_list first = engine_ranking_sorted(ranking);
    netfmt_buffer kept = {0};
    for (size_t i = 0; i < first.count; i++) {
        ranking->last_at = kept.count;
        engine_put_ranked(&kept, first.items[i]);
    }
    free(first.items);
    free(ranking->kept.items);
    ranking->kept = kept;
    ranking->count = ranking->count_after_pruning = first.count;
    ranking->is_full = first.count == ranking->limit;
}

// After growing by a half, so that each item pays for a few comparisons of a sort.
static bool is_due_for_pruning(const engine_ranking *ranking) {
    if (!ranking->is_distinct && ranking->limit == 0) return false;
    const uint64_t base = ranking->is_distinct ? ranking->count_after_pruning : ranking->limit;
    return ranking->count > base + base / 2;
}

bool engine_ranking_add(engine_ranking *ranking, engine_ranked item) {
    if (ranking->is_full) {
        netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&ranking->kept));
        reader.at += ranking->last_at;
        const engine_ranked last = engine_get_ranked(&reader);
        if (compare(ranking, &item, &last) >= 0) return false;
    }
    engine_put_ranked(&ranking->kept, item);
    ranking->count++;
    if (is_due_for_pruning(ranking)) prune(ranking);
    return true;
}

// Pruning copies the items, and qsort_r may copy the list.
size_t engine_ranking_size(const engine_ranking *ranking) {
    const size_t copies = ranking->is_distinct || ranking->limit ? 2 : 1;
    return copies * ranking->kept.count + 2 * ranking->count * sizeof(engine_ranked);
}

void engine_ranking_free(engine_ranking *ranking) {
    free(ranking->kept.items);
    *ranking = (engine_ranking){
        .compare_keys = ranking->compare_keys, .limit = ranking->limit, .is_distinct = ranking->is_distinct};
}

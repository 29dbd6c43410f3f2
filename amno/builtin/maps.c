// The built-ins of the module Maps. amno/term/map.h has the shape that they keep. A change copies one path of the trie.
#include "amno/builtin/builtin.h"

#include "amno/term/box.h"
#include "amno/term/map.h"
#include "amno/term/sort.h"

#include <stdlib.h>

enum {
    NODE_CELLS = 1 + NETFMT_TRIE_WIDTH,
    // For any change outside a long bucket: a path, a bucket of two, an entry, and the root with its count.
    PATH_CELLS = (AMNO_DIGITS + 1) * NODE_CELLS + 6,
    // Sorting the keys of a map that is in a key takes the C stack.
    DEEPEST_KEY = 1000,
};

// The way down to where a key is, or would be.
typedef struct {
    uint64_t hash;
    uint32_t nesting, depth;
    amno_value nodes[AMNO_DIGITS];
    amno_value end; // [], an entry or a bucket
} path;

static inline uint32_t digit_of(uint64_t hash, uint32_t depth) {
    return (uint32_t)(hash >> (AMNO_DIGIT_BITS * depth)) % NETFMT_TRIE_WIDTH;
}

static inline void descend(amno_machine *machine, amno_value map, amno_value key, path *way) {
    const uint64_t hash = way->hash = amno_hash_key(machine, key, &way->nesting);
    const amno_value node = machine->program->maps.node;
    amno_value trie = amno_trie_of(map);
    uint32_t depth = 0;
    for (; depth < AMNO_DIGITS && amno_is_node(trie) && *amno_cells(trie) == node; depth++) {
        way->nodes[depth] = trie;
        trie = amno_children(trie)[digit_of(hash, depth)];
    }
    way->depth = depth;
    way->end = trie;
    amno_note_steps(machine, depth);
}

static inline bool has_key(amno_machine *machine, amno_value entry, amno_value key) {
    if (!amno_is_list(entry)) return false;
    const amno_value own = amno_head(entry);
    return amno_is_compound(own & key) ? amno_unify(machine, own, key) : amno_same_atomic(machine, own, key);
}

// AMNO_ABSENT if there is none.
static inline amno_value find_entry(amno_machine *machine, amno_value end, amno_value key) {
    for (; amno_is_trie_node(machine->program, end); end = amno_children(end)[1]) {
        if (has_key(machine, amno_children(end)[0], key)) return amno_children(end)[0];
        amno_note_steps(machine, 1);
    }
    return has_key(machine, end, key) ? end : AMNO_ABSENT;
}

static amno_value look_up(amno_machine *machine, const amno_value *inputs) {
    path way;
    descend(machine, inputs[0], inputs[1], &way);
    const amno_value entry = find_entry(machine, way.end, inputs[1]);
    return entry == AMNO_ABSENT ? AMNO_ABSENT : amno_tail(entry);
}

amno_outcome amno_builtin_get(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    *result = look_up(machine, inputs);
    return amno_holds_if(*result != AMNO_ABSENT);
}

amno_outcome amno_builtin_get_or(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    const amno_value value = look_up(machine, inputs);
    return amno_give_result(result, value == AMNO_ABSENT ? inputs[2] : value);
}

amno_outcome amno_builtin_key_count(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)machine;
    return amno_give_result(result, amno_small(amno_key_count(inputs[0])));
}

static inline amno_value new_node(amno_machine *machine, uint32_t place, amno_value child) {
    const amno_value node = amno_new_compound(&machine->top, machine->program->maps.node) | AMNO_KNOWN;
    for (uint32_t i = 0; i < NETFMT_TRIE_WIDTH; i++) amno_children(node)[i] = AMNO_NIL;
    amno_children(node)[place] = child;
    return node;
}

// Of one entry or more, which it sorts.
static amno_value new_bucket(amno_machine *machine, amno_value *entries, size_t count) {
    amno_sort_by_head(machine, entries, count);
    amno_value bucket = entries[--count];
    while (count--) {
        bucket = new_node(machine, 1, bucket);
        amno_children(bucket)[0] = entries[count];
    }
    return bucket;
}

// The bucket without one entry and with another. Either may be AMNO_ABSENT.
static amno_value change_bucket(amno_machine *machine, amno_value bucket, amno_value removed, amno_value added) {
    amno_values entries = {0};
    if (added != AMNO_ABSENT) NETFMT_PUSH(entries, added);
    for (bool is_last = false; !is_last;) {
        is_last = !amno_is_trie_node(machine->program, bucket);
        const amno_value entry = is_last ? bucket : amno_children(bucket)[0];
        if (entry != removed) NETFMT_PUSH(entries, entry);
        if (!is_last) bucket = amno_children(bucket)[1];
    }
    const amno_value changed = entries.count ? new_bucket(machine, entries.items, entries.count) : AMNO_NIL;
    free(entries.items);
    return changed;
}

// The trie of the entry at the end of the path, and a new one.
static amno_value join_entries(amno_machine *machine, const path *way, amno_value added) {
    uint32_t nesting = 0, depth = way->depth;
    const uint64_t other = amno_hash_key(machine, amno_head(way->end), &nesting);
    while (depth < AMNO_DIGITS && digit_of(other, depth) == digit_of(way->hash, depth)) depth++;
    amno_value trie = 0;
    if (depth == AMNO_DIGITS) {
        trie = new_bucket(machine, (amno_value[]){way->end, added}, 2);
    } else {
        trie = new_node(machine, digit_of(way->hash, depth), added);
        amno_children(trie)[digit_of(other, depth)] = way->end;
    }
    while (depth-- > way->depth) trie = new_node(machine, digit_of(way->hash, depth), trie);
    return trie;
}

// The map with this trie at the end of the path.
static inline amno_value copy_path(amno_machine *machine, const path *way, amno_value trie, int64_t count) {
    amno_value *top = machine->top;
    for (uint32_t depth = way->depth; depth-- > 0; top += NODE_CELLS) {
        memcpy(top, amno_cells(way->nodes[depth]), NODE_CELLS * sizeof *top);
        top[1 + digit_of(way->hash, depth)] = trie;
        trie = amno_tagged(top, AMNO_NODE | AMNO_KNOWN);
    }
    const amno_value contents = count ? amno_new_list(&top, amno_small(count), trie) | AMNO_KNOWN : AMNO_NIL;
    top[0] = machine->program->maps.root;
    top[1] = contents;
    machine->top = top + 2;
    return amno_tagged(top, AMNO_NODE | AMNO_KNOWN);
}

// Finds the key's path, with room to change it.
static inline bool prepare_change(amno_machine *machine, const amno_value *inputs, path *way) {
    for (size_t cells = PATH_CELLS; amno_find_room(machine, inputs, cells, 0);) {
        descend(machine, inputs[0], inputs[1], way);
        size_t needed = PATH_CELLS;
        for (amno_value rest = way->end; amno_is_trie_node(machine->program, rest); rest = amno_children(rest)[1])
            needed += NODE_CELLS;
        if (needed <= cells) return true;
        cells = needed;
    }
    return false;
}

amno_outcome amno_builtin_put(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    path way;
    if (!prepare_change(machine, inputs, &way)) return AMNO_TOO_BIG;
    if (way.nesting > DEEPEST_KEY)
        return amno_complain(machine, "the key ", inputs[1], " has maps nested over 1,000 deep, which is the limit");
    const amno_value old = find_entry(machine, way.end, inputs[1]);
    // The old key is kept, so that the new copy of a string dies young.
    const amno_value key = old == AMNO_ABSENT ? amno_promised(inputs[1]) : amno_head(old);
    const amno_value entry = amno_new_list(&machine->top, key, amno_promised(inputs[2])) | AMNO_KNOWN;
    amno_value trie = entry;
    if (amno_is_trie_node(machine->program, way.end))
        trie = change_bucket(machine, way.end, old, entry);
    else if (amno_is_list(way.end) && old == AMNO_ABSENT)
        trie = join_entries(machine, &way, entry);
    return amno_give_result(result, copy_path(machine, &way, trie, amno_key_count(inputs[0]) + (old == AMNO_ABSENT)));
}

// What stands for the node once one child is `child`, if that is an entry or nothing; otherwise AMNO_ABSENT.
static amno_value sole_entry(amno_value node, uint32_t place, amno_value child) {
    for (uint32_t i = 0; i < NETFMT_TRIE_WIDTH; i++) {
        if (i == place || amno_children(node)[i] == AMNO_NIL) continue;
        if (child != AMNO_NIL) return AMNO_ABSENT;
        child = amno_children(node)[i];
    }
    return amno_is_node(child) ? AMNO_ABSENT : child;
}

amno_outcome amno_builtin_remove(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    path way;
    if (!prepare_change(machine, inputs, &way)) return AMNO_TOO_BIG;
    const amno_value old = find_entry(machine, way.end, inputs[1]);
    if (old == AMNO_ABSENT) return amno_give_result(result, inputs[0]);
    amno_value trie = old == way.end ? AMNO_NIL : change_bucket(machine, way.end, old, AMNO_ABSENT);
    for (; way.depth; way.depth--) {
        const amno_value sole = sole_entry(way.nodes[way.depth - 1], digit_of(way.hash, way.depth - 1), trie);
        if (sole == AMNO_ABSENT) break;
        trie = sole;
    }
    return amno_give_result(result, copy_path(machine, &way, trie, amno_key_count(inputs[0]) - 1));
}

static amno_value new_pair(amno_machine *machine, amno_value key, amno_value value) {
    return amno_prepend(machine, key, amno_prepend(machine, value, AMNO_NIL));
}

typedef enum { KEYS, VALUES, PAIRS } listing;

static amno_outcome list_map(amno_machine *machine, const amno_value *inputs, listing what, amno_value *result) {
    const size_t count = (size_t)amno_key_count(inputs[0]);
    // The bytes are for the sort.
    if (count > UINT32_MAX || !amno_find_room(machine, inputs, (what == PAIRS ? 6 : 2) * count, 24 * count))
        return AMNO_TOO_BIG;
    const amno_values entries = amno_sorted_entries(machine, inputs[0]);
    *result = AMNO_NIL;
    for (size_t i = entries.count < count ? entries.count : count; i-- > 0;) {
        const amno_value key = amno_head(entries.items[i]), value = amno_tail(entries.items[i]);
        const amno_value item = what == KEYS ? key : what == VALUES ? value : new_pair(machine, key, value);
        *result = amno_prepend(machine, item, *result);
    }
    free(entries.items);
    return AMNO_HOLDS;
}

amno_outcome amno_builtin_keys(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return list_map(machine, inputs, KEYS, result);
}

amno_outcome amno_builtin_values(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return list_map(machine, inputs, VALUES, result);
}

amno_outcome amno_builtin_pairs(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    return list_map(machine, inputs, PAIRS, result);
}

// The pairs that could have the key in the list `inputs[1]`, as it is now.
amno_outcome amno_builtin_candidates(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    if (!amno_is_list(inputs[1]) || !amno_is_known(machine, inputs[1])) return list_map(machine, inputs, PAIRS, result);
    if (!amno_find_room(machine, inputs, 6, 0)) return AMNO_TOO_BIG;
    const amno_value key = amno_promised(amno_resolve(amno_head(inputs[1])));
    const amno_value value = look_up(machine, (amno_value[]){inputs[0], key});
    *result = value == AMNO_ABSENT ? AMNO_NIL : amno_prepend(machine, new_pair(machine, key, value), AMNO_NIL);
    return AMNO_HOLDS;
}

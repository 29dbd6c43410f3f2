// Maps, as known terms. Their shape depends on their keys alone, so unification, the collector and the packer need not
// know them from other terms.
//
//   map    Maps.Of([]), or Maps.Of([count|trie])
//   trie   [], an entry [key|value], or a Maps.Node with a trie for each digit of the keys' hashes
//
// A node has two entries or more under it. Keys whose hashes agree in all digits share a bucket: a chain of nodes, each
// with an entry and the rest, in standard order. Checkpoints hold tries, so the hash must never change.
#pragma once

#include "amno/core/machine.h"

enum { AMNO_DIGIT_BITS = 3, AMNO_DIGITS = 17 };
_Static_assert(1 << AMNO_DIGIT_BITS == NETFMT_TRIE_WIDTH, "a digit chooses a child");

void amno_describe_maps(amno_program *program);

static inline bool amno_is_map(const amno_program *program, amno_value value) {
    return amno_is_node(value) && *amno_cells(value) == program->maps.root;
}
static inline bool amno_is_trie_node(const amno_program *program, amno_value value) {
    return amno_is_node(value) && *amno_cells(value) == program->maps.node;
}

static inline amno_value amno_trie_of(amno_value map) {
    const amno_value contents = amno_resolve(amno_children(map)[0]);
    return amno_is_list(contents) ? amno_tail(contents) : AMNO_NIL;
}
static inline int64_t amno_key_count(amno_value map) {
    const amno_value contents = amno_resolve(amno_children(map)[0]);
    return amno_is_list(contents) ? amno_number(amno_head(contents)) : 0;
}

// Of a known value. `nesting` gets how deep maps lie within each other there.
uint64_t amno_hash_key(amno_machine *machine, amno_value key, uint32_t *nesting);

// Appends entries, in no useful order, until there are `most`.
void amno_list_entries(const amno_program *program, amno_value trie, size_t most, amno_values *entries);
// In the standard order of their keys. The caller frees them. It may be called during a comparison.
amno_values amno_sorted_entries(amno_machine *machine, amno_value map);

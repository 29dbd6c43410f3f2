#include "amno/term/map.h"

#include "amno/term/box.h"
#include "amno/term/sort.h"

#include <stdlib.h>

// A summary of a term is its hash, above its nesting.
enum { NESTING_BITS = 11, NESTING_MASK = (1 << NESTING_BITS) - 1 };
// A walk remembers the terms that it has finished only after this many, since most keys are small.
enum { CAREFREE_TERMS = 1 << 12 };

void amno_describe_maps(amno_program *program) {
    program->maps = (amno_map_constructors){AMNO_ABSENT, AMNO_ABSENT};
    for (uint32_t id = 0; id < program->grammar->constructors.count; id++) {
        const netfmt_constructor *constructor = &program->grammar->constructors.items[id];
        if (constructor->inputs == 1 && strcmp(constructor->name, NETFMT_MAP_NAME) == 0)
            program->maps.root = amno_constructor_header(program, id);
        if (constructor->inputs == NETFMT_TRIE_WIDTH && strcmp(constructor->name, NETFMT_TRIE_NAME) == 0)
            program->maps.node = amno_constructor_header(program, id);
    }
    if (program->maps.node == AMNO_ABSENT) program->maps.root = AMNO_ABSENT;
}

// The box of a number has a hash that depends on the processor's byte order, so its limbs are read instead.
static inline uint64_t summary_of_leaf(amno_value leaf) {
    if (!amno_is_box(leaf)) return amno_mix(0, leaf) & ~(uint64_t)NESTING_MASK;
    const amno_box *box = amno_box_of(leaf);
    uint64_t hash = box->kind == AMNO_STRING ? box->hash : box->kind;
    for (size_t i = 0; box->kind != AMNO_STRING && i < box->length / sizeof *box->data; i++)
        hash = amno_mix(hash, box->data[i]);
    return hash & ~(uint64_t)NESTING_MASK;
}

static uint64_t add_child(uint64_t summary, uint64_t child) {
    const uint64_t nesting = summary & NESTING_MASK, inner = child & NESTING_MASK;
    return (amno_mix(summary >> NESTING_BITS, child) & ~(uint64_t)NESTING_MASK) | (inner > nesting ? inner : nesting);
}

// The stack holds, for each open compound, its value, how many children are done, and its summary so far.
enum { OPEN_VALUE, OPEN_DONE, OPEN_SUMMARY, OPEN_SIZE };

static uint64_t summary_of_compound(amno_machine *machine, amno_value value) {
    amno_values *stack = &machine->scratch.scan_stack;
    amno_hash_map finished = {0};
    for (uint64_t terms = 0;;) {
        uint64_t summary = amno_is_compound(value) ? amno_hash_get(&finished, value | AMNO_KNOWN) : 0;
        if (amno_is_compound(value) && !summary) {
            const uint64_t opened[] = {value, 0, summary_of_leaf(amno_header_of(value))};
            for (size_t i = 0; i < OPEN_SIZE; i++) NETFMT_PUSH(*stack, opened[i]);
            value = amno_resolve(amno_children(value)[0]);
            continue;
        }
        if (!summary) summary = summary_of_leaf(value);
        for (; stack->count; stack->count -= OPEN_SIZE) {
            amno_value *open = stack->items + stack->count - OPEN_SIZE;
            summary = open[OPEN_SUMMARY] = add_child(open[OPEN_SUMMARY], summary);
            if (++open[OPEN_DONE] < amno_child_count(open[OPEN_VALUE])) break;
            summary += amno_is_map(machine->program, open[OPEN_VALUE]) && (summary & NESTING_MASK) < NESTING_MASK;
            if (++terms > CAREFREE_TERMS && summary)
                *amno_hash_slot(&finished, open[OPEN_VALUE] | AMNO_KNOWN) = summary;
        }
        if (stack->count == 0) {
            amno_note_steps(machine, terms);
            amno_hash_clear(&finished);
            return summary;
        }
        const amno_value *open = stack->items + stack->count - OPEN_SIZE;
        value = amno_resolve(amno_children(open[OPEN_VALUE])[open[OPEN_DONE]]);
    }
}

uint64_t amno_hash_key(amno_machine *machine, amno_value key, uint32_t *nesting) {
    const uint64_t summary = amno_is_compound(key) ? summary_of_compound(machine, key) : summary_of_leaf(key);
    *nesting = summary & NESTING_MASK;
    return summary >> NESTING_BITS;
}

void amno_list_entries(const amno_program *program, amno_value trie, size_t most, amno_values *entries) {
    amno_values pending = {0};
    NETFMT_PUSH(pending, trie);
    while (pending.count && entries->count < most) {
        trie = pending.items[--pending.count];
        if (amno_is_list(trie)) NETFMT_PUSH(*entries, trie);
        for (uint32_t i = 0; i < NETFMT_TRIE_WIDTH && amno_is_trie_node(program, trie); i++)
            if (amno_children(trie)[i] != AMNO_NIL) NETFMT_PUSH(pending, amno_children(trie)[i]);
    }
    free(pending.items);
}

amno_values amno_sorted_entries(amno_machine *machine, amno_value map) {
    amno_values entries = {0};
    amno_list_entries(machine->program, amno_trie_of(map), (size_t)amno_key_count(map), &entries);
    const amno_values outer = machine->scratch.unify_stack;
    machine->scratch.unify_stack = (amno_values){0};
    amno_sort_by_head(machine, entries.items, entries.count);
    free(machine->scratch.unify_stack.items);
    machine->scratch.unify_stack = outer;
    return entries;
}

#include "amno/codec/cycle.h"

#include "amno/core/cell_set.h"
#include "amno/core/hash_map.h"

#include <stdlib.h>

enum { UNSEEN, OPEN, CLOSED };

bool amno_has_cycle(const amno_values *terms) {
    amno_hash_map states = {0};
    amno_values stack = {0}; // a compound stays under its children, with AMNO_ABSENT between
    for (size_t i = 0; i < terms->count; i++) NETFMT_PUSH(stack, terms->items[i]);
    bool is_found = false;
    while (stack.count && !is_found) {
        const amno_value value = amno_resolve(stack.items[--stack.count]);
        if (value == AMNO_ABSENT) {
            *amno_hash_slot(&states, stack.items[--stack.count]) = CLOSED;
        } else if (amno_is_compound(value) && !amno_is_surely_known(value)) {
            uint64_t *state = amno_hash_slot(&states, value);
            is_found = *state == OPEN;
            if (*state != UNSEEN) continue;
            *state = OPEN;
            NETFMT_PUSH(stack, value);
            NETFMT_PUSH(stack, AMNO_ABSENT);
            for (uint32_t i = 0; i < amno_child_count(value); i++) NETFMT_PUSH(stack, amno_children(value)[i]);
        }
    }
    amno_hash_clear(&states);
    free(stack.items);
    return is_found;
}

typedef struct {
    amno_value *cells;
    uint64_t *closed; // cells that lead into no cycle
    bool promises;
} range;

// Returns a cell that this one leads to and that is not closed; or else closes this one, and returns SIZE_MAX.
static size_t try_to_close(const range *terms, size_t cell) {
    const amno_value value = terms->cells[cell];
    const bool is_point = amno_is_point(value) && amno_cell_of(value) != terms->cells + cell;
    if (is_point || (amno_is_compound(value) && !amno_is_surely_known(value))) {
        const size_t first = (size_t)((is_point ? amno_cell_of(value) : amno_children(value)) - terms->cells);
        for (size_t next = first + (is_point ? 1 : amno_child_count(value)); next-- > first;)
            if (!amno_has_cell(terms->closed, next) && !amno_is_surely_known(terms->cells[next])) return next;
        if (terms->promises && !is_point) terms->cells[cell] = amno_promise_if_known(value);
    }
    amno_add_cell(terms->closed, cell);
    return SIZE_MAX;
}

static bool leads_into_cycle(const range *terms, size_t cell, uint64_t *opened, amno_values *path) {
    for (;;) {
        amno_add_cell(opened, cell);
        const size_t next = try_to_close(terms, cell);
        if (next == SIZE_MAX && path->count == 0) return false;
        if (next != SIZE_MAX && amno_has_cell(opened, next)) return true;
        if (next != SIZE_MAX) NETFMT_PUSH(*path, cell);
        cell = next == SIZE_MAX ? path->items[--path->count] : next;
    }
}

// A long term is built from the inside out or from the outside in. The first sweep closes the one kind, and the second
// meets the other from its end, so the paths to search are short.
bool amno_has_cycle_among(amno_value *cells, size_t count, const amno_value *end, bool promises) {
    const range terms = {cells, amno_new_cell_set((size_t)(end - cells)), promises};
    for (size_t cell = 0; cell < count; cell++) try_to_close(&terms, cell);
    uint64_t *opened = amno_new_cell_set((size_t)(end - cells));
    amno_values path = {0};
    bool is_found = false;
    for (size_t cell = count; cell-- > 0 && !is_found;)
        is_found = !amno_has_cell(terms.closed, cell) && leads_into_cycle(&terms, cell, opened, &path);
    free(path.items);
    free(opened);
    free(terms.closed);
    return is_found;
}

#include "amno/cycle.h"

#include "amno/hash_map.h"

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

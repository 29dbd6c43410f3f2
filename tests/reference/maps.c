// Maps, as lists of pairs in standard order; and the tree through which Each lists items.
#include "tests/reference/net.h"

bool is_map(const reference_machine *machine, const term *value) {
    return value->kind == TERM_CONSTRUCTOR &&
           strcmp(machine->grammar->constructors.items[value->id].name, NETFMT_MAP_NAME) == 0;
}

const term *new_pair(reference_machine *machine, const term *head, const term *tail) {
    const term **cell = new_tuple(machine, 2);
    cell[0] = head;
    cell[1] = tail;
    return new_constructor(machine, NETFMT_LCONS, cell);
}

static const term *key_of(const term *pair) {
    return pair->inputs[0];
}

static const term *value_of(const term *pair) {
    return pair->inputs[1]->inputs[0];
}

// The pairs whose keys compare with this one as `side` says, before the list `rest`.
static const term *pairs_on(reference_machine *machine, term_list pairs, const term *key, int side, const term *rest) {
    for (size_t i = pairs.count; i-- > 0;)
        if (compare_tuples(machine, pairs.items[i]->inputs, &key, 1) == side)
            rest = new_pair(machine, pairs.items[i], rest);
    return rest;
}

// Without a value, the key is removed.
static const term *changed(reference_machine *machine, const term *map, const term *key, const term *value) {
    const term_list pairs = items_of(machine, map->inputs[0]);
    const term **contents = new_tuple(machine, 1), *rest = pairs_on(machine, pairs, key, 1, new_list(machine, NULL, 0));
    if (value) rest = new_pair(machine, new_list(machine, (const term *[]){key, value}, 2), rest);
    contents[0] = pairs_on(machine, pairs, key, -1, rest);
    return new_constructor(machine, map->id, contents);
}

// Any tree would do, so the list is its own.
static const term *index_result(reference_machine *machine, netfmt_system relation, tuple values) {
    const term_list items = items_of(machine, values[0]);
    if (relation == NETFMT_AT) return items.items[mpz_get_ui(mpq_numref(values[2]->number)) - 1];
    return items.count ? new_pair(machine, new_small(machine, (int64_t)items.count), values[0]) : NULL;
}

const term *map_result(reference_machine *machine, netfmt_system relation, tuple values) {
    if (relation == NETFMT_INDEX || relation == NETFMT_AT) return index_result(machine, relation, values);
    const term_list pairs = items_of(machine, values[0]->inputs[0]);
    switch (relation) {
    case NETFMT_PUT: return changed(machine, values[0], values[1], values[2]);
    case NETFMT_REMOVE: return changed(machine, values[0], values[1], NULL);
    case NETFMT_KEY_COUNT: return new_small(machine, (int64_t)pairs.count);
    case NETFMT_GET_OR: {
        const term *found = pairs_on(machine, pairs, values[1], 0, new_list(machine, NULL, 0));
        return is_cons(found) ? value_of(found->inputs[0]) : values[2];
    }
    case NETFMT_KEYS:
    case NETFMT_VALUES:
        for (size_t i = 0; i < pairs.count; i++)
            pairs.items[i] = (relation == NETFMT_KEYS ? key_of : value_of)(pairs.items[i]);
        return new_list(machine, pairs.items, pairs.count);
    default: return values[0]->inputs[0]; // every pair is a candidate
    }
}

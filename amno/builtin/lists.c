// The built-ins of Each, which reaches the items of a list through a range, so that workers share them by halves.
#include "amno/builtin/builtin.h"

// Takes one item or more off the list. A pair has the first half of them, and then the rest.
static amno_value take_tree(amno_machine *machine, amno_value *list, size_t count) {
    if (count > 1) {
        const amno_value first = take_tree(machine, list, count / 2);
        return amno_prepend(machine, first, take_tree(machine, list, count - count / 2));
    }
    const amno_value item = amno_promised(amno_resolve(amno_head(*list)));
    *list = amno_resolve(amno_tail(*list));
    return item;
}

// [count|tree]
amno_outcome amno_builtin_index(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    size_t count = 0;
    for (amno_value rest = inputs[0]; amno_is_list(rest); rest = amno_resolve(amno_tail(rest))) count++;
    amno_note_steps(machine, count);
    if (count == 0) return AMNO_FAILS;
    if (!amno_find_room(machine, inputs, 2 * count, 0)) return AMNO_TOO_BIG;
    amno_value list = inputs[0];
    const amno_value tree = take_tree(machine, &list, count);
    return amno_give_result(result, amno_prepend(machine, amno_small((int64_t)count), tree));
}

// From a tree, its count, and a place counted from 1.
amno_outcome amno_builtin_at(amno_machine *machine, const amno_value *inputs, amno_value *result) {
    (void)machine;
    amno_value tree = inputs[0];
    for (int64_t count = amno_number(inputs[1]), place = amno_number(inputs[2]); count > 1 && amno_is_list(tree);) {
        const int64_t half = count / 2;
        const bool is_first = place <= half;
        tree = amno_resolve(is_first ? amno_head(tree) : amno_tail(tree));
        count = is_first ? half : count - half;
        if (!is_first) place -= half;
    }
    return amno_give_result(result, tree);
}

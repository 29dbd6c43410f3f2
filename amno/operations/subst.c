#include "amno/operations/subst.h"

#include "amno/term/unify.h"

static amno_value *clear_instance(amno_machine *machine, const amno_net *net) {
    NETFMT_RESERVE(machine->scratch.instance, net->point_count);
    for (uint32_t i = 0; i < net->point_count; i++) machine->scratch.instance.items[i] = AMNO_ABSENT;
    return machine->scratch.instance.items;
}

// Gives a value to each point that has none yet.
static void build_points(const amno_net *net, amno_value *values, amno_value **top) {
    for (uint32_t i = 0; i < net->point_count; i++) {
        const amno_point *point = &net->points[i];
        if (values[i] != AMNO_ABSENT) continue;
        if (point->kind == AMNO_COMPOUND) {
            const amno_value compound = amno_new_compound(top, point->word);
            for (uint32_t child = 0; child < point->child_count; child++)
                amno_children(compound)[child] = values[point->children[child]];
            values[i] = amno_promise_if_known(compound);
        } else {
            values[i] = point->kind == AMNO_FREE ? amno_new_point(top) : point->word;
        }
    }
}

static amno_value build_goals(const amno_net *net, const amno_value *values, amno_value **top) {
    amno_value goals = AMNO_NIL;
    for (uint32_t i = net->element_count; i-- > 0;) {
        const amno_element *element = &net->elements[i];
        const amno_value goal = amno_new_goal(top, element->operation, element->count, element->position);
        for (uint32_t point = 0; point < element->count; point++)
            amno_goal_points(goal)[point] = values[element->points[point]];
        goals = amno_new_list(top, goal, goals);
    }
    return goals;
}

amno_value amno_instantiate_map(amno_machine *machine, const amno_net *map, const amno_value *slots, amno_value span,
                                amno_value **top) {
    amno_value *values = clear_instance(machine, map);
    for (uint32_t i = 0; i < map->point_count; i++)
        if (map->points[i].kind == AMNO_SLOT) values[i] = slots[map->points[i].word];
    build_points(map, values, top);
    const amno_value goals = build_goals(map, values, top);
    if (span) amno_cells(amno_head(goals))[AMNO_GOAL_SPAN] = span;
    return goals;
}

static void equate_later(amno_machine *machine, uint32_t point, amno_value value) {
    NETFMT_PUSH(machine->scratch.equations, point);
    NETFMT_PUSH(machine->scratch.equations, value);
}

static void offer(amno_machine *machine, const amno_net *rule, uint32_t point, amno_value value) {
    amno_value *values = machine->scratch.instance.items;
    if (values[point] == AMNO_ABSENT && rule->points[point].kind != AMNO_CONSTANT)
        values[point] = amno_resolve(value);
    else
        equate_later(machine, point, value);
}

// The rule's points take the goal's values where they can, from the top down. That builds nothing, and needs no occurs
// check, which would otherwise walk each argument at each step.
amno_value amno_subst(amno_machine *machine, const amno_net *rule, amno_value goal) {
    amno_value *values = clear_instance(machine, rule);
    machine->scratch.equations.count = 0;
    for (uint32_t i = 0; i < rule->head_count; i++) offer(machine, rule, rule->head[i], amno_goal_points(goal)[i]);
    for (uint32_t i = rule->point_count; i-- > 0;) {
        const amno_point *point = &rule->points[i];
        const amno_value value = values[i];
        if (point->kind != AMNO_COMPOUND || value == AMNO_ABSENT) continue;
        if (amno_is_point(value)) {
            values[i] = AMNO_ABSENT;
            equate_later(machine, i, value);
            continue;
        }
        if (amno_key_of(value) != point->word) return AMNO_ABSENT;
        for (uint32_t child = 0; child < point->child_count; child++)
            offer(machine, rule, point->children[child], amno_children(value)[child]);
    }
    build_points(rule, values, &machine->top);
    for (size_t i = 0; i < machine->scratch.equations.count; i += 2)
        if (!amno_unify(machine, values[machine->scratch.equations.items[i]], machine->scratch.equations.items[i + 1]))
            return AMNO_ABSENT;
    return build_goals(rule, values, &machine->top);
}

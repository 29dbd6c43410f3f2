// Groups: when nothing else can run, the inputs of an aggregate range over those for which it has an answer.
#include "tests/reference/net.h"

#include <stdlib.h>

typedef NETFMT_VECTOR(const term *) point_list;

static bool holds_point(const point_list *points, const term *point) {
    for (size_t i = 0; i < points->count; i++)
        if (points->items[i]->id == point->id) return true;
    return false;
}

static void list_unbound(reference_machine *machine, const net *in, tuple values, uint32_t width, point_list *points) {
    for (uint32_t i = 0; i < width && spend(machine, 1); i++) {
        const term *value = follow(in, values[i]);
        if (value->kind == TERM_POINT && !holds_point(points, value)) NETFMT_PUSH(*points, value);
        list_unbound(machine, in, value->inputs, value->input_count, points);
    }
}

static const netfmt_relation *callee_of(const reference_machine *machine, const net_element *call) {
    return &machine->grammar->relations.items[call->source->id];
}

static uint32_t awaited_by(const reference_machine *machine, const net_element *element) {
    const bool awaits = element->source->kind == NETFMT_CALL && netfmt_awaits_inputs(callee_of(machine, element));
    return awaits ? netfmt_awaited_points(callee_of(machine, element)) : element->source->inputs;
}

static point_list open_inputs(reference_machine *machine, const net *in, const net_element *element) {
    point_list points = {0};
    list_unbound(machine, in, element->points, awaited_by(machine, element), &points);
    return points;
}

// NETFMT_RULES unless it is an aggregate that waits.
static netfmt_relation_kind kind_of(const reference_machine *machine, const net_element *element) {
    if (element->source->kind != NETFMT_CALL || element->stuck || element->mistyped) return NETFMT_RULES;
    return netfmt_has_groups(callee_of(machine, element)) ? callee_of(machine, element)->kind : NETFMT_RULES;
}

// First comes one whose inputs no other element puts out; then one with no default, and last one that hides a default;
// then one with the most of them.
static size_t merit_of(reference_machine *machine, const net *in, const net_element *element) {
    point_list points = open_inputs(machine, in, element), put_out = {0};
    for (const net_element *other = in->elements.items; other < in->elements.items + in->elements.count; other++)
        if (other != element)
            list_unbound(machine, in, other->points + other->source->inputs, other->source->outputs, &put_out);
    bool is_free = true;
    for (size_t i = 0; i < points.count; i++) is_free &= !holds_point(&put_out, points.items[i]);
    free((void *)points.items);
    free((void *)put_out.items);
    const size_t rank = callee_of(machine, element)->grouped            ? 0
                        : netfmt_has_default(kind_of(machine, element)) ? 1
                                                                        : 2;
    return (size_t)is_free << 42 | rank << 40 | points.count;
}

// Appends the values that each group of the element gives the points.
static certainty add_groups(reference_machine *machine, const net *in, const net_element *element,
                            const point_list *points, tuple_list *groups) {
    const netfmt_relation *relation = &machine->grammar->relations.items[element->source->id];
    const uint32_t outputs = machine->grammar->relations.items[relation->searched].outputs,
                   count = (uint32_t)points->count;
    const term **both = new_tuple(machine, count + relation->inputs + outputs);
    memcpy(both, points->items, count * sizeof *both);
    memcpy(both + count, element->points, relation->inputs * sizeof *both);
    net first = {0};
    memcpy(both, carry_over(machine, in, both, count + relation->inputs, false, &first),
           (count + relation->inputs) * sizeof *both);
    for (uint32_t i = 0; i < outputs; i++) both[count + relation->inputs + i] = new_point(machine, &first);
    inner_answers answers = search_call(machine, relation->searched, &first, both + count, NULL);
    for (const net *final = answers.nets.items; final && final < answers.nets.items + answers.nets.count; final++) {
        const term **group = new_tuple(machine, count);
        for (uint32_t i = 0; i < count; i++) group[i] = resolve(machine, final, both[i]);
        if (first_unbound(machine, final, both, count))
            answers.undecided = true;
        else if (!contains(machine, groups, group, count))
            NETFMT_PUSH(*groups, group);
    }
    free_net(&first);
    free_answers(&answers);
    return certainty_of(&answers);
}

static bool shares_groups(reference_machine *machine, const net *in, const net_element *element,
                          const point_list *points) {
    point_list own = open_inputs(machine, in, element);
    bool is_same = own.count == points->count && netfmt_has_default(kind_of(machine, element));
    for (size_t i = 0; i < own.count; i++) is_same &= holds_point(points, own.items[i]);
    free((void *)own.items);
    return is_same;
}

bool range_over_groups(reference_machine *machine, net *in, net_list *out) {
    net_element *chosen = NULL;
    size_t best = 0;
    for (size_t i = in->elements.count; i-- > 0;) {
        const size_t merit =
            kind_of(machine, &in->elements.items[i]) ? merit_of(machine, in, &in->elements.items[i]) : 0;
        if (merit > best) chosen = &in->elements.items[i], best = merit;
    }
    if (!chosen) return false;
    const netfmt_relation_kind kind = kind_of(machine, chosen);
    point_list points = open_inputs(machine, in, chosen);
    tuple_list groups = {0};
    certainty found = CERTAIN;
    chosen->is_open = netfmt_keeps_answers(kind);
    // The order matters: one that is undecided spares the others, which may not end.
    if (!chosen->is_open) found = add_groups(machine, in, chosen, &points, &groups);
    for (size_t i = in->elements.count; netfmt_has_default(kind) && !found && i-- > 0;)
        if (&in->elements.items[i] != chosen && shares_groups(machine, in, &in->elements.items[i], &points))
            found = add_groups(machine, in, &in->elements.items[i], &points, &groups);
    machine->result.inner_undecided |= chosen->stuck = found == UNCERTAIN;
    machine->result.met_wrong_kind |= chosen->mistyped = found == MISTYPED;
    machine->result.image_was_partial |= found != CERTAIN;
    if (found || chosen->is_open) NETFMT_PUSH(*out, copy_net(machine, in));
    for (size_t i = 0; !found && i < groups.count; i++) {
        NETFMT_PUSH(*out, copy_net(machine, in));
        merge(machine, &out->items[out->count - 1], points.items, groups.items[i], (uint32_t)points.count);
    }
    free((void *)points.items);
    free((void *)groups.items);
    return true;
}

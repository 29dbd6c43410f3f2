// Not, Any, Set, Bag, Closure and Distance.
#include "tests/reference/net.h"

#include <stdlib.h>

// The inputs, then the outputs, then `last` if there is one.
static tuple join(reference_machine *machine, tuple inputs, uint32_t input_count, tuple outputs, uint32_t output_count,
                  const term *last) {
    const term **row = new_tuple(machine, input_count + output_count + 1);
    for (uint32_t i = 0; i < input_count; i++) row[i] = inputs[i];
    for (uint32_t i = 0; i < output_count; i++) row[input_count + i] = outputs[i];
    row[input_count + output_count] = last;
    return row;
}

static bool is_known(reference_machine *machine, tuple resolved, uint32_t width) {
    for (uint32_t i = 0; i < width && spend(machine, 1); i++)
        if (resolved[i]->kind == TERM_POINT || !is_known(machine, resolved[i]->inputs, resolved[i]->input_count))
            return false;
    return true;
}

static certainty certainty_of(const inner_answers *answers) {
    return answers->mistyped ? MISTYPED : answers->undecided ? UNCERTAIN : CERTAIN;
}

static certainty worse(certainty a, certainty b) {
    return a > b ? a : b;
}

static certainty negation(reference_machine *machine, const netfmt_relation *relation, tuple inputs, tuple_list *out) {
    inner_answers answers = search_inside(machine, relation->searched, inputs, true);
    free_net(&answers.first);
    if (answers.outputs.count == 0 && certainty_of(&answers) == CERTAIN) NETFMT_PUSH(*out, inputs);
    free(answers.outputs.items);
    return answers.outputs.count ? CERTAIN : certainty_of(&answers);
}

// Terms of an inner net, with the outer net's `points` in the places of its own.
static tuple carry_out(reference_machine *machine, const net *inner, tuple values, uint32_t width, tuple points) {
    const term **carried = new_tuple(machine, width);
    for (uint32_t i = 0; i < width; i++) {
        const term *value = follow(inner, values[i]);
        if (value->kind == TERM_POINT)
            value = points[value->id];
        else if (value->input_count && spend(machine, 1))
            value = new_constructor(machine, value->id,
                                    carry_out(machine, inner, value->inputs, value->input_count, points));
        carried[i] = value;
    }
    return carried;
}

static certainty one_answer(reference_machine *machine, net *in, const netfmt_relation *relation, tuple inputs,
                            tuple_list *out) {
    inner_answers answers = search_inside(machine, relation->searched, inputs, true);
    if (answers.outputs.count == 0) return certainty_of(&answers);
    const net *inner = &answers.first;
    const term **points = new_tuple(machine, inner->bindings.count);
    for (size_t i = 0; i < inner->bindings.count; i++)
        points[i] = inner->bindings.items[i] ? NULL : new_point(machine, in);
    for (size_t i = 0; i < inner->elements.count; i++) {
        net_element edge = inner->elements.items[i];
        edge.points = carry_out(machine, inner, edge.points, edge.source->inputs, points);
        NETFMT_PUSH(in->elements, edge);
    }
    const tuple outputs = carry_out(machine, inner, answers.outputs.items[0], relation->outputs, points);
    NETFMT_PUSH(*out, join(machine, inputs, relation->inputs, outputs, relation->outputs, NULL));
    free(answers.outputs.items);
    free_net(&answers.first);
    return CERTAIN;
}

static certainty collection(reference_machine *machine, const netfmt_relation *relation, tuple inputs,
                            tuple_list *out) {
    const inner_answers answers = search_inside(machine, relation->searched, inputs, false);
    const term **items = new_tuple(machine, answers.outputs.count);
    size_t count = 0;
    bool certain = certainty_of(&answers) == CERTAIN;
    for (size_t i = 0; certain && i < answers.outputs.count; i++) {
        const tuple output = answers.outputs.items[i];
        certain = is_known(machine, output, 1);
        size_t place = 0;
        while (place < count && compare_tuples(machine, items + place, output, 1) < 0) place++;
        if (relation->kind == NETFMT_SET && place < count && compare_tuples(machine, items + place, output, 1) == 0)
            continue;
        memmove(items + place + 1, items + place, (count++ - place) * sizeof *items);
        items[place] = output[0];
    }
    free(answers.outputs.items);
    if (certain) NETFMT_PUSH(*out, join(machine, inputs, relation->inputs, NULL, 0, new_list(machine, items, count)));
    return certain ? CERTAIN : worse(UNCERTAIN, certainty_of(&answers));
}

static bool contains(reference_machine *machine, const tuple_list *list, tuple sought, uint32_t width) {
    for (size_t i = 0; i < list->count; i++)
        if (compare_tuples(machine, list->items[i], sought, width) == 0) return true;
    return false;
}

// Adds to `image` what one step from `from` newly reaches. The search's own `points` hold what it captures.
static certainty extend_image(reference_machine *machine, const netfmt_relation *relation, tuple points, tuple from,
                              tuple_list *image) {
    const uint32_t width = relation->inputs - relation->captured;
    const tuple inputs = join(machine, from, width, points + width, relation->captured, NULL);
    const inner_answers answers = search_inside(machine, relation->searched, inputs, false);
    certainty found = certainty_of(&answers);
    for (size_t i = 0; i < answers.outputs.count; i++) {
        const tuple reached = answers.outputs.items[i];
        if (!is_known(machine, reached, width))
            found = worse(found, UNCERTAIN);
        else if (!contains(machine, image, reached, width))
            NETFMT_PUSH(*image, reached);
    }
    free(answers.outputs.items);
    return found;
}

static certainty transitive_image(reference_machine *machine, const netfmt_relation *relation, tuple points,
                                  tuple_list *out) {
    const uint32_t width = relation->inputs - relation->captured;
    const tuple sought = points + relation->inputs;
    const term *last_tier = relation->kind == NETFMT_DISTANCE ? sought[width] : NULL;
    tuple_list image = {0};
    certainty found = extend_image(machine, relation, points, points, &image);
    size_t tier_start = 0;
    for (int64_t tier = 1; tier_start < image.count && spend(machine, 1); tier++) {
        const size_t tier_end = image.count;
        const term *steps = new_small(machine, tier);
        for (size_t i = tier_start; i < tier_end; i++)
            NETFMT_PUSH(*out, join(machine, points, relation->inputs, image.items[i], width, steps));
        if (found == UNCERTAIN || (found == MISTYPED && machine->leaning != REFERENCE_FEWEST_ERRORS)) break;
        const bool has_enough =
            (is_known(machine, sought, width) && contains(machine, &image, sought, width)) ||
            (last_tier && last_tier->kind == TERM_NUMBER && mpq_cmp(last_tier->number, steps->number) <= 0);
        if (has_enough && machine->leaning != REFERENCE_MOST_ERRORS) break;
        for (; tier_start < tier_end; tier_start++)
            found = worse(found, extend_image(machine, relation, points, image.items[tier_start], &image));
    }
    free(image.items);
    machine->result.image_was_partial |= found == UNCERTAIN;
    if (found == MISTYPED && machine->leaning == REFERENCE_MOST_ERRORS) out->count = 0;
    return found;
}

certainty inner_tuples(reference_machine *machine, net *in, const net_element *element, tuple_list *out) {
    const netfmt_relation *relation = &machine->grammar->relations.items[element->source->id];
    const term **points = new_tuple(machine, relation->inputs + relation->outputs);
    for (uint32_t i = 0; i < relation->inputs + relation->outputs; i++)
        points[i] = resolve(machine, in, element->points[i]);
    if (machine->work < 0) return CERTAIN;
    switch (relation->kind) {
    case NETFMT_NOT: return negation(machine, relation, points, out);
    case NETFMT_ANY: return one_answer(machine, in, relation, points, out);
    case NETFMT_SET:
    case NETFMT_BAG: return collection(machine, relation, points, out);
    default: return transitive_image(machine, relation, points, out);
    }
}

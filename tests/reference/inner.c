// Not, Any, Set, Bag, Count, Total, Closure and Distance.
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

static certainty worse(certainty a, certainty b) {
    return a > b ? a : b;
}

static certainty negation(reference_machine *machine, const netfmt_relation *relation, tuple inputs, tuple_list *out) {
    inner_answers answers = search_inside(machine, relation->searched, inputs, FIRST_ANSWER);
    if (answers.outputs.count == 0 && certainty_of(&answers) == CERTAIN) NETFMT_PUSH(*out, inputs);
    free_answers(&answers);
    return answers.outputs.count ? CERTAIN : certainty_of(&answers);
}

static certainty one_answer(reference_machine *machine, net *in, const netfmt_relation *relation, tuple inputs,
                            tuple_list *out) {
    inner_answers answers = search_inside(machine, relation->searched, inputs, FIRST_ANSWER);
    if (answers.outputs.count == 0) return certainty_of(&answers);
    const tuple outputs =
        carry_over(machine, answers.nets.items, answers.outputs.items[0], relation->outputs, true, in);
    NETFMT_PUSH(*out, join(machine, inputs, relation->inputs, outputs, relation->outputs, NULL));
    free_answers(&answers);
    return CERTAIN;
}

static certainty collection(reference_machine *machine, const netfmt_relation *relation, tuple inputs,
                            tuple_list *out) {
    inner_answers answers = search_inside(machine, relation->searched, inputs,
                                          relation->kind == NETFMT_SET ? DISTINCT_ANSWERS : ALL_ANSWERS);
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
    free_answers(&answers);
    if (certain) NETFMT_PUSH(*out, join(machine, inputs, relation->inputs, NULL, 0, new_list(machine, items, count)));
    return certain ? CERTAIN : worse(UNCERTAIN, certainty_of(&answers));
}

static certainty sum(reference_machine *machine, const netfmt_relation *relation, tuple inputs, tuple_list *out) {
    inner_answers answers = search_inside(machine, relation->searched, inputs, ALL_ANSWERS);
    const term *total = new_small(machine, 0);
    for (size_t i = 0; i < answers.outputs.count && machine->work >= 0; i++) {
        const term *item = relation->kind == NETFMT_COUNT ? new_small(machine, 1) : answers.outputs.items[i][0];
        answers.undecided |= item->kind == TERM_POINT;
        answers.mistyped |= item->kind != TERM_POINT && item->kind != TERM_NUMBER;
        if (item->kind == TERM_NUMBER) total = arithmetic(machine, NETFMT_ADD, total, item);
    }
    if (certainty_of(&answers) == CERTAIN) NETFMT_PUSH(*out, join(machine, inputs, relation->inputs, NULL, 0, total));
    free_answers(&answers);
    return certainty_of(&answers);
}

// Adds to `image` what one step from `from` newly reaches. The search's own `points` hold what it captures.
static certainty extend_image(reference_machine *machine, const netfmt_relation *relation, tuple points, tuple from,
                              tuple_list *image) {
    const uint32_t width = relation->inputs - relation->captured;
    const tuple inputs = join(machine, from, width, points + width, relation->captured, NULL);
    inner_answers answers = search_inside(machine, relation->searched, inputs, DISTINCT_ANSWERS);
    certainty found = certainty_of(&answers);
    for (size_t i = 0; i < answers.outputs.count; i++) {
        const tuple reached = answers.outputs.items[i];
        if (!is_known(machine, reached, width))
            found = worse(found, UNCERTAIN);
        else if (!contains(machine, image, reached, width))
            NETFMT_PUSH(*image, reached);
    }
    free_answers(&answers);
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
    case NETFMT_COUNT:
    case NETFMT_TOTAL: return sum(machine, relation, points, out);
    default: return transitive_image(machine, relation, points, out);
    }
}

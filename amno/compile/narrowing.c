// Ranges that tests bound. A test that is linear in the member, with a constant factor, gives a bound before the range
// begins. It stays in the rule, so no map need know of this.
#include "amno/compile/planner.h"

#include <stdlib.h>

enum { SHORTEST_NARROWED = 32, LARGEST_FACTOR = 1 << 30, DEEPEST_TERM = 8 };

typedef struct {
    amno_planner *planner;
    const amno_element *range;
} narrowing;

static const amno_element *producer_of(const narrowing *work, uint32_t point) {
    const amno_net *rule = work->planner->rule;
    for (const amno_element *element = rule->elements; element < rule->elements + rule->element_count; element++)
        if (!work->planner->done[element - rule->elements] && element->operation <= NETFMT_MULTIPLY &&
            element->points[element->count - 1] == point)
            return element;
    return NULL;
}

static bool find_factor(const narrowing *work, uint32_t point, uint32_t depth, int64_t *factor);

static bool find_factor_of_output(const narrowing *work, const amno_element *element, uint32_t depth, int64_t *factor) {
    int64_t parts[2] = {0};
    for (uint32_t i = 0; i + 1 < element->count; i++)
        if (!find_factor(work, element->points[i], depth + 1, &parts[i])) return false;
    *factor = element->operation == NETFMT_ADD      ? parts[0] + parts[1]
              : element->operation == NETFMT_NEGATE ? -parts[0]
                                                    : parts[0] - parts[1];
    if (element->operation == NETFMT_MULTIPLY) {
        const amno_point *scale = &work->planner->rule->points[element->points[parts[0] != 0]];
        if (scale->kind != AMNO_CONSTANT || !amno_is_small(scale->word) ||
            llabs(amno_number(scale->word)) > LARGEST_FACTOR)
            return false;
        *factor = (parts[0] + parts[1]) * amno_number(scale->word);
    }
    return llabs(*factor) <= LARGEST_FACTOR;
}

// False unless the point is the member times `*factor`, plus what is known now.
static bool find_factor(const narrowing *work, uint32_t point, uint32_t depth, int64_t *factor) {
    *factor = point == work->range->points[2];
    if (*factor || work->planner->points[point].known) return true;
    const amno_element *element =
        depth < DEEPEST_TERM && amno_is_fresh(work->planner, point) ? producer_of(work, point) : NULL;
    return element && find_factor_of_output(work, element, depth, factor);
}

static uint32_t integer(const narrowing *work, int64_t number) {
    return amno_constant_value(work->planner->ir, amno_small(number));
}

static uint32_t compute(const narrowing *work, netfmt_system relation, uint32_t left, uint32_t right) {
    amno_planned_step step = {.kind = AMNO_STEP_SYSTEM,
                              .operation = relation,
                              .uses = {(uint32_t[]){left, right}, 2},
                              .position = work->range->position};
    amno_allow_escape(work->planner, &step);
    return *amno_add_step(work->planner, step, 1);
}

static uint32_t value_at_zero(const narrowing *work, uint32_t point);

static uint32_t output_at_zero(const narrowing *work, const amno_element *element) {
    const uint32_t left = value_at_zero(work, element->points[0]);
    if (element->operation == NETFMT_NEGATE) return compute(work, NETFMT_SUBTRACT, integer(work, 0), left);
    return compute(work, (netfmt_system)element->operation, left, value_at_zero(work, element->points[1]));
}

// What such a point would be if the member were 0.
static uint32_t value_at_zero(const narrowing *work, uint32_t point) {
    if (point == work->range->points[2]) return integer(work, 0);
    return work->planner->points[point].known ? amno_value_of(work->planner, point)
                                              : output_at_zero(work, producer_of(work, point));
}

// The member times the factor is at most `room`, or below it.
static void add_bound(const narrowing *work, int64_t factor, uint32_t room, bool is_strict, uint32_t bounds[2]) {
    room = compute(work, is_strict ? NETFMT_CEILING : NETFMT_FLOOR, room, room);
    if (is_strict) room = compute(work, NETFMT_ADD, room, integer(work, -1));
    if (llabs(factor) != 1) room = compute(work, NETFMT_DIVIDE, room, integer(work, llabs(factor)));
    if (factor > 0)
        bounds[1] = compute(work, NETFMT_MIN, bounds[1], room);
    else
        bounds[0] = compute(work, NETFMT_MAX, bounds[0], compute(work, NETFMT_SUBTRACT, integer(work, 0), room));
}

static bool use_test(const narrowing *work, const amno_element *test, uint32_t bounds[2]) {
    const uint32_t last = test->points[test->count - 1];
    const bool compares = test->operation == NETFMT_LESS || test->operation == NETFMT_LESS_EQUAL;
    int64_t left = 0, right = 0;
    if (compares ? !find_factor(work, test->points[0], 0, &left) || !find_factor(work, last, 0, &right)
                 : test->operation > NETFMT_MULTIPLY || !work->planner->points[last].known ||
                       !find_factor_of_output(work, test, 0, &left))
        return false;
    if (left == right) return false;
    const uint32_t own = compares ? value_at_zero(work, test->points[0]) : output_at_zero(work, test);
    const uint32_t other = value_at_zero(work, last);
    add_bound(work, left - right, compute(work, NETFMT_SUBTRACT, other, own), test->operation == NETFMT_LESS, bounds);
    if (!compares) add_bound(work, -left, compute(work, NETFMT_SUBTRACT, own, other), false, bounds);
    return true;
}

void amno_narrow_range(amno_planner *planner, const amno_element *range) {
    const amno_net *rule = planner->rule;
    const amno_point *low = &rule->points[range->points[0]], *high = &rule->points[range->points[1]];
    if (!amno_is_fresh(planner, range->points[2]) ||
        (low->kind == AMNO_CONSTANT && high->kind == AMNO_CONSTANT && amno_is_small(low->word | high->word) &&
         amno_number(high->word) - amno_number(low->word) < SHORTEST_NARROWED))
        return;
    const narrowing work = {planner, range};
    uint32_t *bounds = planner->narrowed_bounds;
    for (uint32_t i = 0; i < 2; i++) bounds[i] = amno_value_of(planner, range->points[i]);
    for (uint32_t i = 0; i < rule->element_count; i++)
        if (!planner->done[i] && rule->elements[i].count && use_test(&work, &rule->elements[i], bounds))
            planner->narrowed = range;
    if (planner->narrowed != range) return;
    amno_planned_step step = {.kind = AMNO_STEP_LESS,
                              .operation = NETFMT_RANGE,
                              .negated = true,
                              .uses = {(uint32_t[]){bounds[1], bounds[0]}, 2},
                              .position = range->position};
    amno_allow_escape(planner, &step);
    amno_add_step(planner, step, 0);
}

// Comparisons and arithmetic, as constraints.
#include "amno/domain/modeller.h"

bool amno_require(amno_modeller *modeller, amno_constraint_kind kind, amno_form form) {
    if (!form.node) return false;
    const amno_form_node *node = amno_node_of(&modeller->forms, form);
    const bool is_zero = node->min == 0 && node->max == 0, is_not_zero = node->min > 0 || node->max < 0;
    if (kind == AMNO_AT_MOST ? node->max <= 0 : kind == AMNO_EQUAL ? is_zero : is_not_zero) return true;
    if (modeller->alternative == NETFMT_NONE)
        amno_post_linear(&modeller->forms, kind, form, 0, 0);
    else if (kind == AMNO_AT_MOST ? node->min > 0 : kind == AMNO_EQUAL ? is_not_zero : is_zero)
        modeller->is_refuted = true;
    else
        NETFMT_PUSH(modeller->requirements, (amno_requirement){kind, form, modeller->alternative});
    return true;
}

static bool compare(amno_modeller *modeller, amno_constraint_kind kind, amno_form left, amno_form right) {
    return amno_require(modeller, kind, amno_sum_form(&modeller->forms, left, -1, right));
}

bool amno_settle(amno_modeller *modeller, amno_form *place, amno_form form) {
    if (place->node) return compare(modeller, AMNO_EQUAL, *place, form);
    *place = form;
    return form.node;
}

static bool less(amno_modeller *modeller, amno_form left, amno_form right) {
    amno_forms *forms = &modeller->forms;
    const amno_form difference = {amno_sum_form(forms, left, -1, right).node, 0};
    return amno_require(modeller, AMNO_AT_MOST, amno_sum_form(forms, difference, 1, amno_integer_form(forms, 1)));
}

// An absolute value has no holes in its domain, so it differs from a number by way of its input.
static bool differ(amno_modeller *modeller, amno_form left, amno_form right) {
    amno_forms *forms = &modeller->forms;
    const amno_form sides[] = {left, right};
    for (uint32_t side = 0; side < 2; side++) {
        const amno_form inner = {amno_node_of(forms, sides[side])->absolute_of, sides[side].places};
        const amno_form other = sides[1 - side];
        if (inner.node && other.node && amno_node_of(forms, other)->min >= 0)
            return compare(modeller, AMNO_UNEQUAL, inner, other) &&
                   amno_require(modeller, AMNO_UNEQUAL, amno_sum_form(forms, inner, 1, other));
    }
    return compare(modeller, AMNO_UNEQUAL, left, right);
}

// `total` is the sum of the other two, and any one of the three may be without a form.
static bool add(amno_modeller *modeller, amno_form *left, amno_form *right, amno_form *total) {
    amno_forms *forms = &modeller->forms;
    if (left->node && right->node) return amno_settle(modeller, total, amno_sum_form(forms, *left, 1, *right));
    const amno_form given = left->node ? *left : *right;
    return total->node && given.node &&
           amno_settle(modeller, left->node ? right : left, amno_sum_form(forms, *total, -1, given));
}

typedef struct {
    __int128_t min, max;
} interval;

static interval interval_of(const amno_modeller *modeller, amno_form form) {
    const amno_form_node *node = amno_node_of(&modeller->forms, form);
    return (interval){node->min, node->max};
}

static __int128_t larger(__int128_t a, __int128_t b) {
    return a > b ? a : b;
}

static __int128_t smaller(__int128_t a, __int128_t b) {
    return a < b ? a : b;
}

typedef struct {
    amno_constraint_kind kind;
    int64_t factors[3];
    interval range; // of the result
    uint32_t places;
} function;

static bool apply(amno_modeller *modeller, function applied, amno_form left, amno_form right, amno_form *result) {
    amno_forms *forms = &modeller->forms;
    const bool has_own = result->node && result->places == applied.places && modeller->alternative == NETFMT_NONE;
    amno_form value =
        has_own ? *result : amno_variable_form(forms, applied.range.min, applied.range.max, AMNO_DEPENDENT);
    value.places = applied.places;
    const amno_form operands[] = {left, right, value};
    amno_summand summands[3];
    if (!value.node || value.places > NETFMT_MOST_SCALE) return false;
    for (uint32_t i = 0; i < 3; i++) {
        summands[i] = (amno_summand){applied.factors[i], amno_variable_of(forms, operands[i])};
        if (summands[i].variable != NETFMT_NONE) continue;
        // A variable that nothing constrains would multiply the derivations.
        if (!has_own) {
            amno_variable *unused = &forms->model.variables.items[amno_node_of(forms, value)->variable];
            unused->max = unused->min;
        }
        return false;
    }
    amno_post(forms, applied.kind, summands, 3);
    return has_own || amno_settle(modeller, result, value);
}

static bool multiply(amno_modeller *modeller, amno_form left, amno_form right, amno_form *product) {
    amno_forms *forms = &modeller->forms;
    const interval a = interval_of(modeller, left), b = interval_of(modeller, right);
    const uint32_t places = left.places + right.places;
    if (a.min == a.max || b.min == b.max) {
        const amno_form scaled = {(a.min == a.max ? right : left).node, places};
        return amno_settle(modeller, product,
                           amno_scaled_form(forms, scaled, (int64_t)(a.min == a.max ? a.min : b.min)));
    }
    interval range = {smaller(smaller(a.min * b.min, a.min * b.max), smaller(a.max * b.min, a.max * b.max)),
                      larger(larger(a.min * b.min, a.min * b.max), larger(a.max * b.min, a.max * b.max))};
    if (left.node == right.node) range.min = larger(range.min, 0);
    return apply(modeller, (function){AMNO_PRODUCT, {1, 1, 1}, range, places}, left, right, product);
}

static bool divide(amno_modeller *modeller, amno_form left, amno_form right, amno_form *quotient) {
    const interval a = interval_of(modeller, left), b = interval_of(modeller, right);
    const bool may_be_zero = b.min <= 0 && b.max >= 0;
    // The propagator takes 0 from the divisor, whichever alternative is chosen. A divisor that is 0 gets its warning.
    if (left.places || right.places || (may_be_zero && (modeller->alternative != NETFMT_NONE || b.min == b.max)))
        return false;
    const __int128_t largest = larger(-a.min, a.max);
    const interval range = b.min > 0 ? (interval){smaller(a.min / b.min - (a.min < 0), 0), larger(a.max / b.min, 0)}
                                     : (interval){-largest, largest};
    return apply(modeller, (function){AMNO_QUOTIENT, {1, 1, 1}, range, 0}, left, right, quotient);
}

static bool take_remainder(amno_modeller *modeller, amno_form left, amno_form right, amno_form *remainder) {
    amno_forms *forms = &modeller->forms;
    amno_form quotient = {0}, product = {0};
    if (!divide(modeller, left, right, &quotient) || !multiply(modeller, right, quotient, &product)) return false;
    const amno_form rest = amno_sum_form(forms, left, -1, product);
    if (!rest.node) return false;
    const interval divisor = interval_of(modeller, right);
    amno_form_node *node = &forms->nodes.items[rest.node];
    node->min = (int64_t)larger(node->min, smaller(divisor.min + 1, 0));
    node->max = (int64_t)smaller(node->max, larger(divisor.max - 1, 0));
    return node->min <= node->max && amno_variable_of(forms, rest) != NETFMT_NONE &&
           amno_settle(modeller, remainder, rest);
}

// With a sign of -1, the lesser.
static bool take_greater(amno_modeller *modeller, int64_t sign, amno_form left, amno_form right, amno_form *result) {
    left = amno_with_places(&modeller->forms, left, right.places);
    right = amno_with_places(&modeller->forms, right, left.places);
    const interval a = interval_of(modeller, left), b = interval_of(modeller, right);
    const interval range = sign > 0 ? (interval){larger(a.min, b.min), larger(a.max, b.max)}
                                    : (interval){smaller(a.min, b.min), smaller(a.max, b.max)};
    return apply(modeller, (function){AMNO_MAXIMUM, {sign, sign, sign}, range, left.places}, left, right, result);
}

static bool take_absolute(amno_modeller *modeller, amno_form input, amno_form *result) {
    const interval a = interval_of(modeller, input);
    const interval range = {larger(0, larger(a.min, -a.max)), larger(-a.min, a.max)};
    amno_form value = {0};
    if (!apply(modeller, (function){AMNO_MAXIMUM, {1, -1, 1}, range, input.places}, input, input, &value)) return false;
    modeller->forms.nodes.items[value.node].absolute_of = input.node;
    return amno_settle(modeller, result, value);
}

static bool keep_within(amno_modeller *modeller, amno_form *points) {
    if (points[0].places || points[1].places || points[2].places) return false;
    amno_forms *forms = &modeller->forms;
    if (points[2].node)
        return compare(modeller, AMNO_AT_MOST, points[0], points[2]) &&
               compare(modeller, AMNO_AT_MOST, points[2], points[1]);
    const interval low = interval_of(modeller, points[0]), high = interval_of(modeller, points[1]);
    if (low.min == low.max && high.min == high.max && low.min <= high.max)
        return amno_settle(modeller, &points[2], amno_variable_form(forms, low.min, high.max, AMNO_DECISION));
    // Once the variable is made, the comparisons must not overflow.
    if (larger(amno_node_of(forms, points[0])->magnitude, amno_node_of(forms, points[1])->magnitude) >
            NETFMT_SMALL_MAX ||
        amno_variable_of(forms, points[0]) == NETFMT_NONE || amno_variable_of(forms, points[1]) == NETFMT_NONE)
        return false;
    points[2] = amno_variable_form(forms, low.min, larger(low.min, high.max), AMNO_DECISION);
    return keep_within(modeller, points);
}

static bool translate_function(amno_modeller *modeller, uint32_t operation, amno_form *points) {
    switch (operation) {
    case NETFMT_LESS: return less(modeller, points[0], points[1]);
    case NETFMT_LESS_EQUAL: return compare(modeller, AMNO_AT_MOST, points[0], points[1]);
    case AMNO_DIFFERENCE: return differ(modeller, points[0], points[1]);
    case NETFMT_MULTIPLY: return multiply(modeller, points[0], points[1], &points[2]);
    case NETFMT_DIVIDE: return divide(modeller, points[0], points[1], &points[2]);
    case NETFMT_MODULO: return take_remainder(modeller, points[0], points[1], &points[2]);
    case NETFMT_MIN: return take_greater(modeller, -1, points[0], points[1], &points[2]);
    case NETFMT_MAX: return take_greater(modeller, 1, points[0], points[1], &points[2]);
    case NETFMT_WITHIN: return keep_within(modeller, points);
    default: return false;
    }
}

bool amno_translate_element(amno_modeller *modeller, uint32_t operation, amno_form *points) {
    const uint32_t given = !points[0].node;
    switch (operation) {
    case NETFMT_ADD: return add(modeller, &points[0], &points[1], &points[2]);
    case NETFMT_SUBTRACT: return add(modeller, &points[2], &points[1], &points[0]);
    case NETFMT_NEGATE:
        return amno_settle(modeller, &points[1 - given], amno_scaled_form(&modeller->forms, points[given], -1));
    case AMNO_EQUALITY: return amno_settle(modeller, &points[1 - given], points[given]);
    case NETFMT_ABS: return points[0].node && take_absolute(modeller, points[0], &points[1]);
    default: return points[0].node && points[1].node && translate_function(modeller, operation, points);
    }
}

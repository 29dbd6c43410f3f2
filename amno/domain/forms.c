#include "amno/domain/forms.h"

#include "amno/term/number.h"

#include <stdlib.h>

// A larger sum gets a variable at its second use, which keeps the model linear in the size of the net.
enum { LARGEST_COPIED_TREE = 16 };
// An equation this short is taken to define its youngest variable.
enum { LONGEST_DEFINITION = 3 };

static uint32_t add_variable(amno_forms *forms, int64_t min, int64_t max, amno_role role) {
    NETFMT_PUSH(forms->model.variables, (amno_variable){min, max, role});
    NETFMT_PUSH(forms->factors, 0);
    return (uint32_t)forms->model.variables.count - 1;
}

void amno_open_forms(amno_forms *forms) {
    *forms = (amno_forms){0};
    add_variable(forms, 0, 0, AMNO_DEPENDENT);
    NETFMT_PUSH(forms->nodes, (amno_form_node){0});
    NETFMT_RESERVE(forms->model.summands, 1);
}

void amno_close_forms(amno_forms *forms) {
    free(forms->nodes.items);
    free(forms->factors.items);
    free(forms->stack.items);
}

static amno_form add_node(amno_forms *forms, amno_form_node node, uint32_t places) {
    NETFMT_PUSH(forms->nodes, node);
    return (amno_form){(uint32_t)forms->nodes.count - 1, places};
}

static amno_form overflow(amno_forms *forms) {
    forms->has_overflowed = true;
    return (amno_form){0};
}

static amno_form_node leaf(uint32_t variable, int64_t min, int64_t max) {
    return (amno_form_node){
        .variable = variable, .min = min, .max = max, .magnitude = amno_magnitude(min, max), .size = 1};
}

amno_form amno_integer_form(amno_forms *forms, int64_t integer) {
    amno_form_node node = leaf(0, integer, integer);
    node.constant = integer;
    return add_node(forms, node, 0);
}

amno_form amno_number_form(amno_forms *forms, amno_value value) {
    if (!amno_is_short(value)) return amno_is_integer(value) ? overflow(forms) : (amno_form){0};
    const netfmt_decimal decimal = amno_decimal_of(value);
    return (amno_form){amno_integer_form(forms, decimal.mantissa).node, decimal.scale};
}

amno_form amno_variable_form(amno_forms *forms, __int128_t min, __int128_t max, amno_role role) {
    if (min < NETFMT_SMALL_MIN || max > NETFMT_SMALL_MAX) return overflow(forms);
    return add_node(forms, leaf(add_variable(forms, (int64_t)min, (int64_t)max, role), (int64_t)min, (int64_t)max), 0);
}

// Appends the node's summands to the model's, and returns its constant.
static int64_t expand(amno_forms *forms, uint32_t root) {
    amno_model *model = &forms->model;
    const size_t first = model->summands.count;
    int64_t constant = 0;
    NETFMT_PUSH(forms->stack, (amno_summand){1, root});
    while (forms->stack.count) {
        const amno_summand next = forms->stack.items[--forms->stack.count];
        const amno_form_node *node = &forms->nodes.items[next.variable];
        constant += next.factor * node->constant;
        if (node->variable) {
            NETFMT_PUSH(model->summands, (amno_summand){0, node->variable});
            forms->factors.items[node->variable] += next.factor;
        }
        for (uint32_t side = 2; side-- > 0;)
            if (node->parts[side])
                NETFMT_PUSH(forms->stack, (amno_summand){next.factor * node->factors[side], node->parts[side]});
    }
    size_t kept = first;
    for (size_t i = first; i < model->summands.count; i++) {
        const uint32_t variable = model->summands.items[i].variable;
        if (forms->factors.items[variable])
            model->summands.items[kept++] = (amno_summand){forms->factors.items[variable], variable};
        forms->factors.items[variable] = 0;
    }
    model->summands.count = kept;
    return constant;
}

static void add_constraint(amno_model *model, amno_constraint constraint) {
    constraint.count = (uint32_t)model->summands.count - constraint.first;
    NETFMT_PUSH(model->constraints, constraint);
}

uint32_t amno_variable_of(amno_forms *forms, amno_form form) {
    if (!form.node) return NETFMT_NONE;
    const amno_form_node node = *amno_node_of(forms, form);
    if (node.variable) return node.variable;
    if (node.min < NETFMT_SMALL_MIN || node.max > NETFMT_SMALL_MAX ||
        node.magnitude > AMNO_LARGEST_SUM - amno_magnitude(node.min, node.max)) {
        overflow(forms);
        return NETFMT_NONE;
    }
    const uint32_t variable = add_variable(forms, node.min, node.max, AMNO_DEPENDENT);
    if (node.min == node.max) return variable;
    const uint32_t first = (uint32_t)forms->model.summands.count;
    const int64_t constant = expand(forms, form.node);
    NETFMT_PUSH(forms->model.summands, (amno_summand){-1, variable});
    add_constraint(&forms->model, (amno_constraint){.kind = AMNO_EQUAL, .first = first, .constant = constant});
    forms->nodes.items[form.node] = leaf(variable, node.min, node.max);
    return variable;
}

// False if the tree is large, was used before, and cannot have a variable.
static bool use(amno_forms *forms, amno_form form) {
    amno_form_node *node = &forms->nodes.items[form.node];
    const bool was_used = node->is_used;
    node->is_used = true;
    return !was_used || node->size <= LARGEST_COPIED_TREE || amno_variable_of(forms, form) != NETFMT_NONE;
}

static amno_form combine(amno_forms *forms, const amno_form parts[2], const int64_t factors[2], uint32_t places) {
    amno_form_node sum = {.size = 1};
    __int128_t constant = 0, min = 0, max = 0, magnitude = 0;
    for (uint32_t side = 0; side < 2; side++) {
        if (factors[side] == 0) continue;
        if (!parts[side].node || !use(forms, parts[side])) return (amno_form){0};
        const amno_form_node *part = amno_node_of(forms, parts[side]);
        const __int128_t factor = factors[side];
        min += factor * (factor > 0 ? part->min : part->max);
        max += factor * (factor > 0 ? part->max : part->min);
        magnitude += (factor > 0 ? factor : -factor) * part->magnitude;
        if (part->min == part->max) {
            constant += factor * part->min;
        } else {
            sum.parts[side] = parts[side].node;
            sum.factors[side] = factors[side];
            sum.size += part->size;
        }
    }
    // One is kept back, for a strict comparison.
    if (magnitude >= AMNO_LARGEST_SUM || places > NETFMT_MOST_SCALE) return overflow(forms);
    sum.constant = (int64_t)constant;
    sum.min = (int64_t)min;
    sum.max = (int64_t)max;
    sum.magnitude = magnitude ? (int64_t)magnitude : 1;
    return add_node(forms, sum, places);
}

amno_form amno_sum_form(amno_forms *forms, amno_form left, int64_t sign, amno_form right) {
    const uint32_t places = left.places > right.places ? left.places : right.places;
    if (places > NETFMT_MOST_SCALE) return overflow(forms);
    const int64_t factors[] = {netfmt_powers_of_ten[places - left.places],
                               sign * netfmt_powers_of_ten[places - right.places]};
    return combine(forms, (amno_form[]){left, right}, factors, places);
}

amno_form amno_scaled_form(amno_forms *forms, amno_form form, int64_t factor) {
    return form.node ? combine(forms, (amno_form[]){form, form}, (int64_t[]){factor, 0}, form.places) : form;
}

amno_form amno_with_places(amno_forms *forms, amno_form form, uint32_t places) {
    if (places <= form.places) return form;
    return (amno_form){amno_scaled_form(forms, form, netfmt_powers_of_ten[places - form.places]).node, places};
}

static int64_t common_divisor(const amno_summand *summands, size_t count) {
    int64_t divisor = 0;
    for (size_t i = 0; i < count && divisor != 1; i++)
        for (int64_t other = llabs(summands[i].factor); other;) {
            const int64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    return divisor ? divisor : 1;
}

// For a constraint on one variable, with a factor of 1 or -1. False if the bounds cannot say it.
static bool tighten(amno_variable *variable, amno_constraint_kind kind, int64_t factor, int64_t constant) {
    const int64_t value = -constant * factor;
    amno_variable tight = *variable;
    if ((kind == AMNO_EQUAL || factor > 0) && value < tight.max) tight.max = value;
    if ((kind == AMNO_EQUAL || factor < 0) && value > tight.min) tight.min = value;
    if (kind == AMNO_UNEQUAL || tight.min > tight.max) return false;
    *variable = tight;
    return true;
}

static void note_definition(amno_model *model, const amno_summand *summands, size_t count) {
    const amno_summand *youngest = summands;
    for (size_t i = 1; i < count; i++)
        if (summands[i].variable > youngest->variable) youngest = &summands[i];
    if (llabs(youngest->factor) == 1) model->variables.items[youngest->variable].role = AMNO_DEPENDENT;
}

void amno_post_linear(amno_forms *forms, amno_constraint_kind kind, amno_form form, uint32_t guard, int64_t when) {
    amno_model *model = &forms->model;
    const uint32_t first = (uint32_t)model->summands.count;
    int64_t constant = expand(forms, form.node);
    amno_summand *summands = model->summands.items + first;
    size_t count = model->summands.count - first;
    const int64_t divisor = common_divisor(summands, count), rest = constant % divisor;
    for (size_t i = 0; i < count; i++) summands[i].factor /= divisor;
    constant = constant / divisor + (rest > 0);
    if (rest && kind != AMNO_AT_MOST) count = 0, constant = 1; // the sum is never 0
    const bool is_settled =
        count == 1 && !guard && tighten(&model->variables.items[summands->variable], kind, summands->factor, constant);
    model->summands.count = first + (is_settled ? 0 : count);
    if (is_settled) return;
    if (kind == AMNO_EQUAL && !guard && count && count <= LONGEST_DEFINITION) note_definition(model, summands, count);
    add_constraint(model, (amno_constraint){kind, guard, first, 0, when, constant});
}

void amno_post(amno_forms *forms, amno_constraint_kind kind, const amno_summand *summands, size_t count) {
    const uint32_t first = (uint32_t)forms->model.summands.count;
    for (size_t i = 0; i < count; i++) NETFMT_PUSH(forms->model.summands, summands[i]);
    add_constraint(&forms->model, (amno_constraint){.kind = kind, .first = first});
}

// Terms, and the part of Normalize that merges points.
#include "netfmt/decimal.h"
#include "tests/reference/net.h"

#include <stdlib.h>

// These also bound the depth of recursion over a term.
enum { MOST_POINTS = 5000, MOST_LIMBS = 64 };

const term **new_tuple(reference_machine *machine, size_t width) {
    return netfmt_arena_allocate(&machine->arena, width + 1, sizeof(const term *));
}

static term *new_term(reference_machine *machine, term_kind kind, uint32_t id) {
    spend(machine, 8);
    term *made = netfmt_arena_allocate(&machine->arena, 1, sizeof *made);
    made->kind = kind;
    made->id = id;
    return made;
}

const term *new_point(reference_machine *machine, net *in) {
    if (in->bindings.count >= MOST_POINTS) give_up(machine);
    NETFMT_PUSH(in->bindings, NULL);
    return new_term(machine, TERM_POINT, (uint32_t)in->bindings.count - 1);
}

static void keep_integer(reference_machine *machine, mpz_t kept, const mpz_t value) {
    const size_t size = mpz_size(value);
    if (size > MOST_LIMBS) give_up(machine);
    mp_limb_t *limbs = netfmt_arena_allocate(&machine->arena, size + 1, sizeof *limbs);
    memcpy(limbs, mpz_limbs_read(value), size * sizeof *limbs);
    mpz_roinit_n(kept, limbs, mpz_sgn(value) * (mp_size_t)size);
}

const term *new_number(reference_machine *machine, const mpq_t value) {
    term *made = new_term(machine, TERM_NUMBER, 0);
    keep_integer(machine, mpq_numref(made->number), mpq_numref(value));
    keep_integer(machine, mpq_denref(made->number), mpq_denref(value));
    return made;
}

static const term *new_decimal(reference_machine *machine, netfmt_decimal decimal) {
    mpq_t number;
    mpq_init(number);
    mpz_set_si(mpq_numref(number), decimal.mantissa);
    mpz_ui_pow_ui(mpq_denref(number), 10, decimal.scale);
    mpq_canonicalize(number);
    const term *made = new_number(machine, number);
    mpq_clear(number);
    return made;
}

const term *new_small(reference_machine *machine, int64_t value) {
    return new_decimal(machine, (netfmt_decimal){value, 0});
}

const term *new_string(reference_machine *machine, netfmt_bytes text) {
    term *made = new_term(machine, TERM_STRING, 0);
    uint8_t *copy = netfmt_arena_allocate(&machine->arena, text.length + 1, 1);
    if (text.length) memcpy(copy, text.data, text.length);
    made->string = (netfmt_bytes){copy, text.length};
    return made;
}

const term *new_literal(reference_machine *machine, netfmt_literal literal) {
    if (literal % 2 == 0) return new_small(machine, literal / 2);
    if (netfmt_literal_is_decimal(literal)) return new_decimal(machine, netfmt_decimal_of(netfmt_code_in(literal)));
    const netfmt_constant *constant = &machine->grammar->constants.items[literal / 2];
    if (constant->kind == NETFMT_STRING) return new_string(machine, constant->bytes);
    netfmt_reader reader = netfmt_reader_of(constant->bytes);
    const uint64_t size_and_sign = constant->kind == NETFMT_FRACTION
                                       ? netfmt_get_unsigned(&reader)
                                       : 2 * constant->bytes.length + (constant->kind == NETFMT_NEGATIVE);
    const size_t both = netfmt_remaining(&reader), above = size_and_sign / 2;
    const uint8_t *magnitudes = constant->bytes.data + constant->bytes.length - both;
    mpq_t number;
    mpq_init(number);
    mpz_import(mpq_numref(number), above, -1, 1, 0, 0, magnitudes);
    if (above < both) mpz_import(mpq_denref(number), both - above, -1, 1, 0, 0, magnitudes + above);
    if (size_and_sign % 2) mpq_neg(number, number);
    const term *made = new_number(machine, number);
    mpq_clear(number);
    return made;
}

const term *new_constructor(reference_machine *machine, uint32_t id, tuple inputs) {
    term *made = new_term(machine, TERM_CONSTRUCTOR, id);
    made->input_count = machine->grammar->constructors.items[id].inputs;
    made->inputs = inputs;
    return made;
}

const term *new_list(reference_machine *machine, tuple items, size_t count) {
    const term *list = new_constructor(machine, NETFMT_NIL, NULL);
    if (count > MOST_POINTS) give_up(machine);
    while (count--) {
        const term **cell = new_tuple(machine, 2);
        cell[0] = items[count];
        cell[1] = list;
        list = new_constructor(machine, NETFMT_LCONS, cell);
    }
    return list;
}

term_list items_of(reference_machine *machine, const term *list) {
    size_t count = 0;
    for (const term *rest = list; is_cons(rest); rest = rest->inputs[1]) count++;
    spend(machine, count);
    const term_list found = {new_tuple(machine, count), count};
    for (size_t i = 0; i < count; i++, list = list->inputs[1]) found.items[i] = list->inputs[0];
    return found;
}

net copy_net(reference_machine *machine, const net *original) {
    spend(machine, 1 + original->bindings.count / 8 + original->elements.count);
    net copy = *original;
    copy.bindings.items = netfmt_duplicate(copy.bindings.items, copy.bindings.count, sizeof *copy.bindings.items);
    copy.bindings.capacity = copy.bindings.count;
    copy.elements.items = netfmt_duplicate(copy.elements.items, copy.elements.count, sizeof *copy.elements.items);
    copy.elements.capacity = copy.elements.count;
    return copy;
}

void free_net(net *dead) {
    free(dead->bindings.items);
    free(dead->elements.items);
}

const term *follow(const net *in, const term *value) {
    while (value->kind == TERM_POINT && in->bindings.items[value->id]) value = in->bindings.items[value->id];
    return value;
}

const term *resolve(reference_machine *machine, const net *in, const term *value) {
    value = follow(in, value);
    if (value->input_count == 0 || !spend(machine, 1)) return value;
    const term **inputs = new_tuple(machine, value->input_count);
    for (uint32_t i = 0; i < value->input_count; i++) inputs[i] = resolve(machine, in, value->inputs[i]);
    return new_constructor(machine, value->id, inputs);
}

const term *first_unbound(reference_machine *machine, const net *in, tuple values, uint32_t width) {
    for (uint32_t i = 0; i < width && spend(machine, 1); i++) {
        const term *value = follow(in, values[i]);
        if (value->kind != TERM_POINT) value = first_unbound(machine, in, value->inputs, value->input_count);
        if (value) return value;
    }
    return NULL;
}

static bool occurs(reference_machine *machine, const net *in, uint32_t point, const term *value) {
    value = follow(in, value);
    if (!spend(machine, 1)) return true;
    if (value->kind == TERM_POINT) return value->id == point;
    for (uint32_t i = 0; i < value->input_count; i++)
        if (occurs(machine, in, point, value->inputs[i])) return true;
    return false;
}

// Compares all but the inputs of constructors.
static int compare_tops(const reference_machine *machine, const term *left, const term *right) {
    if (left->kind != right->kind) return left->kind < right->kind ? -1 : 1;
    if (left->kind == TERM_NUMBER) return mpq_cmp(left->number, right->number);
    if (left->kind == TERM_STRING) {
        // In UTF-8 the order of bytes is the order of code points.
        const size_t a = left->string.length, b = right->string.length;
        const int order = memcmp(left->string.data, right->string.data, a < b ? a : b);
        return order ? order : (a > b) - (a < b);
    }
    if (left->kind == TERM_POINT) return (left->id > right->id) - (left->id < right->id);
    if (left->input_count != right->input_count) return left->input_count < right->input_count ? -1 : 1;
    const netfmt_constructor *constructors = machine->grammar->constructors.items;
    return strcmp(constructors[left->id].name, constructors[right->id].name);
}

bool merge(reference_machine *machine, net *in, tuple left, tuple right, uint32_t width) {
    if (machine->work < 0) return false; // the terms may be half made
    for (uint32_t i = 0; i < width; i++) {
        const term *a = follow(in, left[i]), *b = follow(in, right[i]);
        if (!spend(machine, 1)) return false;
        if (compare_tops(machine, a, b) == 0) {
            if (!merge(machine, in, a->inputs, b->inputs, a->input_count)) return false;
            continue;
        }
        const bool binds_left = a->kind == TERM_POINT && (b->kind != TERM_POINT || a->id < b->id);
        const term *point = binds_left ? a : b, *value = binds_left ? b : a;
        if (point->kind != TERM_POINT || occurs(machine, in, point->id, value)) return false;
        in->bindings.items[point->id] = value;
    }
    return true;
}

int compare_tuples(reference_machine *machine, tuple left, tuple right, uint32_t width) {
    int order = 0;
    for (uint32_t i = 0; i < width && order == 0 && spend(machine, 1); i++) {
        order = compare_tops(machine, left[i], right[i]);
        if (order == 0) order = compare_tuples(machine, left[i]->inputs, right[i]->inputs, left[i]->input_count);
    }
    return (order > 0) - (order < 0);
}

bool contains(reference_machine *machine, const tuple_list *list, tuple sought, uint32_t width) {
    for (size_t i = 0; i < list->count; i++)
        if (compare_tuples(machine, list->items[i], sought, width) == 0) return true;
    return false;
}

static tuple carry(reference_machine *machine, const net *from, tuple values, uint32_t width, const term **points,
                   net *to) {
    const term **carried = new_tuple(machine, width);
    for (uint32_t i = 0; i < width; i++) {
        const term *value = follow(from, values[i]);
        if (value->kind == TERM_POINT && !points[value->id]) points[value->id] = new_point(machine, to);
        if (value->kind == TERM_POINT)
            value = points[value->id];
        else if (value->input_count && spend(machine, 1))
            value = new_constructor(machine, value->id,
                                    carry(machine, from, value->inputs, value->input_count, points, to));
        else if (value->input_count)
            value = new_small(machine, 0);
        carried[i] = value;
    }
    return carried;
}

tuple carry_over(reference_machine *machine, const net *from, tuple values, uint32_t width, bool with_edges, net *to) {
    const term **points = new_tuple(machine, from->bindings.count);
    const tuple carried = carry(machine, from, values, width, points, to);
    for (size_t i = 0; with_edges && i < from->elements.count; i++) {
        net_element edge = from->elements.items[i];
        edge.points = carry(machine, from, edge.points, edge.source->inputs, points, to);
        NETFMT_PUSH(to->elements, edge);
    }
    return carried;
}

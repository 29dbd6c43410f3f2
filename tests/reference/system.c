// The system relations, each as the tuples that it holds for the values at hand.
#include "tests/reference/net.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { MOST_EXPONENT = 4096 };

static bool is_bound(const net *in, const term *point) {
    return follow(in, point)->kind != TERM_POINT;
}

static bool is_solvable(netfmt_system relation) {
    return relation == NETFMT_ADD || relation == NETFMT_SUBTRACT || relation == NETFMT_NEGATE;
}

bool system_waits(reference_machine *machine, const net *in, const net_element *element) {
    const netfmt_system relation = element->source->id;
    const tuple points = element->points;
    if (relation == NETFMT_COMPARE) return first_unbound(machine, in, points, 2);
    if (relation == NETFMT_CHARS)
        return first_unbound(machine, in, points, 1) && first_unbound(machine, in, points + 1, 1);
    uint32_t unbound = 0;
    for (uint32_t i = 0; i < element->source->inputs; i++) unbound += !is_bound(in, points[i]);
    if (is_solvable(relation)) return unbound + !is_bound(in, points[element->source->inputs]) > 1;
    return unbound > 0;
}

bool must_enumerate(const net *in, const net_element *element) {
    return element->source->id == NETFMT_RANGE && !is_bound(in, element->points[2]);
}

// False outside the relation's domain.
static bool calculate(reference_machine *machine, netfmt_system relation, mpz_t result, const mpz_t a, const mpz_t b) {
    if ((relation == NETFMT_DIVIDE || relation == NETFMT_MODULO) && mpz_sgn(b) == 0) return false;
    if (relation == NETFMT_POW || relation == NETFMT_SHIFT_LEFT || relation == NETFMT_SHIFT_RIGHT) {
        if (mpz_sgn(b) < 0) return false;
        if (mpz_cmp_ui(b, MOST_EXPONENT) > 0) give_up(machine);
        if (machine->work < 0) return false;
    }
    switch (relation) {
    case NETFMT_ADD: mpz_add(result, a, b); break;
    case NETFMT_SUBTRACT: mpz_sub(result, a, b); break;
    case NETFMT_NEGATE: mpz_neg(result, a); break;
    case NETFMT_MULTIPLY: mpz_mul(result, a, b); break;
    case NETFMT_DIVIDE: mpz_fdiv_q(result, a, b); break;
    case NETFMT_MODULO: mpz_fdiv_r(result, a, b); break;
    case NETFMT_ABS: mpz_abs(result, a); break;
    case NETFMT_MIN: mpz_set(result, mpz_cmp(a, b) < 0 ? a : b); break;
    case NETFMT_MAX: mpz_set(result, mpz_cmp(a, b) > 0 ? a : b); break;
    case NETFMT_GCD: mpz_gcd(result, a, b); break;
    case NETFMT_BIT_AND: mpz_and(result, a, b); break;
    case NETFMT_BIT_OR: mpz_ior(result, a, b); break;
    case NETFMT_BIT_XOR: mpz_xor(result, a, b); break;
    case NETFMT_POW: mpz_pow_ui(result, a, mpz_get_ui(b)); break;
    case NETFMT_SHIFT_LEFT: mpz_mul_2exp(result, a, mpz_get_ui(b)); break;
    case NETFMT_SHIFT_RIGHT: mpz_fdiv_q_2exp(result, a, mpz_get_ui(b)); break;
    default: abort();
    }
    return true;
}

// This and the next three give NULL outside the domain.
static const term *arithmetic(reference_machine *machine, netfmt_system relation, const term *a, const term *b) {
    if (a->kind != TERM_INTEGER || b->kind != TERM_INTEGER) return NULL;
    mpz_t result;
    mpz_init(result);
    const bool defined = calculate(machine, relation, result, a->integer, b->integer);
    const term *value = defined ? new_integer(machine, result) : NULL;
    mpz_clear(result);
    return value;
}

static const term *missing_input(reference_machine *machine, netfmt_system relation, tuple values, uint32_t place) {
    if (relation == NETFMT_NEGATE) return arithmetic(machine, NETFMT_NEGATE, values[1], values[1]);
    if (relation == NETFMT_ADD) return arithmetic(machine, NETFMT_SUBTRACT, values[2], values[1 - place]);
    return arithmetic(machine, place == 0 ? NETFMT_ADD : NETFMT_SUBTRACT, values[1 - place], values[2]);
}

static const term *code_points_of(reference_machine *machine, const term *string) {
    if (string->kind != TERM_STRING) return NULL;
    const term **items = new_tuple(machine, string->string.length);
    size_t count = 0;
    for (size_t at = 0; at < string->string.length;) {
        int32_t code;
        at += (size_t)utf8proc_iterate(string->string.data + at, (utf8proc_ssize_t)(string->string.length - at), &code);
        items[count++] = new_small(machine, code);
    }
    return new_list(machine, items, count);
}

static const term *string_of(reference_machine *machine, const term *list) {
    netfmt_buffer text = {0};
    for (; list->kind == TERM_CONSTRUCTOR && list->id == NETFMT_LCONS; list = list->inputs[1]) {
        const term *item = list->inputs[0];
        if (item->kind != TERM_INTEGER || !mpz_fits_sint_p(item->integer)) break;
        const int32_t code = (int32_t)mpz_get_si(item->integer);
        if (!utf8proc_codepoint_valid(code)) break;
        uint8_t bytes[4];
        netfmt_put(&text, bytes, (size_t)utf8proc_encode_char(code, bytes));
    }
    const bool whole = list->kind == TERM_CONSTRUCTOR && list->id == NETFMT_NIL;
    const term *string = whole ? new_string(machine, netfmt_bytes_of(&text)) : NULL;
    free(text.items);
    return string;
}

static void range_tuples(reference_machine *machine, tuple values, tuple_list *out) {
    const term *low = values[0], *high = values[1], *member = values[2];
    if (low->kind != TERM_INTEGER || high->kind != TERM_INTEGER) return;
    if (member->kind != TERM_POINT) {
        if (compare_tuples(machine, &low, &member, 1) <= 0 && compare_tuples(machine, &member, &high, 1) <= 0)
            NETFMT_PUSH(*out, values);
        return;
    }
    const term *one = new_small(machine, 1);
    for (member = low; mpz_cmp(member->integer, high->integer) <= 0 && spend(machine, 1);
         member = arithmetic(machine, NETFMT_ADD, member, one)) {
        const term **row = new_tuple(machine, 3);
        row[0] = low;
        row[1] = high;
        row[2] = member;
        NETFMT_PUSH(*out, row);
    }
}

// Fills in the value that the others give. False if there is none, or if a test fails.
static bool complete(reference_machine *machine, const net *in, const netfmt_element *source, const term **values) {
    const netfmt_system relation = source->id;
    switch (relation) {
    case NETFMT_BEATS: return values[0]->kind == TERM_INTEGER;
    case NETFMT_LESS:
    case NETFMT_LESS_EQUAL:
        return values[0]->kind == values[1]->kind && values[0]->kind != TERM_CONSTRUCTOR &&
               compare_tuples(machine, values, values + 1, 1) < (relation == NETFMT_LESS ? 0 : 1);
    case NETFMT_COMPARE: return (values[2] = new_small(machine, compare_tuples(machine, values, values + 1, 1)));
    case NETFMT_CHARS:
        if (first_unbound(machine, in, values, 1)) return (values[0] = string_of(machine, values[1]));
        return (values[1] = code_points_of(machine, values[0]));
    default:
        for (uint32_t i = 0; i < source->inputs; i++)
            if (values[i]->kind == TERM_POINT) return (values[i] = missing_input(machine, relation, values, i));
        return (values[source->inputs] = arithmetic(machine, relation, values[0], values[source->inputs - 1]));
    }
}

void system_tuples(reference_machine *machine, const net *in, const net_element *element, tuple_list *out) {
    const term **values = new_tuple(machine, 3);
    for (uint32_t i = 0; i < element->source->inputs + element->source->outputs; i++)
        values[i] = resolve(machine, in, element->points[i]);
    if (element->source->id == NETFMT_RANGE)
        range_tuples(machine, values, out);
    else if (complete(machine, in, element->source, values))
        NETFMT_PUSH(*out, values);
}

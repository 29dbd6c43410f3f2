#include "amno/system.h"

#include "amno/box.h"
#include "amno/long_arithmetic.h"
#include "amno/walk.h"

#include <assert.h>
#include <stdlib.h>
#include <utf8proc.h>

// No integer has this many bits, and GMP can hold none with four times as many.
#define MOST_BITS (UINT64_C(1) << 35)
enum { MOST_IDLE_LIMBS = 1 << 17 };

// False for what needs GMP.
static bool compute_small(netfmt_system relation, int64_t a, int64_t b, int64_t *result) {
    switch (relation) {
    case NETFMT_ADD: *result = a + b; break;
    case NETFMT_SUBTRACT: *result = a - b; break;
    case NETFMT_NEGATE: *result = -a; break;
    case NETFMT_ABS: *result = a < 0 ? -a : a; break;
    case NETFMT_MIN: *result = a < b ? a : b; break;
    case NETFMT_MAX: *result = a > b ? a : b; break;
    case NETFMT_BIT_AND: *result = a & b; break;
    case NETFMT_BIT_OR: *result = a | b; break;
    case NETFMT_BIT_XOR: *result = a ^ b; break;
    case NETFMT_MULTIPLY:
        if (__builtin_mul_overflow(a, b, result)) return false;
        break;
    case NETFMT_DIVIDE:
        if (b == 0) return false;
        *result = a / b - (a % b != 0 && (a < 0) != (b < 0));
        break;
    case NETFMT_MODULO:
        if (b == 0) return false;
        *result = a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
        break;
    case NETFMT_SHIFT_LEFT:
        if (b < 0 || b > 60 || __builtin_mul_overflow(a, INT64_C(1) << b, result)) return false;
        break;
    case NETFMT_SHIFT_RIGHT:
        if (b < 0) return false;
        *result = a >> (b < 63 ? b : 63);
        break;
    default: return false;
    }
    return *result >= NETFMT_SMALL_MIN && *result <= NETFMT_SMALL_MAX;
}

// A larger count gives the same as this one, or nothing at all.
static uint64_t count_of(mpz_srcptr b) {
    return mpz_cmp_ui(b, MOST_BITS * 4) < 0 ? mpz_get_ui(b) : MOST_BITS * 4 + (mpz_odd_p(b) != 0);
}

static void shift_left(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    mpz_mul_2exp(result, a, count_of(b));
}

static void shift_right(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    mpz_fdiv_q_2exp(result, a, count_of(b));
}

static void raise_to(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    const uint64_t count = count_of(b);
    mpz_pow_ui(result, a, mpz_sizeinbase(a, 2) > 1 || count < 2 ? count : 2 + count % 2);
}

static void negate(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    (void)b;
    mpz_neg(result, a);
}

static void drop_sign(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    (void)b;
    mpz_abs(result, a);
}

static void take_least(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    mpz_set(result, mpz_cmp(a, b) < 0 ? a : b);
}

static void take_greatest(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    mpz_set(result, mpz_cmp(a, b) > 0 ? a : b);
}

static amno_outcome compute_big(amno_machine *machine, netfmt_system relation, mpz_ptr result, mpz_srcptr a,
                                mpz_srcptr b) {
    static amno_integer_operation *const operations[NETFMT_SYSTEM_COUNT] = {
        [NETFMT_ADD] = mpz_add,       [NETFMT_SUBTRACT] = mpz_sub,      [NETFMT_NEGATE] = negate,
        [NETFMT_ABS] = drop_sign,     [NETFMT_MIN] = take_least,        [NETFMT_MAX] = take_greatest,
        [NETFMT_GCD] = mpz_gcd,       [NETFMT_BIT_AND] = mpz_and,       [NETFMT_BIT_OR] = mpz_ior,
        [NETFMT_BIT_XOR] = mpz_xor,   [NETFMT_MULTIPLY] = mpz_mul,      [NETFMT_DIVIDE] = mpz_fdiv_q,
        [NETFMT_MODULO] = mpz_fdiv_r, [NETFMT_SHIFT_LEFT] = shift_left, [NETFMT_SHIFT_RIGHT] = shift_right,
        [NETFMT_POW] = raise_to};
    amno_arithmetic_cost cost = AMNO_LIKE_A_SUM;
    size_t limbs = mpz_size(a) > mpz_size(b) ? mpz_size(a) : mpz_size(b);
    uint64_t bits = 0;
    switch (relation) {
    case NETFMT_GCD: cost = amno_cost_with(AMNO_LIKE_A_DIVISOR, a, b); break;
    case NETFMT_MULTIPLY:
        cost = amno_cost_with(AMNO_LIKE_A_PRODUCT, a, b);
        limbs = mpz_size(a) + mpz_size(b);
        break;
    case NETFMT_DIVIDE:
    case NETFMT_MODULO:
        if (mpz_sgn(b) == 0) return AMNO_OUTSIDE_DOMAIN;
        cost = amno_cost_with(AMNO_LIKE_A_PRODUCT, a, b);
        limbs = mpz_size(a) + mpz_size(b);
        break;
    case NETFMT_SHIFT_LEFT:
    case NETFMT_SHIFT_RIGHT:
        if (mpz_sgn(b) < 0) return AMNO_OUTSIDE_DOMAIN;
        if (relation == NETFMT_SHIFT_LEFT && mpz_sgn(a) != 0) limbs = mpz_size(a) + count_of(b) / GMP_NUMB_BITS;
        break;
    case NETFMT_POW:
        if (mpz_sgn(b) < 0) return AMNO_OUTSIDE_DOMAIN;
        if (mpz_sizeinbase(a, 2) == 1) break;
        if (__builtin_mul_overflow(mpz_sizeinbase(a, 2), count_of(b), &bits)) return AMNO_TOO_BIG;
        cost = AMNO_LIKE_A_PRODUCT;
        limbs = bits / GMP_NUMB_BITS;
        break;
    default: assert(operations[relation]);
    }
    return amno_operate(machine, operations[relation], cost, limbs, result, a, b) ? AMNO_HOLDS : AMNO_TOO_BIG;
}

static bool beats(amno_machine *machine, mpz_srcptr promise) {
    if (!machine->has_bound || machine->searches.count) return true;
    const int32_t order = amno_compare_integers(machine, promise, machine->bound);
    return machine->program->options.goal == AMNO_MINIMIZE ? order < 0 : order > 0;
}

amno_outcome amno_compute(amno_machine *machine, netfmt_system relation, amno_value left, amno_value right,
                          amno_value *result) {
    int64_t number = 0;
    if (amno_is_small(left | right) && compute_small(relation, amno_number(left), amno_number(right), &number)) {
        *result = amno_small(number);
        return AMNO_HOLDS;
    }
    if (relation == NETFMT_COMPARE) {
        const int32_t order = amno_is_small(left | right) ? amno_compare_atomic(machine, left, right)
                                                          : amno_compare(machine, left, right);
        *result = amno_small((order > 0) - (order < 0));
        return AMNO_HOLDS;
    }
    const bool integers = amno_is_integer(left) && amno_is_integer(right);
    if (relation == NETFMT_LESS || relation == NETFMT_LESS_EQUAL) {
        if (!integers && !(amno_is_string(left) && amno_is_string(right))) return AMNO_OUTSIDE_DOMAIN;
        return amno_compare_atomic(machine, left, right) < (relation == NETFMT_LESS ? 0 : 1) ? AMNO_HOLDS : AMNO_FAILS;
    }
    if (!integers) return AMNO_OUTSIDE_DOMAIN;
    if (relation == NETFMT_RANGE) return amno_compare_atomic(machine, left, right) <= 0 ? AMNO_HOLDS : AMNO_FAILS;
    amno_integer_view views[2];
    const mpz_srcptr a = amno_view_integer(&views[0], left), b = amno_view_integer(&views[1], right);
    if (relation == NETFMT_BEATS) return beats(machine, a) ? AMNO_HOLDS : AMNO_FAILS;
    const amno_outcome outcome = compute_big(machine, relation, machine->scratch_integer, a, b);
    amno_note_steps(machine, mpz_size(a) + mpz_size(b) + mpz_size(machine->scratch_integer));
    if (outcome == AMNO_HOLDS) *result = amno_new_integer(machine, machine->scratch_integer);
    if (mpz_size(machine->scratch_integer) > MOST_IDLE_LIMBS) mpz_realloc2(machine->scratch_integer, 0);
    return outcome;
}

amno_value amno_string_to_list(amno_machine *machine, amno_value string) {
    const amno_box *box = amno_box_of(string);
    const uint8_t *at = (const uint8_t *)box->data, *end = at + box->length;
    amno_value list = AMNO_NIL, *tail = &list;
    amno_note_steps(machine, box->length);
    while (at < end) {
        int32_t character = 0;
        const ptrdiff_t length = utf8proc_iterate(at, end - at, &character);
        assert(length > 0);
        at += length;
        *tail = amno_new_list(&machine->top, amno_small(character), AMNO_NIL) | AMNO_KNOWN;
        tail = amno_cells(*tail) + 1;
    }
    return list;
}

amno_value amno_list_to_string(amno_machine *machine, amno_value list) {
    netfmt_buffer text = {0};
    for (list = amno_resolve(list); amno_is_list(list); list = amno_resolve(amno_tail(list))) {
        const amno_value item = amno_resolve(amno_head(list));
        const int64_t character = amno_number(item);
        if (!amno_is_small(item) || character < 0 || character > INT32_MAX ||
            !utf8proc_codepoint_valid((int32_t)character))
            break;
        NETFMT_RESERVE(text, 4);
        text.count += (size_t)utf8proc_encode_char((int32_t)character, text.items + text.count);
    }
    const amno_value string = list == AMNO_NIL
                                  ? amno_new_constant(machine, (netfmt_constant){NETFMT_STRING, netfmt_bytes_of(&text)})
                                  : AMNO_ABSENT;
    amno_note_steps(machine, text.count);
    free(text.items);
    return string;
}

static const char *domain_of(uint32_t operation) {
    switch (operation) {
    case NETFMT_DIVIDE:
    case NETFMT_MODULO: return "integers, and a divisor that is not 0";
    case NETFMT_LESS:
    case NETFMT_LESS_EQUAL: return "two integers or two strings";
    case NETFMT_POW:
    case NETFMT_SHIFT_LEFT:
    case NETFMT_SHIFT_RIGHT: return "integers, the second 0 or more";
    case NETFMT_CHARS: return "a string, or a list of code points";
    default: return "integers";
    }
}

void amno_warn_of_domain(amno_machine *machine, uint32_t operation, amno_value position) {
    netfmt_buffer *text = amno_notify_once(machine, AMNO_WARNING, position);
    if (text) netfmt_put_format(text, "a net was dropped here: this needs %s", domain_of(operation));
}

void amno_refuse_result(amno_machine *machine, amno_value position) {
    machine->out_of_memory = true;
    machine->memory_culprit = position;
    amno_interrupt(machine);
}

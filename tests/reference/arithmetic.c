// The system relations that make a number of numbers.
#include "tests/reference/net.h"

#include <stdlib.h>

enum { MOST_EXPONENT = 4096 };

static void scale_by_ten(mpq_t number, long places) {
    mpz_ptr part = places < 0 ? mpq_denref(number) : mpq_numref(number);
    for (long left = labs(places); left; left--) mpz_mul_ui(part, part, 10);
    mpq_canonicalize(number);
}

// The result is the magnitude's whole part, and one more if the magnitude reaches that and a half.
static void round_to(mpq_t result, const mpq_t number, long places, bool takes_root) {
    mpq_t scaled, half_way;
    mpq_inits(scaled, half_way, NULL);
    mpq_abs(scaled, number);
    scale_by_ten(scaled, takes_root ? 2 * places : places);
    mpz_ptr whole = mpq_numref(result);
    mpz_fdiv_q(whole, mpq_numref(scaled), mpq_denref(scaled));
    if (takes_root) mpz_sqrt(whole, whole);
    mpq_set_ui(half_way, 1, 2);
    mpq_add(half_way, half_way, result);
    if (takes_root) mpq_mul(half_way, half_way, half_way);
    if (mpq_cmp(scaled, half_way) >= 0) mpz_add_ui(whole, whole, 1);
    if (mpq_sgn(number) < 0) mpq_neg(result, result);
    scale_by_ten(result, -places);
    mpq_clears(scaled, half_way, NULL);
}

static bool has_value(reference_machine *machine, netfmt_system relation, const mpq_t a, const mpq_t b) {
    switch (relation) {
    case NETFMT_DIVIDE:
    case NETFMT_MODULO:
    case NETFMT_RATIO: return mpq_sgn(b) != 0;
    case NETFMT_POW:
    case NETFMT_SHIFT_LEFT:
    case NETFMT_SHIFT_RIGHT:
        if (mpq_sgn(b) < 0) return false;
        break;
    case NETFMT_SQRT:
        if (mpq_sgn(a) < 0) return false;
        break;
    case NETFMT_ROUND: break;
    default: return true;
    }
    if (mpz_cmpabs_ui(mpq_numref(b), MOST_EXPONENT) > 0) give_up(machine);
    return machine->work >= 0;
}

// `result` is 0 at first.
static void calculate(netfmt_system relation, mpq_t result, const mpq_t a, const mpq_t b) {
    mpz_ptr whole = mpq_numref(result);
    mpz_srcptr m = mpq_numref(a), n = mpq_numref(b);
    switch (relation) {
    case NETFMT_ADD: mpq_add(result, a, b); break;
    case NETFMT_SUBTRACT: mpq_sub(result, a, b); break;
    case NETFMT_NEGATE: mpq_neg(result, a); break;
    case NETFMT_MULTIPLY: mpq_mul(result, a, b); break;
    case NETFMT_RATIO: mpq_div(result, a, b); break;
    case NETFMT_ABS: mpq_abs(result, a); break;
    case NETFMT_MIN: mpq_set(result, mpq_cmp(a, b) < 0 ? a : b); break;
    case NETFMT_MAX: mpq_set(result, mpq_cmp(a, b) > 0 ? a : b); break;
    case NETFMT_FLOOR: mpz_fdiv_q(whole, m, mpq_denref(a)); break;
    case NETFMT_CEILING: mpz_cdiv_q(whole, m, mpq_denref(a)); break;
    case NETFMT_ROUND:
    case NETFMT_SQRT: round_to(result, a, mpz_get_si(n), relation == NETFMT_SQRT); break;
    case NETFMT_POW:
        mpz_pow_ui(whole, m, mpz_get_ui(n));
        mpz_pow_ui(mpq_denref(result), mpq_denref(a), mpz_get_ui(n));
        break;
    case NETFMT_DIVIDE: mpz_fdiv_q(whole, m, n); break;
    case NETFMT_MODULO: mpz_fdiv_r(whole, m, n); break;
    case NETFMT_GCD: mpz_gcd(whole, m, n); break;
    case NETFMT_BIT_AND: mpz_and(whole, m, n); break;
    case NETFMT_BIT_OR: mpz_ior(whole, m, n); break;
    case NETFMT_BIT_XOR: mpz_xor(whole, m, n); break;
    case NETFMT_SHIFT_LEFT: mpz_mul_2exp(whole, m, mpz_get_ui(n)); break;
    case NETFMT_SHIFT_RIGHT: mpz_fdiv_q_2exp(whole, m, mpz_get_ui(n)); break;
    default: abort();
    }
}

const term *arithmetic(reference_machine *machine, netfmt_system relation, const term *a, const term *b) {
    if (!has_value(machine, relation, a->number, b->number)) return NULL;
    mpq_t result;
    mpq_init(result);
    calculate(relation, result, a->number, b->number);
    const term *value = new_number(machine, result);
    mpq_clear(result);
    return value;
}

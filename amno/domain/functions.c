// The propagators of functions that are not linear.
#include "amno/domain/domains.h"

typedef struct {
    __int128_t min, max;
} interval;

static const interval nothing = {INT64_MAX, INT64_MIN};

static void include(interval *range, __int128_t min, __int128_t max) {
    if (min < range->min) range->min = min;
    if (max > range->max) range->max = max;
}

static bool narrow_to(amno_solver *solver, amno_domain *domain, interval range) {
    if (range.min > domain->max || range.max < domain->min) return false;
    return amno_narrow(solver, domain, range.min > domain->min ? (int64_t)range.min : domain->min,
                       range.max < domain->max ? (int64_t)range.max : domain->max);
}

static int64_t floor_of(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

// The ends of the domain's negative and positive parts. Returns their number.
static uint32_t ends_without_zero(const amno_domain *domain, int64_t ends[4]) {
    uint32_t count = 0;
    if (domain->min < 0) {
        ends[count++] = domain->min;
        ends[count++] = domain->max < 0 ? domain->max : -1;
    }
    if (domain->max > 0) {
        ends[count++] = domain->min > 0 ? domain->min : 1;
        ends[count++] = domain->max;
    }
    return count;
}

static bool narrow_factor(amno_solver *solver, amno_domain *factor, const amno_domain *other,
                          const amno_domain *product) {
    if (amno_contains(other, 0) && amno_contains(product, 0)) return true;
    int64_t ends[4];
    interval range = nothing;
    for (uint32_t i = ends_without_zero(other, ends); i-- > 0;) {
        include(&range, -floor_of(-product->min, ends[i]), floor_of(product->min, ends[i]));
        include(&range, -floor_of(-product->max, ends[i]), floor_of(product->max, ends[i]));
    }
    return narrow_to(solver, factor, range) && (amno_contains(product, 0) || amno_remove(solver, factor, 0));
}

static int64_t root_of(int64_t number) {
    int64_t root = 0;
    for (int64_t bit = INT64_C(1) << (63 - __builtin_clzll((uint64_t)number | 1)) / 2; bit; bit /= 2)
        if ((root + bit) * (root + bit) <= number) root += bit;
    return root;
}

static bool propagate_square(amno_solver *solver, amno_domain *x, amno_domain *square) {
    const __int128_t least = x->min > 0 ? x->min : x->max < 0 ? -x->max : 0, most = -x->min > x->max ? -x->min : x->max;
    if (!narrow_to(solver, square, (interval){least * least, most * most})) return false;
    const int64_t high = root_of(square->max), low = square->min ? root_of(square->min - 1) + 1 : 0;
    return amno_narrow(solver, x, -high, high) && (x->min <= -low || amno_raise_min(solver, x, low)) &&
           (x->max >= low || amno_lower_max(solver, x, -low));
}

bool amno_propagate_product(amno_solver *solver, const amno_propagator *propagator) {
    amno_domain *x = amno_domain_at(solver, propagator, 0), *y = amno_domain_at(solver, propagator, 1);
    amno_domain *product = amno_domain_at(solver, propagator, 2);
    if (x == y) return propagate_square(solver, x, product);
    interval range = nothing;
    for (uint32_t corner = 0; corner < 4; corner++) {
        const __int128_t value = (__int128_t)(corner & 1 ? x->min : x->max) * (corner & 2 ? y->min : y->max);
        include(&range, value, value);
    }
    return narrow_to(solver, product, range) && narrow_factor(solver, x, y, product) &&
           narrow_factor(solver, y, x, product);
}

bool amno_propagate_quotient(amno_solver *solver, const amno_propagator *propagator) {
    amno_domain *x = amno_domain_at(solver, propagator, 0), *y = amno_domain_at(solver, propagator, 1);
    amno_domain *quotient = amno_domain_at(solver, propagator, 2);
    if (!amno_remove(solver, y, 0)) return false;
    int64_t ends[4];
    const uint32_t count = ends_without_zero(y, ends);
    interval range = nothing, dividends = nothing;
    for (uint32_t i = 0; i < count; i++) {
        include(&range, floor_of(x->min, ends[i]), floor_of(x->min, ends[i]));
        include(&range, floor_of(x->max, ends[i]), floor_of(x->max, ends[i]));
    }
    if (!narrow_to(solver, quotient, range)) return false;
    for (uint32_t i = 0; i < count; i++) {
        const __int128_t divisor = ends[i], first = divisor * quotient->min, past = divisor * (quotient->max + 1);
        include(&dividends, divisor > 0 ? first : past + 1, divisor > 0 ? past - 1 : first);
    }
    if (!narrow_to(solver, x, dividends)) return false;
    if (x->min < 0 || y->min <= 0 || quotient->min < 0) return true;
    return amno_narrow(solver, y, x->min / (quotient->max + 1) + 1, quotient->min ? x->max / quotient->min : y->max);
}

// A domain, or its mirror image.
typedef struct {
    amno_domain *domain;
    int64_t min, max;
    bool is_mirrored;
} view;

static view view_at(const amno_solver *solver, const amno_propagator *propagator, uint32_t place) {
    amno_domain *domain = amno_domain_at(solver, propagator, place);
    return propagator->summands[place].factor > 0 ? (view){domain, domain->min, domain->max, false}
                                                  : (view){domain, -domain->max, -domain->min, true};
}

static bool narrow_view(amno_solver *solver, view seen, int64_t min, int64_t max) {
    return seen.is_mirrored ? amno_narrow(solver, seen.domain, -max, -min) : amno_narrow(solver, seen.domain, min, max);
}

bool amno_propagate_maximum(amno_solver *solver, const amno_propagator *propagator) {
    const view x = view_at(solver, propagator, 0), y = view_at(solver, propagator, 1),
               z = view_at(solver, propagator, 2);
    return narrow_view(solver, z, x.min > y.min ? x.min : y.min, x.max > y.max ? x.max : y.max) &&
           narrow_view(solver, x, y.max < z.min ? z.min : x.min, z.max) &&
           narrow_view(solver, y, x.max < z.min ? z.min : y.min, z.max);
}

// Takes from the result each member whose bit, counted from `from`, is not in `supported`.
static bool keep_supported(amno_solver *solver, amno_domain *result, int64_t from, const uint64_t *supported) {
    for (int64_t first = from; first <= result->max; first += 64, supported++) {
        if (first + 63 < result->min) continue;
        const int64_t start = first > result->min ? first : result->min;
        for (uint64_t lost = amno_members_from(result, start) << (start - first) & ~*supported; lost; lost &= lost - 1)
            if (!amno_remove(solver, result, first + __builtin_ctzll(lost))) return false;
    }
    return true;
}

bool amno_propagate_element(amno_solver *solver, const amno_propagator *propagator) {
    amno_domain *index = amno_domain_at(solver, propagator, 0), *result = amno_domain_at(solver, propagator, 1);
    const amno_summand *items = propagator->summands + 2;
    const int64_t from = result->min;
    const size_t words = result->bits ? (size_t)(result->max - from) / 64 + 1 : 0;
    uint64_t *supported = memset(amno_solver_scratch(solver, words), 0, words * sizeof *supported);
    bool are_fixed = words > 0;
    interval range = nothing;
    for (int64_t place = index->min; place <= index->max; place++) {
        place = amno_member_from(index, place > index->min ? place : index->min);
        const amno_domain *item = &solver->domains[items[place].variable];
        const int64_t min = item->min + items[place].factor, max = item->max + items[place].factor;
        if (min == max ? !amno_contains(result, min) : min > result->max || max < result->min) {
            if (!amno_remove(solver, index, place)) return false;
            continue;
        }
        include(&range, min, max);
        are_fixed &= min == max;
        if (are_fixed) supported[(min - from) / 64] |= UINT64_C(1) << (min - from) % 64;
    }
    if (!narrow_to(solver, result, range) || (are_fixed && !keep_supported(solver, result, from, supported)))
        return false;
    const amno_summand chosen = items[index->min];
    return !amno_is_fixed(index) || amno_narrow(solver, &solver->domains[chosen.variable], result->min - chosen.factor,
                                                result->max - chosen.factor);
}

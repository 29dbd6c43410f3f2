#include "amno/compile/exclusion.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };
// Rules are compared with this many after them, and only this many are looked at.
enum { NEIGHBOURS = 3, RULES_SAMPLED = 64 };

// A guard as the ways in which `subject` may stand to `other`, which is the constant if there is one.
typedef struct {
    uint32_t subject, other, ways;
} comparison;

static comparison comparison_of(const amno_ir *ir, const amno_planned_step *guard) {
    const uint32_t left = guard->uses.items[0], right = guard->uses.items[1];
    const bool left_constant = amno_constant_in(ir, left) != AMNO_ABSENT;
    const bool swap = left_constant != (amno_constant_in(ir, right) != AMNO_ABSENT) ? left_constant : left > right;
    const uint32_t ways = guard->kind == AMNO_STEP_SAME ? EQUAL : swap ? ABOVE : BELOW;
    return (comparison){swap ? right : left, swap ? left : right,
                        guard->negated ? (BELOW | EQUAL | ABOVE) & ~ways : ways};
}

static bool is_comparison(const amno_planned_step *guard) {
    return guard->kind == AMNO_STEP_SAME || guard->kind == AMNO_STEP_LESS;
}

// Whether all that `a` allows is below all that `b` does. The bounds differ, and fractions lie between any two.
static bool lies_below(comparison a, int64_t a_bound, comparison b, int64_t b_bound) {
    return !(a.ways & ABOVE) && !(b.ways & BELOW) && a_bound < b_bound;
}

amno_value amno_key_required(const amno_ir *ir, const amno_planned_step *guard) {
    if (guard->kind == AMNO_STEP_MATCH) return guard->word;
    if (guard->kind != AMNO_STEP_SAME || guard->negated) return AMNO_ABSENT;
    const amno_value constant = amno_constant_in(ir, guard->uses.items[1]);
    return constant == AMNO_ABSENT ? AMNO_ABSENT : amno_key_of(constant);
}

bool amno_guards_exclude(const amno_ir *ir, const amno_planned_step *a, const amno_planned_step *b) {
    const amno_value a_key = amno_key_required(ir, a), b_key = amno_key_required(ir, b);
    if (a_key != AMNO_ABSENT && b_key != AMNO_ABSENT) return a->uses.items[0] == b->uses.items[0] && a_key != b_key;
    if (!is_comparison(a) || !is_comparison(b)) return false;
    const comparison x = comparison_of(ir, a), y = comparison_of(ir, b);
    if (x.subject != y.subject) return false;
    if (x.other == y.other) return !(x.ways & y.ways);
    const amno_value x_bound = amno_constant_in(ir, x.other), y_bound = amno_constant_in(ir, y.other);
    return amno_is_small(x_bound | y_bound) && (lies_below(x, amno_number(x_bound), y, amno_number(y_bound)) ||
                                                lies_below(y, amno_number(y_bound), x, amno_number(x_bound)));
}

bool amno_rules_exclude(const amno_ir *ir, const amno_rule_plan *a, const amno_rule_plan *b) {
    for (uint32_t i = 0; i < a->guard_count; i++)
        for (uint32_t j = 0; j < b->guard_count; j++)
            if (amno_guards_exclude(ir, &a->steps[i], &b->steps[j])) return true;
    return false;
}

static void widen_to_exclude(const amno_ir *ir, const amno_rule_plan *a, const amno_rule_plan *b, uint64_t any,
                             amno_speculation *speculation) {
    amno_speculation cheapest = {0};
    for (const amno_planned_step *x = a->steps; x < a->steps + a->guard_count; x++) {
        for (const amno_planned_step *y = b->steps; y < b->steps + b->guard_count; y++) {
            if (!amno_guards_exclude(ir, x, y)) continue;
            uint64_t places = 0;
            for (uint32_t i = 0; i < x->uses.count; i++) places |= ir->values.items[x->uses.items[i]].origins & any;
            const bool tests =
                places && (amno_key_required(ir, x) == AMNO_ABSENT || amno_key_required(ir, y) == AMNO_ABSENT);
            if (!(places & ~speculation->places) && (!tests || speculation->tests)) return;
            if (!cheapest.places) cheapest = (amno_speculation){.places = places, .tests = tests};
        }
    }
    speculation->places |= cheapest.places;
    speculation->tests |= cheapest.tests;
}

amno_speculation amno_choose_speculation(amno_ir *ir) {
    const amno_relation *relation = &ir->program->relations[ir->direction->operation];
    amno_speculation all = {.tests = true, .guards_only = true}, chosen = {0};
    for (uint32_t place = 0; place < relation->count && place < 64; place++)
        all.places |= (uint64_t)(ir->direction->modes[place] == AMNO_MODE_ANY) << place;
    amno_rule_plan plans[RULES_SAMPLED];
    for (uint32_t rule = 0, count = 0; all.places && rule < relation->source->rule_count && count < RULES_SAMPLED;
         rule++) {
        if (!relation->rules[rule]) continue;
        plans[count] = amno_plan_rule(ir, rule, all);
        for (uint32_t other = count > NEIGHBOURS ? count - NEIGHBOURS : 0; other < count; other++)
            widen_to_exclude(ir, &plans[other], &plans[count], all.places, &chosen);
        count++;
    }
    return chosen;
}

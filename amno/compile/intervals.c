#include "amno/compile/intervals.h"

#include "amno/builtin/table_cells.h"
#include "amno/compile/planner.h"

#include <stdlib.h>

enum { SMALLEST_SHARE = 4 };

static const amno_interval EVERYTHING = {{AMNO_ABSENT, false}, {AMNO_ABSENT, false}};

static uint32_t side_of_constant(const amno_ir *ir, const amno_planned_step *guard) {
    return amno_constant_in(ir, guard->uses.items[1]) != AMNO_ABSENT;
}

static amno_value constant_of(const amno_ir *ir, const amno_planned_step *guard) {
    return amno_constant_in(ir, guard->uses.items[side_of_constant(ir, guard)]);
}

static uint32_t subject_of(const amno_ir *ir, const amno_planned_step *guard) {
    return guard->uses.items[1 - side_of_constant(ir, guard)];
}

bool amno_is_bound_guard(const amno_ir *ir, const amno_planned_step *guard) {
    return guard->kind == AMNO_STEP_LESS && amno_sort_of(ir->program, constant_of(ir, guard)) != AMNO_UNORDERED &&
           amno_constant_in(ir, subject_of(ir, guard)) == AMNO_ABSENT;
}

// Neither is absent.
static int32_t compare_divides(amno_divide a, amno_divide b) {
    const int32_t order = amno_compare_constants(a.constant, b.constant);
    return order ? order : a.is_after - b.is_after;
}

// Any of a rule's bounds on one side will do.
static amno_interval interval_of(const amno_ir *ir, const amno_planned_step *test, const amno_rule_plan *rule) {
    amno_interval interval = EVERYTHING;
    for (const amno_planned_step *guard = rule->steps; guard < rule->steps + rule->guard_count; guard++) {
        const bool is_equality = guard->kind == AMNO_STEP_SAME && !guard->negated;
        if (!(is_equality || guard->kind == AMNO_STEP_LESS) || rule->done[guard - rule->steps] ||
            subject_of(ir, guard) != subject_of(ir, test) ||
            amno_sort_of(ir->program, constant_of(ir, guard)) != amno_sort_of(ir->program, constant_of(ir, test)))
            continue;
        const amno_divide divide = {constant_of(ir, guard), side_of_constant(ir, guard) == 0};
        if (is_equality) return (amno_interval){{divide.constant, false}, {divide.constant, true}};
        *(divide.is_after == guard->negated ? &interval.high : &interval.low) = divide;
    }
    return interval;
}

size_t amno_list_intervals(const amno_ir *ir, const amno_planned_step *test, amno_rule_plan *const *rules, size_t count,
                           amno_interval *intervals) {
    for (size_t i = 0; i < count; i++) {
        const amno_interval interval = interval_of(ir, test, rules[i]);
        if (interval.low.constant == AMNO_ABSENT && interval.high.constant == AMNO_ABSENT) return i;
        if (intervals) intervals[i] = interval;
    }
    return count;
}

bool amno_lies_below(amno_interval interval, amno_divide divide) {
    return interval.high.constant != AMNO_ABSENT && compare_divides(interval.high, divide) <= 0;
}

static int compare_lows(const void *left, const void *right) {
    const amno_divide a = ((const amno_interval *)left)->low, b = ((const amno_interval *)right)->low;
    if (a.constant != AMNO_ABSENT && b.constant != AMNO_ABSENT) return compare_divides(a, b);
    return (a.constant != AMNO_ABSENT) - (b.constant != AMNO_ABSENT);
}

static amno_divide further(amno_divide a, amno_divide b, int32_t sign) {
    if (a.constant == AMNO_ABSENT || b.constant == AMNO_ABSENT) return EVERYTHING.low;
    return (compare_divides(a, b) < 0) == (sign < 0) ? a : b;
}

static amno_interval hull_of_two(amno_interval a, amno_interval b) {
    return (amno_interval){further(a.low, b.low, -1), further(a.high, b.high, 1)};
}

amno_interval amno_hull_of(const amno_interval *intervals, size_t count) {
    amno_interval hull = intervals[0];
    for (size_t i = 1; i < count; i++) hull = hull_of_two(hull, intervals[i]);
    return hull;
}

bool amno_find_divide(const amno_interval *intervals, size_t count, amno_divide *divide) {
    amno_interval *sorted = netfmt_duplicate(intervals, count, sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_lows);
    amno_interval before = sorted[0];
    size_t best = 0;
    for (size_t i = 1; i < count; before = hull_of_two(before, sorted[i++])) {
        const size_t fewer = i < count - i ? i : count - i;
        if (fewer <= best || sorted[i].low.constant == AMNO_ABSENT || !amno_lies_below(before, sorted[i].low)) continue;
        best = fewer;
        *divide = sorted[i].low;
    }
    free(sorted);
    // An empty interval may lie below its own lower bound.
    size_t below = 0;
    for (size_t i = 0; best && i < count; i++) below += amno_lies_below(intervals[i], *divide);
    return best >= count / SMALLEST_SHARE && count - below >= count / SMALLEST_SHARE;
}

amno_planned_step amno_guard_at(amno_ir *ir, const amno_planned_step *test, amno_divide divide, bool is_below) {
    const uint32_t subject = subject_of(ir, test), constant = amno_constant_value(ir, divide.constant);
    const uint32_t uses[] = {divide.is_after ? constant : subject, divide.is_after ? subject : constant};
    return (amno_planned_step){.kind = AMNO_STEP_LESS,
                               .operation = NETFMT_LESS,
                               .negated = divide.is_after == is_below,
                               .may_escape = true,
                               .position = test->position,
                               .uses = amno_copy_names(ir, uses, 2)};
}

// Rules as the intervals that their guards allow one value, so that many can be searched by halves.
#pragma once

#include "amno/compile/ir.h"

// A place among the numbers or the strings: just before a constant, or just after it.
typedef struct {
    amno_value constant; // AMNO_ABSENT for no bound
    bool is_after;
} amno_divide;

typedef struct {
    amno_divide low, high;
} amno_interval;

// Of the first rules that compare the test's value with constants of its sort. Returns how many there are.
size_t amno_list_intervals(const amno_ir *ir, const amno_planned_step *test, amno_rule_plan *const *rules, size_t count,
                           amno_interval *intervals);
// A divide that no interval spans, with a fair share of them on each side. False if there is none.
bool amno_find_divide(const amno_interval *intervals, size_t count, amno_divide *divide);
bool amno_lies_below(amno_interval interval, amno_divide divide);
amno_interval amno_hull_of(const amno_interval *intervals, size_t count);

// Whether the guard compares a value with a number or a string.
bool amno_is_bound_guard(const amno_ir *ir, const amno_planned_step *guard);
// A guard that holds if the test's value is on this side of the divide.
amno_planned_step amno_guard_at(amno_ir *ir, const amno_planned_step *test, amno_divide divide, bool is_below);

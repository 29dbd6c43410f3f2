// FindRule for the stepper. Compiled code has its own, from compile/decision_tree.c, and tables in row_index.c.
#pragma once

#include "amno/core/machine.h"

// The first rule from `from` and before `to` that the goal's outermost constructors do not rule out; else `to`.
uint32_t amno_find_rule(const amno_machine *machine, amno_value goal, uint32_t from, uint32_t to);

// How many rules, rows or members fit the goal at AMNO_ROOT_GOAL, counting no further than `enough`. It may collect.
uint64_t amno_count_fitting_rules(amno_machine *machine, uint64_t enough);

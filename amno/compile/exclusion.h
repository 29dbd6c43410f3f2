// Which guards, and so which rules, cannot hold together.
#pragma once

#include "amno/compile/ir.h"

// The key that the guard's first value must have, or AMNO_ABSENT if the guard does not ask for one.
amno_value amno_key_required(const amno_ir *ir, const amno_planned_step *guard);
bool amno_guards_exclude(const amno_ir *ir, const amno_planned_step *a, const amno_planned_step *b);
bool amno_rules_exclude(const amno_ir *ir, const amno_rule_plan *a, const amno_rule_plan *b);

// The fewest `any` points on which neighbouring rules can be told apart.
amno_speculation amno_choose_speculation(amno_ir *ir);

// The order of each rule's calls, with their indexes and estimates.
#pragma once

#include "amno/core/program.h"

// Appends a line for each call of the rule, and for each test that is posted. The direction must have its turns.
void amno_put_rule_plan(amno_program *program, const amno_direction *direction, uint32_t rule, netfmt_buffer *out);

// The position of a call whose many rows are each paired with many earlier ones that nothing relates to them; or zero.
amno_value amno_find_cross_product(amno_program *program, const amno_direction *direction, uint32_t rule);

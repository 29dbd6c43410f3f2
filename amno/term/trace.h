// Each AMNO step as a line of text, in source terms.
#pragma once

#include "amno/core/machine.h"

void amno_trace_find_net(amno_machine *machine);
void amno_trace_find_elm(amno_machine *machine, amno_value goal);
// `rule` is NETFMT_NONE if none fits.
void amno_trace_find_rule(amno_machine *machine, amno_value goal, uint32_t rule);
// `goals` are the rule's elements, or AMNO_ABSENT if its inputs and outputs do not unify.
void amno_trace_subst(amno_machine *machine, amno_value goal, amno_value goals);
// For a call of a table, with the rows that fit, counted up to AMNO_TRACED_ROWS.
enum { AMNO_TRACED_ROWS = 100 };
void amno_trace_rows(amno_machine *machine, amno_value goal, uint64_t rows);
// Before the elements of the goal's rule become the machine's frame. It takes a frame of the slack.
void amno_trace_descend(amno_machine *machine, amno_value goal);
// `outcome` says what became of the goal.
void amno_trace_normalize(amno_machine *machine, amno_value goal, const char *outcome);

// For these and other reports: a value, an element, its operation, and a position.
void amno_put_term(const amno_program *program, amno_hash_map *names, amno_value value, netfmt_buffer *out);
void amno_put_goal(const amno_program *program, amno_hash_map *names, amno_value goal, netfmt_buffer *out);
void amno_put_operation(const amno_program *program, uint32_t operation, netfmt_buffer *out);
// What goes before a point of a call. Captured variables are set apart and named: `(known;k=known:fresh)`. A system
// relation is NULL.
void amno_put_separator(const netfmt_relation *relation, uint32_t place, const char *separator, netfmt_buffer *out);
void amno_put_position(const amno_program *program, amno_value position, netfmt_buffer *out);

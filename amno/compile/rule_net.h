// Normalize at compile time: a rule of the grammar becomes a net in which one constructor at most puts out a point,
// equal terms are one point, known terms are constants, and small relations of one rule are inlined.
#pragma once

#include "amno/core/program.h"

// NULL if the rule is empty. The relations that it calls, but for recursive ones, must have their rules.
const amno_net *amno_normalize_rule(amno_program *program, const amno_relation *relation, const netfmt_rule *rule);
// The same with nothing inlined, for reports. `*names` gets the variable written for each point, or NULL.
const amno_net *amno_written_rule(amno_program *program, const amno_relation *relation, uint32_t rule,
                                  const char ***names);
// The same for a map with this many slots: they are the rule's inputs, and its results are the outputs.
const amno_net *amno_rule_of_map(amno_program *program, const amno_net *map, uint32_t slot_count);

// Past these, a rule could run out of registers or slack, and its maps would grow with the square of its length.
enum { AMNO_WIDEST_COMPILED = 128, AMNO_MOST_COMPILED_WORDS = 1500 };
bool amno_can_compile(const amno_net *rule);

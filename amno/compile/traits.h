// What the planner needs to know of whole relations.
#pragma once

#include "amno/core/program.h"

// Sets `reads_tables` and `binds_early`. The members reach each other, and all else that they reach has its traits.
void amno_find_traits(amno_program *program, const uint32_t *members, size_t count);
// Sets `counted`, once all relations have their rules.
void amno_find_counted(amno_program *program);
// The same traits for a relation that is made from a template.
void amno_find_template_traits(const amno_program *program, amno_relation *relation);

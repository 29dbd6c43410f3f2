// Finds a small proof of a fact.
#pragma once

#include "amno/why/inquiry.h"

// Appends its steps, from this depth in the tree, with so many levels below it.
void amno_prove(amno_inquiry *inquiry, amno_subject subject, const amno_value *values, uint32_t numbered,
                uint32_t depth, uint32_t levels);
// Appends only the step itself, for an element that is known to hold.
void amno_state_fact(amno_inquiry *inquiry, const netfmt_element *element, const amno_value *values, uint32_t depth);

// Whether it is a standard module's face for private system relations, whose steps would tell a user nothing.
bool amno_is_built_in(const netfmt_relation *relation);

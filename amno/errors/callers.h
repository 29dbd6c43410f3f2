// From a place in a standard module back to the user's own text.
#pragma once

#include "amno/core/net.h"

bool amno_is_standard(const netfmt_grammar *grammar, amno_value position);

// Appends the positions of the user's calls that can lead to `position` through standard modules alone. A last call
// leaves no frame, so there may be several; `under_way`, unless zero, is a call of the user's that they lie within.
void amno_find_own_calls(const netfmt_grammar *grammar, amno_value position, amno_value under_way, amno_values *calls);

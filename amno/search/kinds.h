// Which kind of inner search a goal is.
#pragma once

#include "amno/search/inner.h"

// The goal's inputs are known, or it is AMNO_RESUME_VISITED_SET.
void amno_begin_inner_search(amno_machine *machine, amno_value goal);
// Of a search under way that has this goal under its barrier; NULL if there can be none.
const amno_search_kind *amno_kind_of_search(const amno_machine *machine, amno_value goal);

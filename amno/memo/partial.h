// The partial result of a generator's share: whether it used groups, whether some answers are open, and then each row,
// after that flag if so.
#pragma once

#include "amno/memo/evaluation.h"

// For amno_search_kind. The generator is the newest, and is on no cycle.
void amno_put_partial_answers(amno_machine *machine, amno_search_state *search, netfmt_buffer *out);
void amno_merge_partial_answers(amno_machine *machine, amno_search_state *search, netfmt_reader *reader);

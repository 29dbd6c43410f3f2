// What a scope's end means to its search: partial results go home and are merged there, and an early verdict cuts it.
#pragma once

#include "amno/search/inner.h"
#include "amno/search/scope.h"

// The innermost search has a scope, and has run out; the machine's frame is its barrier. True if the search is whole,
// and may now finish as if alone. It may collect.
bool amno_settle_scope(amno_machine *machine);
// Ends the machine's share, with all inside it.
void amno_end_share(amno_machine *machine, amno_verdict verdict, const netfmt_buffer *result);
// Cuts the outermost search that has a verdict which ends it early. It may collect.
void amno_heed_verdicts(amno_machine *machine);
// Gives up a speculative share, in place of an event that one worker might never have had.
void amno_spoil_share(amno_machine *machine);

// A search's cause of being undecided, and what it has gathered. The second adds these to the innermost search.
void amno_put_partial_result(amno_machine *machine, amno_search_state *search, netfmt_buffer *out);
void amno_merge_partial_result(amno_machine *machine, netfmt_reader *reader);

static inline bool amno_is_share(const amno_search_state *search) {
    return search->scope && search->scope->is_share;
}

static inline bool amno_does_share(const amno_machine *machine) {
    return machine->searches.stack.count && amno_is_share(machine->searches.stack.items);
}

// The planner for joins: the cheapest order for those calls of a rule that surely end.
//
// A call that may not end is a barrier. All that flow order puts before it stays before it, and nothing that could
// bind its points moves there, so it is begun with the same values as in flow order, or with fewer of them.
#pragma once

#include "amno/core/order.h"

typedef struct {
    const amno_net *rule;
    const bool *known; // for each point
    const bool *open;  // for each point, or NULL: it is not known, but may be bound
    const bool *done;  // for each element, or NULL
    bool may_cut;      // a part whose values nothing uses stops at its first success
} amno_join_request;

// Fills `order` with the numbers of the calls that go before the first barrier, up to 64, and returns their count. The
// program's lock must be held.
uint32_t amno_order_join(amno_program *program, const amno_join_request *request, uint32_t *order);

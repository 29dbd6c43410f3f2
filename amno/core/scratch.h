// The part of a machine that walks borrow. Each ends before another that uses the same space begins.
#pragma once

#include "amno/core/hash_map.h"
#include "amno/core/value.h"

#include <stdlib.h>

typedef struct {
    amno_values unify_stack, scan_stack, visited, instance, equations, columns, coder_stack;
    amno_hash_map pairs;
    NETFMT_VECTOR(uint8_t) modes;
    mpq_t number;
    netfmt_buffer complaint;        // see amno_complain
    amno_value complaint_key;       // of the value that it is about
    struct amno_patterns *patterns; // made when it is first needed; see builtin/text.h
} amno_scratch;

static inline void amno_free_scratch(amno_scratch *scratch) {
    void *const blocks[] = {scratch->unify_stack.items, scratch->scan_stack.items, scratch->visited.items,
                            scratch->instance.items,    scratch->equations.items,  scratch->columns.items,
                            scratch->coder_stack.items, scratch->modes.items,      scratch->complaint.items};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    mpq_clear(scratch->number);
}

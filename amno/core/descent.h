// The part of a machine that looks for a recursion without end; memo/runaway.c keeps it.
#pragma once

#include "amno/core/value.h"

typedef struct {
    // The frame of a call that was about to begin, or zero. It is no root: it is an old cell, and is forgotten when the
    // search backtracks past it or old cells move.
    amno_value sample;
    uint64_t next_sample_at, answers; // substitutions; and the answers when it was taken
    uint64_t next_look_at;
    uint32_t misses;    // safe points in a row that were no call; until it is zero again, the machine stops at each
    uint32_t operation; // of `last_call`
    netfmt_buffer last_call; // as text, once the heap is large
    size_t noted_heap_bytes; // when that was written
} amno_descent;

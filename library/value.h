// An answer as a tree of values.
#pragma once

#include "library/libamno.h"
#include "netfmt/answer/answer_text.h"

struct libamno_value {
    libamno_kind kind;
    int64_t integer;
    double approximation;
    const char *text;
    size_t length, size;
    struct libamno_value *items;
};

// A list of the answer's places, in the arena. The answer must be well formed.
libamno_value *library_decode(netfmt_signature signature, netfmt_bytes answer, netfmt_arena *arena);

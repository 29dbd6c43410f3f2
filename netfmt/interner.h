// Numbers distinct byte strings from 0, in order of arrival.
#pragma once

#include "netfmt/grammar.h"

// All zeros is the empty interner.
typedef struct {
    NETFMT_VECTOR(netfmt_bytes) keys; // copies, aligned to 8 bytes, with a zero byte after each
    struct netfmt_interner_slot *slots;
    size_t slot_count;
    netfmt_arena arena;
} netfmt_interner;

// A new key gets the number that `keys.count` had before the call.
uint32_t netfmt_intern(netfmt_interner *interner, const void *key, size_t length);
// Interns the key, and tells whether it was new.
bool netfmt_intern_is_new(netfmt_interner *interner, const void *key, size_t length);
// NETFMT_NONE if the key has not been interned.
uint32_t netfmt_interned(const netfmt_interner *interner, const void *key, size_t length);
void netfmt_interner_free(netfmt_interner *interner);

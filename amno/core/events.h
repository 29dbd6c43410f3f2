// The part of a machine that holds what it has to tell its owner.
#pragma once

#include "amno/amno.h"
#include "amno/core/hash_map.h"
#include "amno/core/value.h"

#include <stdlib.h>

typedef struct {
    amno_event_kind kind;
    amno_value position;
    netfmt_buffer text;
} amno_notice;

typedef struct {
    NETFMT_VECTOR(amno_notice) notices;
    size_t notices_given;
    amno_hash_map warned;
    netfmt_buffer answer;
    bool has_answer;
} amno_events;

static inline void amno_drop_notices(amno_events *events) {
    while (events->notices.count) free(events->notices.items[--events->notices.count].text.items);
    events->notices_given = 0;
}

static inline void amno_free_events(amno_events *events) {
    amno_drop_notices(events);
    free(events->notices.items);
    amno_hash_clear(&events->warned);
    free(events->answer.items);
}

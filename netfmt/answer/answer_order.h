// Keys whose byte order is the standard order of answers, so that ranks can sort and merge them with no machine.
#pragma once

#include "netfmt/answer/answer_text.h"

enum { NETFMT_MOST_PLACES = 16 };

// Places of an answer, from 1. Each goes upwards unless its bit in `descending` is set, from the lowest.
typedef struct {
    uint32_t count, descending;
    uint32_t items[NETFMT_MOST_PLACES];
} netfmt_places;

// The first that is not from 1 to `width`, or NETFMT_NONE.
static inline uint32_t netfmt_stray_place(const netfmt_places *places, uint32_t width) {
    for (uint32_t i = 0; i < places->count; i++)
        if (places->items[i] == 0 || places->items[i] > width) return places->items[i];
    return NETFMT_NONE;
}

// It belongs to one thread at a time.
typedef struct netfmt_orderer netfmt_orderer;

// The places must be among the inputs and outputs. The others follow them, upwards, so only equal answers tie.
netfmt_orderer *netfmt_orderer_new(netfmt_signature signature, const netfmt_places *places);
void netfmt_orderer_free(netfmt_orderer *orderer);

// The answer must be well formed. The key lasts until the next call.
netfmt_bytes netfmt_key_of_answer(netfmt_orderer *orderer, netfmt_bytes answer);

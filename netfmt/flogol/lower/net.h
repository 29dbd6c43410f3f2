// A rule while it is being built: points that can still merge, and elements in the order written.
#pragma once

#include "netfmt/flogol/compiler.h"

typedef NETFMT_VECTOR(uint32_t) flogol_points;

typedef struct {
    uint32_t merged_into; // itself, if it is a root
    uint32_t name;        // a word, or NETFMT_NONE
    uint32_t port;        // for lower_choice.c: its place among the ports of the current choice, or NETFMT_NONE
} flogol_point;

typedef struct {
    netfmt_element element; // without its points
    size_t first_slot;      // where they are in `slots`
    uint32_t captured;      // of its inputs, the last ones; it takes them either way
} flogol_draft;

typedef struct {
    uint32_t serial; // no two nets have the same, and none has 0
    NETFMT_VECTOR(flogol_point) points;
    NETFMT_VECTOR(flogol_draft) drafts;
    flogol_points slots;
} flogol_net;

uint32_t flogol_new_point(flogol_net *net, uint32_t name);
uint32_t flogol_root(flogol_net *net, uint32_t point);
void flogol_merge(flogol_net *net, uint32_t a, uint32_t b);

// Copies as many points as the element has inputs and outputs.
void flogol_add_element(flogol_net *net, netfmt_element element, const uint32_t *inputs, const uint32_t *outputs,
                        bool is_backwards);

// The word's copy in the grammar.
const char *flogol_kept_spelling(flogol_compiler *compiler, uint32_t word);

// Makes the rule, in the grammar's arena, and frees the net. Its head is its first `width` points; `head` gets their
// final numbers, and becomes the rule's. If `is_put_out` is given, sets it for each of them that an element puts out.
netfmt_rule flogol_finish_net(flogol_compiler *compiler, flogol_net *net, uint32_t *head, uint32_t width,
                              bool *is_put_out);

// What the parts of lowering share: lower.c makes relations, lower_net.c the net of one rule, and lower_choice.c the
// auxiliary relations of `|` and IF inside graphs.
#pragma once

#include "netfmt/flogol/lower/net.h"
#include "netfmt/flogol/stages.h"

typedef struct {
    uint32_t net, point;      // its point, if `net` is the serial of the net being built
    uint32_t last_choice;     // the serial of the last choice in which it was seen
    uint32_t net_of_a_choice; // the serial of the last net with a choice in which it was seen
} flogol_variable;

typedef struct {
    flogol_compiler *compiler;
    flogol_suspects *suspects;
    NETFMT_VECTOR(flogol_instance *) reached;
    flogol_variable *variables;
    NETFMT_VECTOR(uint32_t) constants; // for each constant of the pool, its index in the grammar plus one
    uint32_t serials;
} flogol_lowering;

// A `|` or an IF whose element is in the net, but which has no relation and no points yet.
typedef struct {
    const flogol_node *node;
    uint32_t draft;
    size_t first_point;    // in `choice_points`: the sides of an IF's test, then the results
    uint32_t tested_count; // both sides together
} flogol_choice;

typedef enum { UNTESTED, UNDER_DIFFERENCE, IN_CONDITIONAL } flogol_testing;

typedef struct {
    flogol_lowering *lowering;
    uint32_t relation, rule;
    flogol_net net;
    flogol_points stack; // a term leaves its points here
    NETFMT_VECTOR(flogol_choice) choices;
    flogol_points choice_points;
    flogol_testing testing;   // of the term being lowered
    flogol_captured captured; // by the rule's relation
    uint32_t first_captured;  // the point of the first of those
} flogol_builder;

// lower.c

// An empty relation; `parent` is the rule that it is auxiliary to, or NULL.
uint32_t flogol_add_relation(flogol_lowering *lowering, const char *name, const flogol_node *node,
                             const flogol_builder *parent);
uint32_t flogol_relation_of(flogol_lowering *lowering, flogol_instance *instance);
// The auxiliary relation of a union, of facts, or of a choice among literals.
uint32_t flogol_relation_of_union(flogol_builder *parent, const flogol_node *node, flogol_captured captured);
// From the pool's numbering to the grammar's.
netfmt_literal flogol_export_literal(flogol_lowering *lowering, netfmt_literal literal);

// lower_net.c

// The net's first `width` points, and the first places of the stack, are the head.
flogol_builder flogol_begin_rule(flogol_lowering *lowering, uint32_t relation, uint32_t rule, uint32_t width);
// Gives the captured variables their points in the head.
void flogol_bind_captured(flogol_builder *builder);
// See flogol_finish_net.
netfmt_rule flogol_end_rule(flogol_builder *builder, netfmt_position position, uint32_t *head, uint32_t width,
                            bool *is_put_out);
// `inputs` and `outputs` are places on the stack.
void flogol_lower_relation(flogol_builder *builder, const flogol_node *node, size_t inputs, size_t outputs,
                           bool is_backwards);
void flogol_lower_row(flogol_builder *builder, const netfmt_literal *cells, uint32_t count, size_t place,
                      netfmt_position position);
// Lowers the term, and merges its points with those from `place` on.
void flogol_lower_term_onto(flogol_builder *builder, const flogol_node *term, size_t place);
// Compares the points from `place` on with the next as many. `sign` is a kind of token.
void flogol_lower_comparison(flogol_builder *builder, uint32_t sign, size_t place, uint32_t width,
                             netfmt_position position);

// lower_choice.c

// Once the rest of the net is built: gives each choice its relation and its points.
void flogol_lower_choices(flogol_builder *builder);

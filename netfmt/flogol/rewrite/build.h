// Makes nodes and instances that no source has. They come after the check, so each is given its widths here.
//
// What is rewritten may stand in several places afterwards. Each place has a node of its own, and shares the children.
#pragma once

#include "netfmt/flogol/compiler.h"

// Children, as they are gathered.
typedef struct {
    flogol_node *first, *last;
    uint32_t width;
} flogol_children;

// Adds a copy of the node, which shares its children.
void flogol_append(flogol_compiler *compiler, flogol_children *children, const flogol_node *node);

// A term whose children are copies of the parts. The last part is NULL.
flogol_node *flogol_term(flogol_compiler *compiler, flogol_node_kind kind, netfmt_position position, uint32_t width,
                         const flogol_node *const *parts);
#define FLOGOL_TERM(compiler, kind, position, width, ...) \
    flogol_term(compiler, kind, position, width, (const flogol_node *const[]){__VA_ARGS__, NULL})

flogol_node *flogol_parent(flogol_compiler *compiler, flogol_node_kind kind, netfmt_position position,
                           flogol_children children);
// A tuple of variables without names, which therefore no graph captures.
flogol_node *flogol_new_variables(flogol_compiler *compiler, netfmt_position position, uint32_t count);
// `{inputs : outputs}`.
flogol_node *flogol_graph(flogol_compiler *compiler, const flogol_node *inputs, const flogol_node *outputs);

// The NODE_INSTANCE of a new instance with this body.
__attribute__((format(printf, 3, 4))) flogol_node *flogol_relation_with(flogol_compiler *compiler, flogol_node *body,
                                                                        const char *format, ...);
// The NODE_INSTANCE of Not or Any of a relation, which for Any has no outputs.
flogol_node *flogol_test_of(flogol_compiler *compiler, netfmt_relation_kind kind, const flogol_node *relation);

// Whether the node is the instance of an inner search of this kind.
static inline bool flogol_is_search_of_kind(const flogol_node *node, netfmt_relation_kind kind) {
    return node->kind == NODE_INSTANCE && flogol_is_search(node->instance) && node->instance->symbol->id == kind;
}

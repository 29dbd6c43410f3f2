// The tree that the parser makes. Expansion copies it, once for each instance, into a tree of the same nodes in which
// names have their meanings and nothing is left to compute at compile time.
//
// A chain of one operator is one node with many children, so only brackets make a tree deep.
#pragma once

#include "netfmt/csv/table.h"

#define FLOGOL_UNKNOWN UINT32_MAX // of a width

typedef enum {
    NODE_ERROR, // already reported
    NODE_LITERAL,
    NODE_OPERATOR, // stands between the operands of a chain whose operators may differ

    // Relations.
    NODE_UNION,
    NODE_MEET,
    NODE_CONDITION, // the conditions, then the result
    NODE_SEQUENCE,
    NODE_SIDES, // with the operators `#` and `**`
    NODE_INVERSE,
    NODE_GRAPH, // inputs, formula, outputs
    NODE_FACTS,
    NODE_TABLE,

    // Relations, before expansion only.
    NODE_NAME, // its arguments
    NODE_ARGUMENT,
    NODE_SELF,
    NODE_FOLD,              // from, to, body
    NODE_STATIC_IF,         // left, operator, right, then, else
    NODE_STATIC_ARITHMETIC, // with operators
    NODE_STATIC_NEGATION,

    // Relations, after expansion only.
    NODE_CONSTRUCTOR,
    NODE_SYSTEM,
    NODE_INSTANCE,

    // Terms.
    NODE_VARIABLE,
    NODE_TUPLE,
    NODE_LIST,       // the items; then, if it has a tail, an operator and the tail
    NODE_CALL,       // the relation, the arguments
    NODE_COMPARISON, // with operators
    NODE_GUARDED,
    NODE_CHOICE,
    NODE_IF,         // test, then, else; after rewriting, the test is a comparison of two sides
    NODE_ARITHMETIC, // with operators, `..` among them
    NODE_NEGATION,
    NODE_OUTCOME, // after rewriting only: a choice of 0 where a test's opposite holds, and 1 where the test does
} flogol_node_kind;

// Graphs that hold literals alone, one after another. They take no nodes, as there may be millions.
typedef struct {
    uint32_t inputs, outputs;
    netfmt_cells cells;
    NETFMT_VECTOR(netfmt_position) positions; // one for each row
    bool was_copied;
} flogol_facts;

typedef struct {
    const char *path; // NULL if the rows were given
    netfmt_table_format format;
    uint32_t inputs, outputs;
    bool was_read, was_copied, is_shelved;
    netfmt_table contents;
    const netfmt_table_origin *origin; // in the grammar
} flogol_table;

typedef struct flogol_node {
    flogol_node_kind kind;
    netfmt_position position;
    struct flogol_node *first, *next; // its first child; its next sibling
    uint32_t inputs, outputs;         // once checked; a term has its width as `outputs`
    union {
        netfmt_literal literal;
        uint32_t id; // of a constructor or a system relation; an operator's kind of token
        struct {
            uint32_t module, name; // `module` is NETFMT_NONE if the name is bare
        } reference;
        struct {
            uint32_t name;   // NETFMT_NONE for `_`, and for a name such as `_x` that occurs once
            uint32_t number; // from 1 in its outermost graph; after expansion, in the whole program
        } variable;
        struct {
            uint32_t first_number, variable_count; // 0 until its variables are numbered
        } graph;
        struct flogol_node *owned; // of an IF or its outcome: a list of the variables that belong to the test
        struct {
            uint32_t name, joiner;
        } fold;
        const char *text; // of an argument, cut short
        flogol_facts *facts;
        flogol_table *table;
        struct flogol_instance *instance;
    };
} flogol_node;

// The operand after this one, over any operator.
static inline flogol_node *flogol_next_operand(const flogol_node *operand) {
    flogol_node *next = operand->next;
    return next && next->kind == NODE_OPERATOR ? next->next : next;
}

typedef struct {
    uint32_t name; // NETFMT_NONE for an index
    netfmt_literal index;
} flogol_parameter;

typedef struct flogol_definition {
    flogol_node *body;
    const flogol_parameter *parameters;
    uint32_t parameter_count;
    uint32_t inputs, outputs; // as declared, or FLOGOL_UNKNOWN
    netfmt_position position;
    struct flogol_definition *next;       // of the same name
    struct flogol_definition *next_alike; // with the same indices in the same places
    struct flogol_definition *next_shape; // with indices in other places than any before it
} flogol_definition;

// The stages that follow parsing, in order.
#pragma once

#include "netfmt/flogol/compiler.h"

// Adds the instance to `used`, unless it is there.
void flogol_use_instance(flogol_compiler *compiler, flogol_instance *instance);
// Gives `bodies` to each used instance, and to all that those use.
void flogol_expand(flogol_compiler *compiler);

// Gives each used instance its arity, or reports why it has none.
void flogol_infer_arities(flogol_compiler *compiler);

// Gives each node of each used instance its widths, and reports those that do not fit.
void flogol_check_widths(flogol_compiler *compiler);

// Leaves only IFs on one comparison, Nots without blanks, and Sets and Bags of one output. There must have been no
// error.
void flogol_rewrite(flogol_compiler *compiler);

// Gives each used instance its `captured`.
void flogol_find_captures(flogol_compiler *compiler);

// A call or a choice under `<>` or in an IF's test: it should have one value.
typedef struct {
    netfmt_position position;
    uint32_t relation; // NETFMT_NONE for a range or a `|`
    bool is_backwards, is_in_conditional;
} flogol_suspect;
typedef NETFMT_VECTOR(flogol_suspect) flogol_suspects;

// Makes the relations and constants of the grammar. There must have been no error.
void flogol_lower(flogol_compiler *compiler, flogol_instance *query, flogol_instance *pair, flogol_suspects *suspects);

void flogol_warn_of_several_values(flogol_compiler *compiler, const flogol_suspects *suspects);

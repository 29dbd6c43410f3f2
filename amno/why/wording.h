// An explanation as people and programs read it. docs/debugging.md describes each form.
#pragma once

#include "amno/why/why.h"

// A line of the tree.
typedef struct {
    const amno_why_step *step;
    uint32_t level;
    netfmt_buffer text;
    const char *file; // of the rule or the row, or NULL
    uint32_t line;
} amno_why_line;

typedef NETFMT_VECTOR(amno_why_line) amno_why_lines;

// Leaves out the steps that no user wrote. The lines point into the explanation and the grammar.
amno_why_lines amno_word_explanation(const netfmt_grammar *grammar, const amno_explanation *explanation);
void amno_why_lines_free(amno_why_lines *lines);

// The relation that a step calls, or else the spelling of its element.
const char *amno_name_of_step(const netfmt_grammar *grammar, const amno_why_step *step);

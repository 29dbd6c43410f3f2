// Finds the word that a misspelt one was meant to be.
#pragma once

#include "netfmt/flogol/compiler.h"

enum { FLOGOL_COMPARED_LETTERS = 64 };

// A word as it looks: in lower case, with Latin letters for those of other scripts that look the same.
typedef struct {
    int32_t written[FLOGOL_COMPARED_LETTERS], seen[FLOGOL_COMPARED_LETTERS];
    uint32_t length;
} flogol_look;

typedef struct {
    flogol_compiler *compiler;
    uint32_t word;
    flogol_look look;
    uint32_t nearest; // NETFMT_NONE while none is near enough
    uint32_t distance;
} flogol_spelling_search;

flogol_spelling_search flogol_search_near(flogol_compiler *compiler, uint32_t word);
void flogol_consider(flogol_spelling_search *search, uint32_t candidate);
// Empty, or an end for a message, such as "; did you mean 'Append'?". It lasts as long as the compiler.
const char *flogol_suggestion(const flogol_spelling_search *search);

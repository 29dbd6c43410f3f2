// Comparisons and arithmetic. Where the interpreter has met only small integers, the code stops at any other value,
// and so knows its operands and results to be small from there on. Elsewhere it calls the interpreter's slow paths.
#pragma once

#include "amno/native/translator.h"

void amno_translate_comparison(amno_translator *t);
void amno_translate_computation(amno_translator *t);

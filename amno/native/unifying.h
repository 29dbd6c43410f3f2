// Instructions that may bind a point. While a choice is pending, a clash goes straight to the next rule, and the
// choice is written only when something has to be bound.
#pragma once

#include "amno/native/translator.h"

void amno_translate_open(amno_translator *t);
void amno_translate_unify(amno_translator *t);

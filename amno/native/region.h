// A region: the native code of one hot instruction, and of what that reaches.
#pragma once

#include "amno/native/translator.h"

// The code is then the first section of `t->as`. An entry without a label was left out.
void amno_translate_region(amno_translator *t, const amno_direction *direction, const amno_instruction *hot);
void amno_free_translator(amno_translator *t);

// Instructions that build terms and fill holes.
#pragma once

#include "amno/native/translator.h"

void amno_translate_new_point(amno_translator *t);
void amno_translate_resolve(amno_translator *t);
void amno_translate_build(amno_translator *t);
void amno_translate_extend(amno_translator *t);
void amno_translate_fill(amno_translator *t);

// Fills the named hole with a constant, or with a locked register.
void amno_fill(amno_translator *t, uint32_t hole, amno_operand value);
// Trails an unbound point that nothing waits for, if it needs that.
void amno_trail(amno_translator *t, amno_register point, uint32_t facts);

// Instructions that take terms apart, compare them, or unify them.
#pragma once

#include "amno/native/translator.h"

void amno_translate_match(amno_translator *t);
void amno_translate_switch(amno_translator *t);
// SAME and DIFFERENT, of registers or a word.
void amno_translate_likeness(amno_translator *t);
void amno_translate_expect_bound(amno_translator *t);
void amno_translate_expect(amno_translator *t);
void amno_translate_no_row(amno_translator *t);

// Gives the instruction's children the values in the cells of the compound, whose address AMNO_R_TEMPORARY has.
void amno_load_children(amno_translator *t);

// Calls and returns.
#pragma once

#include "amno/native/translator.h"

void amno_translate_jump(amno_translator *t);
void amno_translate_return(amno_translator *t);
void amno_translate_range(amno_translator *t);

// The pending frame can wait no longer, so the code that follows becomes a real call.
void amno_make_call(amno_translator *t);

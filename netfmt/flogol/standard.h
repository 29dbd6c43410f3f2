// The standard modules. The build makes their table from modules/*.flg.
#pragma once

#include "netfmt/grammar.h"

// Each is named as USE names it.
extern const netfmt_source flogol_standard_modules[];
extern const size_t flogol_standard_module_count;

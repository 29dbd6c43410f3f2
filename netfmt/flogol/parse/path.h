// The paths of the files that a program names.
#pragma once

#include "netfmt/flogol/compiler.h"

// `folder`, a slash if needed, `name` and `suffix`; an absolute name stands alone. It lasts as long as the compiler.
const char *flogol_path_in(flogol_compiler *compiler, const char *folder, const char *name, const char *suffix);

// Answers as an S-FLOGOL module that defines QUERY by them: the way to hand results to FLIDE or to another run.
#pragma once

#include "netfmt/answer/answer_text.h"

typedef struct netfmt_module netfmt_module;

// Appends the opening line. The constructors must outlive the module.
netfmt_module *netfmt_module_begin(netfmt_signature signature, netfmt_buffer *out);
// Appends a rule, after declarations of the constructors that it is the first to use. The answer must be well formed,
// and `line` must be how it prints as S-FLOGOL. False, with a message in `error`, if no module can hold it.
bool netfmt_module_add(netfmt_module *module, netfmt_bytes answer, netfmt_bytes line, netfmt_buffer *out,
                       netfmt_buffer *error);
// Appends the closing line and frees the module.
void netfmt_module_end(netfmt_module *module, netfmt_buffer *out);

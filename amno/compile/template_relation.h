// A template that is often resumed becomes a relation of one rule, so that a taker runs it as fast as its giver did.
// Its inputs are the values that the frame receives and holds, and its outputs those that it returns. No element calls
// it and no map names it, so bundles know nothing of it.
#pragma once

#include "amno/core/program.h"

// The operation for a well-formed template; NETFMT_NONE if it is left to the stepper. Any thread may call it.
uint32_t amno_template_relation(amno_program *program, netfmt_bytes frame_template);

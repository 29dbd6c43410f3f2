// The front end: S-FLOGOL text and tables to a network grammar.
#pragma once

#include "netfmt/flogol/request.h"
#include "netfmt/grammar.h"

// Appends errors and warnings to `diagnostics`, ready to print. NULL after an error.
netfmt_grammar *netfmt_flogol_load(const netfmt_flogol_request *request, netfmt_buffer *diagnostics);

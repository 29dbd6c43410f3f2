// Why a pair is an answer of the query, or is none.
#pragma once

#include "amno/why/explanation.h"

// The grammar gains a constructor.
amno_explanation amno_explain(netfmt_grammar *grammar, const amno_question *question);
void amno_explanation_free(amno_explanation *explanation);

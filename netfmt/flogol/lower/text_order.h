// Text.Number makes a text if it has the number and its turn comes first, and so would reject that number's other
// texts.
#pragma once

#include "netfmt/grammar.h"

// Puts each call that may reach Number after the element that is likely to give it its text, where flow order has not.
void flogol_put_texts_first(netfmt_grammar *grammar);

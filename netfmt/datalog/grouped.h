// Relations that hide a Count, Total, Set or Bag. Those have a value for an input that has no group, so a call that
// leaves the input open misses answers, and must wait for it as they do.
#pragma once

#include "netfmt/grammar.h"

// Sets `grouped`, and lets the groups of such calls join those of the other aggregates in their rules.
void netfmt_find_grouped(netfmt_grammar *grammar);

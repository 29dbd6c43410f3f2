// The machine's own terms are finite, thanks to the occurs check. Those that a bundle binds must be shown to be so.
#pragma once

#include "amno/core/value.h"

// Whether a term under one of these holds itself. It enters each compound once.
bool amno_has_cycle(const amno_values *terms);
// The same for the terms in the first `count` of some cells, at two bits for each cell. They lead to none from `end`
// on. With `promises`, those that it finds known get the promise.
bool amno_has_cycle_among(amno_value *cells, size_t count, const amno_value *end, bool promises);

// The machine's own terms are finite, thanks to the occurs check. Those that a bundle binds must be shown to be so.
#pragma once

#include "amno/value.h"

// Whether a term under one of these holds itself. It enters each compound once.
bool amno_has_cycle(const amno_values *terms);

// `amno analyze`: the information-logic graphs of a program's rules, their tiers, and which elements fork.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

engine_status engine_analyze(const engine_options *options);

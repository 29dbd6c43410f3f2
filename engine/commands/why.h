// amno why.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

engine_status engine_why(const engine_options *options, double started);

// amno prompt. It reaches the machine through the library alone.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

engine_status engine_prompt(const engine_options *options);

// amno test.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

engine_status engine_test(const engine_options *options);

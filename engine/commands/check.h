// `amno check`: compiles a program and reports on it, without running it.
#pragma once

#include "engine/base/options.h"
#include "engine/base/status.h"

engine_status engine_check(const engine_options *options);

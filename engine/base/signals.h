// INT, TERM, HUP and USR1 only set a flag, so that a repeated one is harmless.
#pragma once

#include <stdbool.h>

// Also makes a closed pipe or a file past its size limit an error of the write, and not the end of the process.
void engine_catch_signals(void);
bool engine_is_signalled(void);

// Finds out which hosts can still run amno. Launchers do not say that in any one way, so it is tried.
#pragma once

#include "engine/launch/starter.h"

// Removes those on which a task does not end well within the timeout, and appends their names. A signal cuts it short.
void engine_drop_lost_hosts(const engine_starter *starter, engine_hosts *hosts, double timeout, netfmt_buffer *names);

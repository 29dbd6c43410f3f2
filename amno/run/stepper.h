// The stepper does one AMNO step on goals that are plain data. It starts unpacked nets, takes over where compiled code
// cannot know the order of elements, and runs everything under --trace.
#pragma once

#include "amno/core/machine.h"

// The machine's frame is an agenda. Takes out the goal to begin next, or returns AMNO_ABSENT if the step ends
// otherwise.
amno_value amno_step(amno_machine *machine);

// Begins a goal that does not wait and is no inner search, with the machine's frame to follow it.
void amno_begin(amno_machine *machine, amno_value goal);

// Makes what the map says remains into the current net. It takes `map->words` cells, and a few more, of the slack.
void amno_hand_over(amno_machine *machine, const amno_site *site, uint32_t count);
